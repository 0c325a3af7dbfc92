"""Hanja and Hangul as code points, and the sound laws on single syllables."""

import numpy as np
from numpy.typing import NDArray

Codes = NDArray[np.uint32]

HANJA_RANGES = ((0x3005, 0x3005), (0x3400, 0x4DBF), (0x4E00, 0x9FFF), (0xF900, 0xFAFF), (0x20000, 0x323AF))
HANJA = "[" + "".join(f"{chr(first)}-{chr(last)}" for first, last in HANJA_RANGES) + "]"


def encode(text: str) -> Codes:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def decode(codes: Codes) -> str:
    return str(codes.tobytes(), "utf-32-le", "surrogatepass")


def at_word_start(syllable: str) -> str:
    """Apply the initial-sound law: 력 to 역, 로 to 노, 녀 to 여."""
    onset, rest = divmod(ord(syllable) - 0xAC00, 588)
    if onset in (2, 5):
        onset = 11 if rest // 28 in (2, 6, 7, 12, 17, 20) else 2
    return chr(0xAC00 + onset * 588 + rest)
