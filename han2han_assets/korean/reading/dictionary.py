"""The packaged dictionary: its arrays, its file and its look-ups."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from han2han_assets.korean.reading.script import Codes, Indices, Mask

PATH = Path(__file__).parent / "data" / "dictionary.npz"
LONGEST_WORD = 4  # four 16-bit character ids make one exact 64-bit key
WORD_LENGTHS = range(2, LONGEST_WORD + 1)
STEPS_PER_NAT = 8  # costs are negative log probabilities, stored in one byte
IMPOSSIBLE = 255

Ids = NDArray[np.uint16]
Costs = NDArray[np.float32]
_HEADS = [np.uint64(2**64 - 2 ** (16 * (LONGEST_WORD - length))) for length in WORD_LENGTHS]  # masks of a key
_NATS = np.append(np.arange(IMPOSSIBLE) / STEPS_PER_NAT, np.inf).astype(np.float32)


class Role(IntEnum):
    """What a character does outside the dictionary's words. It has a reading and a cost for each role."""

    ALONE = 0
    JOINED = 1  # alone, but straight after Hangul
    PREFIX = 2
    SUFFIX = 3
    HEAD = 4  # first of an unlisted two-character word
    TAIL = 5  # second of one
    SURNAME = 6
    GIVEN_HEAD = 7
    GIVEN_TAIL = 8
    NUMERAL = 9
    UNIT = 10
    VERB = 11  # alone, as the stem of 하다


@dataclass(frozen=True)
class Dictionary:
    """Characters are numbered from 1, and the variants of one character share its id. Syllables are code points."""

    forms: Codes  # every readable code point
    form_ids: Ids
    form_hints: Ids  # the reading that a compatibility ideograph was encoded for, else 0
    standard_forms: Codes  # by id
    syllables: Ids  # role x id
    costs: NDArray[np.uint8]  # role x id
    varies: Mask  # by id: whether the reading depends on the neighbours
    words: Ids  # position x word, padded with 0, sorted
    word_syllables: Ids  # position x word; 0 stands for the character's TAIL reading
    word_costs: NDArray[np.uint8]

    def ids(self, codes: Codes) -> Ids:
        """The id of each code point, 0 if it has no reading."""
        return self._id_table.take(codes)

    def fold(self, codes: Codes) -> Codes:
        """Replace each variant with the standard form of its character."""
        return self._fold_table.take(codes)

    def hints(self, codes: Codes) -> Ids:
        return self._hint_table.take(codes)

    def role_costs(self, ids: Ids) -> list[Costs]:
        """The characters' costs in each role."""
        return list(self._role_costs.take(ids, axis=1))

    def find_words(self, ids: Ids) -> Iterator[tuple[Indices, Costs]]:
        """For each of `WORD_LENGTHS`, the word that starts at each position, and its cost: infinite for none."""
        padded = np.concatenate((ids, np.zeros(LONGEST_WORD, ids.dtype)))
        longest = _pack([padded[offset : offset + len(ids)] for offset in range(LONGEST_WORD)])
        order = longest.argsort()  # searching in order stays in the processor's cache
        for length, head in zip(WORD_LENGTHS, _HEADS, strict=True):
            keys, found = longest & head, np.empty(len(ids), np.intp)
            found[order] = self._keys[:-1].searchsorted(keys[order])
            listed = (self._keys[found] == keys) & (padded[length - 1 :][: len(ids)] != 0)
            yield found, _NATS.take(np.where(listed, self.word_costs.take(found), IMPOSSIBLE))

    def word_readings(self, words: Indices) -> Ids:
        """The syllables of these words, as position x word."""
        stored = self.word_syllables.take(words, axis=1)
        syllables: Ids = np.where(stored, stored, self.syllables[Role.TAIL].take(self.words.take(words, axis=1)))
        return syllables

    @cached_property
    def _role_costs(self) -> Costs:
        return _NATS.take(self.costs)

    @cached_property
    def _fold_table(self) -> Codes:
        table = np.arange(0x110000, dtype=np.uint32)
        table[self.forms] = self.standard_forms[self.form_ids]
        return table

    @cached_property
    def _id_table(self) -> Ids:
        return self._by_code_point(self.form_ids)

    @cached_property
    def _hint_table(self) -> Ids:
        return self._by_code_point(self.form_hints)

    def _by_code_point(self, values: Ids) -> Ids:
        table = np.zeros(0x110000, np.uint16)
        table[self.forms] = values
        return table

    @cached_property
    def _keys(self) -> NDArray[np.uint64]:
        return _pack(list(self.words))


def _pack(columns: list[Ids]) -> NDArray[np.uint64]:
    keys = np.zeros((len(columns[0]), LONGEST_WORD), "<u2")
    for offset, ids in enumerate(columns):
        keys[:, -1 - offset] = ids
    return keys.view("<u8").ravel()


@cache
def load() -> Dictionary:
    with np.load(PATH) as arrays:
        return Dictionary(**arrays)
