"""Read one string or a column of strings."""

import gzip
import re
import unicodedata
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import polars as pl

from han2han_assets.korean.reading.overrides import check_overrides
from han2han_assets.korean.reading.script import HANJA, at_word_start


@cache
def _words() -> dict[str, str]:
    fields = gzip.decompress((Path(__file__).parent / "data/words.gz").read_bytes()).decode().split()
    return dict(zip(fields[::2], fields[1::2], strict=True))


@cache
def _read(run: str) -> str:
    words, folded = _words(), unicodedata.normalize("NFC", run)
    best = [(0, "")]
    for end in range(1, len(run) + 1):
        single = words.get(folded[end - 1], run[end - 1])
        options = [(best[-1][0] + 3, best[-1][1] + (at_word_start(single) if end == 1 else single))]
        for start in range(max(0, end - 3), end - 1):
            if reading := words.get(folded[start:end]):
                options.append((best[start][0] + 2, best[start][1] + reading))
        best.append(min(options))
    return best[-1][1]


def transcribe(text: str, overrides: Mapping[str, str] | None = None) -> str:
    """Replace each Hanja that has a known reading with one Hangul syllable."""
    check_overrides(overrides or {})
    for word in sorted(overrides or {}, key=len, reverse=True):
        text = text.replace(word, (overrides or {})[word])
    return re.sub(f"{HANJA}+", lambda run: _read(run[0]), text)


def transcribe_column(texts: pl.Series, overrides: Mapping[str, str] | None = None) -> pl.Series:
    """Transcribe each row; nulls stay null."""
    return pl.Series(texts.name, [None if text is None else transcribe(text, overrides) for text in texts], pl.String)
