"""Character classes, and the keys under which texts are compared. Patterns are valid in Polars and in Python."""

import numpy as np
import polars as pl
import pyarrow as pa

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
    """Characters from U+4E00 to U+9FFF in each text, counted on the UTF-8 bytes: several times as fast as a pattern."""
    _, offsets, buffer = texts.rechunk().to_arrow(compat_level=pl.CompatLevel.oldest()).buffers()
    bounds, data = np.frombuffer(offsets, np.uint64, len(texts) + 1), np.frombuffer(buffer or b"\0", np.uint8)
    starts = (data[:-1] - np.uint8(0xE5) < 5) | ((data[:-1] == 0xE4) & (data[1:] >= 0xB8))  # E4 B8 to E9 BF
    words = np.zeros(len(data) // 64 + 1, "<u8")
    words.view(np.uint8)[: (len(starts) + 7) // 8] = np.packbits(starts, bitorder="little")
    word, bit = np.divmod(bounds, np.uint64(64))
    before = np.bitwise_count(words).cumsum(dtype=np.int64)[word] - np.bitwise_count(words[word] >> bit)
    return pl.Series(texts.name, np.diff(before))


def without_whitespace(texts: pl.Series) -> pl.Series:
    squeezed = texts.str.replace_all(" ", "", literal=True)
    rare = squeezed.str.contains(f"[{WHITESPACE}]").arg_true()
    return squeezed.scatter(rare, squeezed.gather(rare).str.replace_all(f"[{WHITESPACE}]", ""))


def comparison_key(texts: pl.Series) -> pl.Series:
    """Equal for texts that differ only in whitespace, invisible characters or Unicode form."""
    return _normalised(texts, "\n ").str.replace_all(" ", "", literal=True)


def _normalised(texts: pl.Series, separators: str) -> pl.Series:
    """Normalising is slow and never reaches across whitespace, so narrow it to the lines, then words, that need it."""
    doubtful = texts.str.contains(f"[^{STABLE}]").arg_true()
    some = texts.gather(doubtful)
    if not separators or some.is_empty():
        return texts.clone().scatter(
            doubtful, without_whitespace(some.str.replace_all(r"\p{Cf}", "").str.normalize("NFKC"))
        )
    split = some.str.split(separators[0])
    pieces = _normalised(split.explode(), separators[1:]).rechunk().to_arrow(compat_level=pl.CompatLevel.newest())
    bounds = pl.Series([0]).append(split.list.len().cast(pl.Int64).cum_sum()).to_arrow()
    return texts.clone().scatter(doubtful, pl.Series(pa.LargeListArray.from_arrays(bounds, pieces)).list.join(""))


def composed(texts: pl.Series) -> pl.Series:
    """In NFC, for each text that has decomposed Hangul or a combining mark."""
    doubtful = texts.str.contains(r"[\p{M}\u1100-\u11ff]").arg_true()
    return texts.clone().scatter(doubtful, texts.gather(doubtful).str.normalize("NFC"))
