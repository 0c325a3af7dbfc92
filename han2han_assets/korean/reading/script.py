"""Hanja and Hangul as code points, and the sound laws on single syllables."""

from functools import lru_cache
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Item = TypeVar("Item", bound=np.generic)
Codes = NDArray[np.uint32]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

DITTO = ord("々")
_RANGES = ((DITTO, DITTO), (0x3400, 0x4DBF), (0x4E00, 0x9FFF), (0xF900, 0xFAFF), (0x20000, 0x323AF))
COMPATIBILITY_IDEOGRAPHS = "".join(map(chr, [*range(0xF900, 0xFB00), *range(0x2F800, 0x2FA1E)]))
HANJA = "[" + "".join(f"{chr(first)}-{chr(last)}" for first, last in _RANGES) + "]"

# A syllable is 가 + (onset * 21 + vowel) * 28 + coda.
_GA, _HIH = ord("가"), ord("힣")
_ONSETS = "ㄱㄲㄴㄷㄸㄹㅁㅂㅃㅅㅆㅇㅈㅉㅊㅋㅌㅍㅎ"
_VOWELS = "ㅏㅐㅑㅒㅓㅔㅕㅖㅗㅘㅙㅚㅛㅜㅝㅞㅟㅠㅡㅢㅣ"
_NO_CODA, _CODA_N, _CODA_L = 0, 4, 8


def encode(text: str) -> Codes:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def decode(codes: Codes) -> str:
    return str(codes.data, "utf-32-le", "surrogatepass")


def rolled(values: NDArray[Item], by: int) -> NDArray[Item]:
    """As `np.roll`, which takes ten times as long on a short text."""
    cut = -by % (len(values) or 1)
    return np.concatenate((values[cut:], values[:cut])) if cut else values


def is_hangul(codes: Codes) -> Mask:
    return (codes >= _GA) & (codes <= _HIH)


def is_any(codes: Codes, characters: str) -> Mask:
    return _members(characters).take(codes)


@lru_cache(maxsize=64)
def _members(characters: str) -> Mask:
    table = np.zeros(0x110000, bool)
    table[encode(characters)] = True
    return table


def ends_in_vowel_or_n(codes: Codes) -> Mask:
    return _has(codes, (codes - _GA) % 28, _NO_CODA, _CODA_N)


def ends_in_l(codes: Codes) -> Mask:
    return _has(codes, (codes - _GA) % 28, _CODA_L)


def starts_with_d_or_j(codes: Codes) -> Mask:
    return _has(codes, (codes - _GA) // 588, _ONSETS.index("ㄷ"), _ONSETS.index("ㅈ"))


def _has(codes: Codes, parts: Codes, *wanted: int) -> Mask:
    found: Mask = is_hangul(codes) & (parts[:, None] == wanted).any(axis=1)
    return found


def at_word_start(reading: str) -> str:
    """Apply the initial-sound law: 력사 to 역사, 로동 to 노동, 녀자 to 여자."""
    onset, rest = divmod(ord(reading[0]) - _GA, 588)
    if _ONSETS[onset] in "ㄴㄹ":
        onset = _ONSETS.index("ㅇ" if _VOWELS[rest // 28] in "ㅑㅕㅖㅛㅠㅣ" else "ㄴ")
    return chr(_GA + onset * 588 + rest) + reading[1:]
