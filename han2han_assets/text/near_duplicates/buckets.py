"""Pairs of rows that share a key, and the groups that pairs link rows into."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from han2han_assets.text.shingles import Hashes, distinct, spans

Rows = npt.NDArray[np.intp]
Flags = npt.NDArray[np.bool_]
Pairs = tuple[Rows, Rows]  # the later row of each, and the earlier

_PAIRS_AT_ONCE = 1 << 12


class Meetings(NamedTuple):
    """Each of `later` meets `counts` rows of `earlier`, from `starts` on."""

    later: Rows
    earlier: Rows
    starts: Rows
    counts: Rows

    def pairs(self, wanted: Flags | None = None) -> Iterator[Pairs]:
        """A few at a time, every later row's first ones first. A row is left off once it is no longer `wanted`."""
        at, done = np.flatnonzero(self.counts), 0
        while len(at):
            step = max(_PAIRS_AT_ONCE // len(at), 1)
            for start in range(0, len(at), _PAIRS_AT_ONCE):
                some = at[start : start + _PAIRS_AT_ONCE]
                counts = np.minimum(self.counts[some] - done, step)
                yield self.later[some].repeat(counts), self.earlier[spans(self.starts[some] + done, counts)]
            done += step
            at = at[self.counts[at] > done]
            if wanted is not None:
                at = at[wanted[self.later[at]]]


class Buckets:
    """Ascending `rows`, grouped by their values in all of `columns`. Rows alone in their bucket are left out."""

    def __init__(self, rows: Rows, columns: Iterable[npt.NDArray[np.uint8]]) -> None:
        keys: Hashes = np.zeros(len(rows), np.uint64)
        for column in columns:
            keys += column
            keys *= np.uint64(0x9E3779B97F4A7C15)
        bits = np.uint64(len(rows).bit_length())
        packed = np.sort(keys >> bits << bits | np.arange(len(rows), dtype=np.uint64))
        keys = packed >> bits
        opens = np.ones(len(rows) + 1, bool)
        opens[1:-1] = keys[1:] != keys[:-1]
        shared = np.flatnonzero(~(opens[:-1] & opens[1:]))
        self.members = rows[(packed[shared] ^ keys[shared] << bits).view(np.intp)]  # by bucket, then in order
        starts = np.flatnonzero(opens[shared])
        sizes = np.diff(starts, append=len(shared))
        self.starts, self.sizes = starts.repeat(sizes), sizes.repeat(sizes)  # of each member's bucket

    def meetings(self, later: Flags, earlier: Flags) -> Meetings:
        """Each member flagged `later` meets those before it in its bucket that are flagged `earlier`."""
        before = earlier.cumsum() - earlier
        starts = before[self.starts[later]]
        return Meetings(self.members[later], self.members[earlier], starts, before[later] - starts)


def distinct_pairs(found: Iterable[Pairs]) -> Pairs:
    """Sorted, without repeats."""
    packed = [np.empty(0, np.intp), *(later << 32 | earlier for later, earlier in found)]
    codes = distinct(np.concatenate(packed).view(np.uint64)).view(np.intp)
    return codes >> 32, codes & 0xFFFFFFFF


def link(groups: Rows, ones: Rows, others: Rows) -> None:
    """Merges the groups of each pair, in place. `groups` names each row's group by its first row."""
    while (apart := groups[ones] != groups[others]).any():
        ones, others = groups[ones[apart]], groups[others[apart]]
        np.minimum.at(groups, np.maximum(ones, others), np.minimum(ones, others))
        while ((above := groups[groups]) != groups).any():
            groups[:] = above
