"""Character classes, and the keys under which texts are compared. Patterns are valid in Polars and in Python."""

import numpy as np
import polars as pl

from han2han_assets.korean.utf8 import Utf8

HANGUL = "[가-힣]"
BROKEN = "[\0\ufffd]"  # a lone surrogate in the input is read as one of the two

# Exactly what Python's `str.isspace` accepts. Polars' `\s` lacks U+001C to U+001F.
WHITESPACE = (
    "\t\n\v\f\r\x1c\x1d\x1e\x1f \x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000"
)

# Common characters that no Unicode normalisation changes or joins to one another (ranges for a character class).
STABLE = " -~·×―‘’“”※\u25a0-\u25ff、。〇-】〔〕\u3400-\u4dbf\u4e00-\u9fff가-힣"


def count_unified_hanja(texts: pl.Series) -> pl.Series:
    """Characters from U+4E00 to U+9FFF in each text."""
    utf8 = Utf8.of(texts)
    first, second = utf8.data[:-1], utf8.data[1:]
    starts = (first - np.uint8(0xE5) < 5) | ((first == 0xE4) & (second >= 0xB8))  # E4 B8 to E9 BF
    return pl.Series(texts.name, utf8.count(starts))


def _without_spaces_and_newlines(texts: pl.Series) -> pl.Series:
    utf8 = Utf8.of(texts)
    squeezed = utf8.only((utf8.data != ord(" ")) & (utf8.data != ord("\n")))
    return squeezed.scatter(texts.is_null().arg_true(), None).alias(texts.name)


def without_whitespace(texts: pl.Series) -> pl.Series:
    squeezed = _without_spaces_and_newlines(texts)
    rare = squeezed.str.contains(f"[{WHITESPACE}]").arg_true()
    return squeezed.scatter(rare, squeezed.gather(rare).str.replace_all(f"[{WHITESPACE}]", ""))


def comparison_key(texts: pl.Series) -> pl.Series:
    """Equal for texts that differ only in whitespace, invisible characters or Unicode form."""
    return _without_spaces_and_newlines(_normalised(texts, "\n "))


def _normalised(texts: pl.Series, separators: str) -> pl.Series:
    """Normalising is slow and never reaches across whitespace, so narrow it to the lines, then words, that need it."""
    doubtful = texts.str.contains(f"[^{STABLE}\n]").arg_true()
    some = texts.gather(doubtful)
    if separators and len(some):
        split = some.str.split(separators[0])
        normal = Utf8.of(_normalised(split.explode(), separators[1:])).joined(split.list.len().to_numpy())
    else:
        normal = without_whitespace(some.str.replace_all(r"\p{Cf}", "").str.normalize("NFKC"))
    return texts.clone().scatter(doubtful, normal)


def composed(texts: pl.Series) -> pl.Series:
    """In NFC, for each text that has decomposed Hangul or a combining mark."""
    doubtful = texts.str.contains(r"[\p{M}\u1100-\u11ff]").arg_true()
    return texts.clone().scatter(doubtful, texts.gather(doubtful).str.normalize("NFC"))
