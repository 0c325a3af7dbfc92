"""Finds the sets that may reach a Jaccard threshold with another by their rarest shingles, and misses none.

With every set ordered rarest first, the first shingle that two similar sets share comes early in both: in the head of
the smaller, and in the head or tail of the larger. A template's shingles are common, so they sort last, unread.
"""

from collections.abc import Callable, Iterator
from math import ceil
from typing import NamedTuple

import numpy as np

from han2han_assets.text.near_duplicates.buckets import Rows
from han2han_assets.text.shingles import SLACK, Hashes, spans

_MAX_BITS = 22


class Prefix(NamedTuple):
    """A set's rarest shingles, as list numbers: each slot has a list for heads and, after it, one for tails."""

    filed: Rows
    asked: Rows  # a head meets heads and tails; a tail meets only heads
    size: int
    rest: int  # the shingles after the head


class PrefixIndex:
    """Starts empty. `sets` is read twice, to rank the shingles and to make room; `shingles` is roughly their number."""

    def __init__(self, sets: Callable[[], Iterator[Hashes]], shingles: int, rows: int, threshold: float) -> None:
        self._threshold = threshold
        self._bits = min(shingles.bit_length() + 1, _MAX_BITS)
        self._frequency = np.zeros(1 << self._bits, np.int64)
        for hashes in sets():
            self._frequency[self._slots(hashes)] += 1
        self._lengths = np.zeros(2 << self._bits, np.int32)
        for hashes in sets():
            self._lengths[self.prefix(hashes).filed] += 1
        self._starts = np.zeros(len(self._lengths) + 1, np.intp)
        np.cumsum(self._lengths, out=self._starts[1:])
        self._lists = np.empty(self._starts[-1], np.uint32)
        self._lengths[:] = 0
        self._sizes, self._rests = np.zeros((2, rows), np.int64)

    def prefix(self, hashes: Hashes) -> Prefix:
        size, threshold = len(hashes), self._threshold
        slots = self._slots(hashes)
        ranked = np.sort(self._frequency[slots] << self._bits | slots)
        length = size + 1 - ceil(threshold * size - SLACK)
        head = size + 1 - ceil(2 * threshold / (1 + threshold) * size - SLACK)
        # A head that takes in all the rare shingles makes the count of shared ones a tight bound.
        head = min(max(head, int(ranked.searchsorted(ranked[size // 2] // 4))), length)
        heads = (ranked[:length] & (1 << self._bits) - 1) * 2
        filed = np.concatenate([heads[:head], heads[head:] + 1])
        return Prefix(filed, np.concatenate([heads, heads[:head] + 1]), size, size - head)

    def add(self, row: int, prefix: Prefix) -> None:
        lengths = self._lengths[prefix.filed]
        self._lists[self._starts[prefix.filed] + lengths] = row
        self._lengths[prefix.filed] = lengths + 1
        self._sizes[row], self._rests[row] = prefix.size, prefix.rest

    def candidates(self, prefix: Prefix, since: int = 0, depth: int | None = None) -> Rows:
        """The added rows from `since` on that may reach the threshold. A `depth` reads only the start of each list."""
        lengths = self._lengths[prefix.asked]
        if depth is not None:
            lengths = np.minimum(lengths, depth)
        met = self._lists[spans(self._starts[prefix.asked], lengths)]
        if not len(met := met[met >= since]):
            return np.empty(0, np.intp)
        rows, hits = np.unique(met, return_counts=True)
        sizes = self._sizes[rows]
        most = np.minimum(hits + np.maximum(self._rests[rows], prefix.rest), np.minimum(sizes, prefix.size))
        needed = self._threshold / (1 + self._threshold) * (sizes + prefix.size) - SLACK
        return np.asarray(rows[most >= needed], np.intp)

    def _slots(self, hashes: Hashes) -> Rows:
        """Shingles that share a slot count as shared, which can only add candidates."""
        return (hashes >> np.uint64(64 - self._bits)).view(np.intp)
