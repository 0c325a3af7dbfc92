"""Readings that the user sets, which win over the dictionary."""

import re
from collections.abc import Mapping

import numpy as np

from han2han_assets.korean.reading.dictionary import Dictionary
from han2han_assets.korean.reading.script import HANJA, Codes, Indices, decode, encode, is_any


def check_overrides(overrides: Mapping[str, str]) -> None:
    """Raise ValueError unless each entry gives a Hanja word one Hangul syllable for each character."""
    for word, reading in overrides.items():
        if not isinstance(word, str) or not re.fullmatch(f"{HANJA}+", word):
            raise ValueError(f"override {word!r}: the word must be written in Hanja only")
        if not isinstance(reading, str) or not re.fullmatch("[가-힣]+", reading):
            raise ValueError(f"override {word!r}: the reading {reading!r} must be written in Hangul syllables only")
        if len(word) != len(reading):
            raise ValueError(f"override {word!r}: the word and its reading {reading!r} differ in length")


def apply_overrides(
    dictionary: Dictionary, text: Codes, folded: Codes, reading: Codes, overrides: Mapping[str, str]
) -> None:
    """Write the overrides over the reading in place. A longer word wins, then the very spelling over a variant."""
    openers = decode(dictionary.fold(encode("".join(word[0] for word in overrides))))
    candidates = np.flatnonzero(is_any(folded, openers))
    for length in sorted({len(word) for word in overrides}):
        chosen = sorted(word for word in overrides if len(word) == length)
        words = encode("".join(chosen)).reshape(-1, length)
        syllables = encode("".join(overrides[word] for word in chosen)).reshape(-1, length)
        spans = candidates[candidates + length <= len(text), None] + np.arange(length)
        for haystack, needles in ((folded, dictionary.fold(words)), (text, words)):
            which = _find_rows(haystack[spans], needles)
            for offset in range(length):
                reading[spans[which >= 0, offset]] = syllables[which[which >= 0], offset]


def _find_rows(rows: Codes, among: Codes) -> Indices:
    """The index of each row in the other table, or -1."""
    wanted, known = (table.view(f"U{among.shape[1]}").ravel() for table in (rows, among))
    order = np.argsort(known, kind="stable")
    nearest = order[np.searchsorted(known[order[:-1]], wanted)]
    return np.where(known[nearest] == wanted, nearest, -1)
