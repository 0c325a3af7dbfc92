import unicodedata

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from han2han_assets.text import same_text
from han2han_assets.text.same_text import text_key


def key(text, **options):
    return text_key(pl.Series([text]), **options).item()


@given(st.lists(st.none() | st.text("aZé\u0301Ａ①ﬁ㈜가각\u1100\u1161\u11a8ㅋ7 \n\u200b.「😀", max_size=12)))
def test_a_key_is_the_lower_case_letters_and_digits_after_nfkc(texts):
    def plainly(text):
        return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", (text or "").replace("\u200b", "")).lower()))

    assert text_key(pl.Series(texts, dtype=pl.String)).to_list() == list(map(plainly, texts))


def test_keys_do_not_depend_on_where_chunks_are_cut(monkeypatch):
    texts = pl.Series([f"{number}번 \u1100\u1161 文章." * (number % 5) for number in range(50)])
    whole = text_key(texts)
    monkeypatch.setattr(same_text, "_CHUNK_BYTES", 40)
    assert text_key(texts).equals(whole)


@pytest.mark.parametrize(("one", "other"), [("敎育", "教育"), ("\uf9e1氏", "李氏"), ("「靑年」은…", "青年 은")])
def test_variant_hanja_are_one_letter(one, other):
    assert key(one) == key(other)


def test_by_reading_the_script_and_the_sound_law_do_not_count():
    assert len({key(word, by_reading=True) for word in ("勞働", "勞動", "로동", "노동")}) == 1
    assert key("勞動") != key("노동")
    assert key("勞動", by_reading=True) != key("運動", by_reading=True)
