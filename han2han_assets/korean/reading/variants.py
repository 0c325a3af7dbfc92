"""Which Hanja are mere variants of one another in Korean print."""

from functools import cache

import numpy as np

from han2han_assets.korean.reading.dictionary import load
from han2han_assets.korean.reading.script import Codes, decode, encode

# The reader's dictionary also joins characters that only Chinese has merged, such as 后 and 後. So one that the Korean
# standard, KS X 1001, lists in its own right stays apart, unless it is here. The list is model-written.
_VARIANTS = (
    "万仝僊円劒勗勛厓厦吊唇喆嘆坵墻妊岡岩峯嶋幷廻悳憙摠攷无晋暎杰栖栢椀毗涌洩"
    "溯点烟煇牀珪瓮畵疎痴盃盖碁秕穉箇粮脇艸菴裡覩謚蹟迹邨鑒阪隷鱉麵鼇"
)


def standard_forms(text: str) -> str:
    return decode(_table().take(encode(text)))


@cache
def _table() -> Codes:
    table, forms = np.arange(0x110000, dtype=np.uint32), load().forms
    own = [chr(code) not in _VARIANTS and bool(chr(code).encode("euc_kr", "ignore")) for code in forms.tolist()]
    variants = forms[~np.array(own)]
    table[variants] = load().fold(variants)
    return table
