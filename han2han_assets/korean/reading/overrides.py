"""Readings that the user sets, which win over the dictionary."""

import re
from collections.abc import Mapping

from han2han_assets.korean.reading.script import HANJA


def check_overrides(overrides: Mapping[str, str]) -> None:
    """Raise ValueError unless each entry gives a Hanja word one Hangul syllable for each character."""
    for word, reading in overrides.items():
        if not isinstance(word, str) or not re.fullmatch(f"{HANJA}+", word):
            raise ValueError(f"override {word!r}: the word must be written in Hanja only")
        if not isinstance(reading, str) or not re.fullmatch("[가-힣]+", reading):
            raise ValueError(f"override {word!r}: the reading {reading!r} must be written in Hangul syllables only")
        if len(word) != len(reading):
            raise ValueError(f"override {word!r}: the word and its reading {reading!r} differ in length")
