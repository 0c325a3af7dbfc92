"""The one definition of "the same text", for every comparison with evaluation data.

Texts are the same when their keys are. A key is a text's letters and digits after NFKC, in lower case, with each
variant Hanja as its standard form. A key `by_reading` also has each Hanja as its usual syllable, and every syllable as
the initial-sound law would spell it, so that 勞働, 로동 and 노동 are one word wherever a line breaks.
"""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise
from typing import Self

import numpy as np
import numpy.typing as npt
import polars as pl

from han2han_assets.korean.reading.dictionary import Role, load
from han2han_assets.korean.reading.script import Codes, Indices, at_word_start, decode, encode
from han2han_assets.text.chat import first_user_turn
from han2han_assets.text.shingles import Hashes, code_points, spans, window_hashes

_END = ord("\n")  # follows each key
# Flags above a table's code points: not worked out yet; or normalised only together with its neighbours.
_UNSEEN, _JOINS = 1 << 31, 1 << 30
_CHUNK_BYTES = 2 << 20  # smaller ones fit the cache better, but threads then queue for the interpreter


@dataclass(frozen=True)
class Keys:
    """The keys of a column of texts, as code points laid end to end."""

    codes: Codes
    ends: Indices  # where each key's `_END` stands

    @classmethod
    def of(cls, texts: pl.Series, *, by_reading: bool = False) -> Self:
        """A null has the empty key."""
        codes = np.concatenate([_key_codes(chunk, by_reading) for chunk in chunks(texts.fill_null(""))])
        return cls(codes, np.flatnonzero(codes == _END))

    def __len__(self) -> int:
        return len(self.ends)

    def __getitem__(self, rows: npt.NDArray[np.integer] | npt.NDArray[np.bool_] | slice) -> "Keys":
        sizes = self.lengths[rows] + 1
        return Keys(self.codes[spans(self.starts[rows], sizes)], sizes.cumsum() - 1)

    def __add__(self, other: "Keys") -> "Keys":
        return Keys(
            np.concatenate([self.codes, other.codes]), np.concatenate([self.ends, other.ends + len(self.codes)])
        )

    @cached_property
    def lengths(self) -> Indices:
        return np.diff(self.ends, prepend=-1) - 1

    @cached_property
    def starts(self) -> Indices:
        return self.ends - self.lengths

    def texts(self) -> pl.Series:
        return pl.Series(decode(self.codes).split("\n")[:-1], dtype=pl.String)

    def windows(self, size: int) -> Hashes:
        """Return a hash of the `size` characters from each position, also where they run into the next key."""
        return window_hashes(self.codes, size)

    def shingles(self, size: int) -> tuple[Hashes, npt.NDArray[np.int32]]:
        """Return the windows that lie within one key, and the index of that key. A shorter key has none."""
        hashes = self.windows(size)
        owners = np.repeat(np.arange(len(self), dtype=np.int32), self.lengths + 1)
        inside = (owners[: len(hashes)] == owners[size - 1 :]) & (self.codes[size - 1 :] != _END)
        return hashes[inside], owners[: len(hashes)][inside]

    def shingle_at(self, rows: Indices, offsets: Indices | int, size: int) -> Hashes:
        """Return the shingle at an offset into each of some keys, all of which must reach that far."""
        letters = self.codes[(self.starts[rows] + offsets)[:, None] + np.arange(size)]
        return window_hashes(letters.ravel(), size)[::size]

    def pieces(self) -> Iterator[tuple[int, "Keys"]]:
        """Yield slices of bounded size, each after the index of its first key."""
        for start, stop in _cuts(self.ends * 3 // _CHUNK_BYTES) if len(self) else ():
            first = self.starts[start]
            yield start, Keys(self.codes[first : self.ends[stop - 1] + 1], self.ends[start:stop] - first)


def text_key(texts: pl.Series, *, by_reading: bool = False) -> pl.Series:
    """Return each text's key."""
    return Keys.of(texts, by_reading=by_reading).texts().alias(texts.name)


def opening_key(dialogues: pl.Series) -> pl.Series:
    """Return the key of each dialogue's first user turn."""
    return text_key(dialogues.to_frame("messages").select(first_user_turn(pl.col("messages"))).to_series())


def chunks(texts: pl.Series) -> Iterator[pl.Series]:
    """Yield slices of bounded size. There is always one."""
    chunk = texts.str.len_bytes().fill_null(0).cast(pl.Int64).cum_sum().to_numpy() // _CHUNK_BYTES
    return (texts[start:stop] for start, stop in _cuts(chunk))


def _cuts(groups: npt.NDArray[np.integer]) -> Iterator[tuple[int, int]]:
    return pairwise([0, *(np.flatnonzero(np.diff(groups)) + 1).tolist(), len(groups)])


def _key_codes(texts: pl.Series, by_reading: bool) -> Codes:
    printed = code_points(texts + "\n")
    codes = _look_up(printed, by_reading)
    codes[texts.str.len_chars().to_numpy().cumsum(dtype=np.int64) + np.arange(len(texts))] = _END
    if (joins := codes >= _JOINS).any():
        joins[:-1] |= joins[1:] & (codes[:-1] != _END)  # with the letter that a mark may belong to
        runs = np.flatnonzero(np.diff(joins, prepend=False, append=False)).reshape(-1, 2)
        normal = [_normalised(decode(printed[start:stop])) for start, stop in runs.tolist()]
        letters = _look_up(encode("".join(normal)), by_reading) % _JOINS
        codes[joins] = 0
        codes = np.insert(codes, runs[:, 0].repeat(list(map(len, normal))), letters)
    return pl.Series(codes).filter(pl.Series(codes != 0)).to_numpy()  # several times as fast as NumPy's


def _normalised(text: str) -> str:
    return unicodedata.normalize("NFKC", "".join(item for item in text if unicodedata.category(item) != "Cf"))


@cache
def _table(by_reading: bool) -> Codes:
    return np.full(0x110000, _UNSEEN, np.uint32)


def _look_up(codes: Codes, by_reading: bool) -> Codes:
    """Return each character's letter in a key, or 0. The table is filled as characters turn up."""
    table = _table(by_reading)
    if (found := table.take(codes)).max(initial=0) < _UNSEEN:
        return found
    new = np.flatnonzero(np.bincount(codes[found == _UNSEEN]))
    table[new] = [_entry(chr(code), by_reading) for code in new.tolist()]
    return table.take(codes)


def _entry(character: str, by_reading: bool) -> int:
    normal = _normalised(character)
    letters = [item for item in normal.lower() if item.isalnum()]
    composes = any(unicodedata.category(item)[0] == "M" or "\u1100" <= item <= "\u11ff" for item in normal)
    flag = _JOINS if composes or len(letters) > 1 or not normal else 0
    return flag | (ord(_folded(letters[0], by_reading)) if letters else 0)


def _folded(letter: str, by_reading: bool) -> str:
    if letter > "\u3000" and not "가" <= letter <= "힣" and (hanja := load().ids(encode(letter))[0]):
        letter = chr(load().syllables[Role.TAIL, hanja] if by_reading else load().standard_forms[hanja])
    return at_word_start(letter) if by_reading and "가" <= letter <= "힣" else letter
