"""Runs of Hanja in a text: finding those that need thought, each distinct one once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from han2han_assets.korean.reading.script import Codes, Indices, Mask

_ODD = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Runs:
    """Stretches of one text. Arrays with an item for each character lay the runs end to end."""

    starts: Indices
    lengths: Indices

    @classmethod
    def around(cls, inside: Mask, marked: Indices) -> "Runs":
        """The unbroken stretches of `inside`, which starts and ends false, that hold a marked position."""
        edges = (inside[1:] != inside[:-1]).nonzero()[0] + 1
        starts, ends = edges[::2], edges[1::2]
        wanted = np.zeros(len(starts), bool)
        wanted[ends.searchsorted(marked, "right")] = True
        return cls(starts[wanted], (ends - starts)[wanted])

    @cached_property
    def firsts(self) -> Indices:
        """Where each run starts when they are laid end to end."""
        return np.asarray(self.lengths.cumsum() - self.lengths, np.intp)

    def offsets(self) -> Indices:
        """How far each character is into its run."""
        return self._spread(-self.firsts)

    def positions(self) -> Indices:
        """Where each character is in the text."""
        return self._spread(self.starts - self.firsts)

    def _spread(self, shifts: Indices) -> Indices:
        places = shifts.repeat(self.lengths)
        places += np.arange(len(places))
        return places

    def distinct(self, text: Codes, settings: NDArray[np.uint8]) -> tuple["Runs", "Runs"]:
        """One example of each run in each setting, and for every run its place among the examples laid end to end.

        Runs are told apart by a 64-bit hash.
        """
        mixed = text[self.positions()].astype(np.uint64) | self.offsets().astype(np.uint64) << np.uint64(21)
        for _ in range(2):
            mixed *= _ODD
            mixed ^= mixed >> np.uint64(32)
        distinct, which = np.unique(np.add.reduceat(mixed, self.firsts) + settings, return_inverse=True)
        chosen = np.empty(len(distinct), np.intp)
        chosen[which] = np.arange(len(which))
        examples = Runs(self.starts[chosen], self.lengths[chosen])
        return examples, Runs(examples.firsts[which], self.lengths)
