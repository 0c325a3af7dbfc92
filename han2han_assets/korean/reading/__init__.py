"""Read Hanja as Hangul, word by word, one syllable for one character."""

from han2han_assets.korean.reading.overrides import check_overrides
from han2han_assets.korean.reading.script import HANJA
from han2han_assets.korean.reading.text import transcribe, transcribe_column

__all__ = ["HANJA", "check_overrides", "transcribe", "transcribe_column"]
