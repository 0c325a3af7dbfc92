"""MinHash signatures, and which of them locality-sensitive hashing (LSH) brings together.

Whether two signatures match depends on their two texts alone, never on the other rows.
"""

from collections.abc import Iterator
from itertools import accumulate
from math import comb

import numpy as np
import numpy.typing as npt
import polars as pl

from han2han_assets.text.near_duplicates.buckets import Buckets, Flags, Pairs, Rows, distinct_pairs, link
from han2han_assets.text.shingles import Hashes, shingle_pieces

Signatures = npt.NDArray[np.uint8]

BINS = 128
_EMPTY = np.iinfo(np.uint64).max
_BAND_MISSES = 0.004  # the share of pairs exactly at the threshold that may agree in no band,
_BIN_MISSES = 0.0002  # and that may agree in too few bins
_MANY_ROUNDS = 16
_CROWD = 64  # a larger bucket is not listed pair by pair


def signatures(keys: pl.Series, shingle_size: int) -> Signatures:
    """For each key and bin, one byte of the least hash that falls there."""
    least = np.full((len(keys), BINS), _EMPTY, np.uint64)
    for first, hashes, owners in shingle_pieces(keys, shingle_size):
        these = least[first : first + owners[-1] + 1]
        np.minimum(these, _least_hashes(hashes, owners), out=these)
    return least.astype(np.uint8)


def set_signatures(hashes: Hashes, owners: npt.NDArray[np.int32], count: int, versions: int) -> Signatures:
    """For each of `count` sets, several independent signatures end to end. A set may be empty."""
    found = np.zeros((count, versions, BINS), np.uint8)
    for version in range(versions if len(hashes) else 0):
        least = _least_hashes(hashes + np.uint64(version), owners, distinct=True)
        found[: len(least), version] = least.astype(np.uint8)
    return found.reshape(count, -1)


def _least_hashes(hashes: Hashes, owners: npt.NDArray[np.int32], *, distinct: bool = False) -> Hashes:
    """Throws each shingle into one bin, round after round, until no bin is empty. An earlier round always wins, so
    one round serves a long text, and a short one is as accurate as with a permutation for each bin."""
    least = np.full((owners[-1] + 1, BINS), _EMPTY, np.uint64)
    hashes, sizes = mixed(hashes), np.diff(owners.searchsorted(np.arange(len(least) + 1, dtype=np.int32)))
    firsts, start, stop = np.arange(len(least)) * BINS, 0, 2
    while len(hashes):
        rounds = np.arange(start, stop, dtype=np.uint64)[:, None]
        thrown = hashes * (mixed(rounds + np.uint64(1)) | np.uint64(1))
        bins = (thrown >> np.uint64(57)).view(np.int64)
        bins += firsts.repeat(sizes)
        thrown <<= np.uint64(7)
        thrown >>= np.uint64(24)
        thrown |= rounds << np.uint64(40)
        np.minimum.at(least.reshape(-1), bins.reshape(-1), thrown.reshape(-1))
        again = least.max(axis=1) == _EMPTY
        hashes, sizes = hashes[again.repeat(sizes)], sizes * again
        if stop == _MANY_ROUNDS and not distinct:  # a repetitive text needs many rounds, but not its repeats
            places = np.sort(np.unique(hashes + (whose := firsts.repeat(sizes)).view(np.uint64), return_index=True)[1])
            hashes, sizes = hashes[places], np.bincount(whose[places] // BINS, minlength=len(least))
        start, stop = stop, 2 * stop
    return least


def mixed(hashes: Hashes) -> Hashes:
    """In place, every bit made to depend on every other."""
    for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        hashes *= np.uint64(multiplier)
        hashes ^= hashes >> np.uint64(31)
    return hashes


class Bands:
    """Two rows match when, in each of their parts, the signatures agree in a whole band and in enough bins overall.

    Rows are brought together by the part that was added last.
    """

    def __init__(self, threshold: float) -> None:
        self.parts: list[Signatures] = []
        self.width = max(w for w in range(1, BINS + 1) if (1 - threshold**w) ** (BINS // w) <= _BAND_MISSES)
        self.count = BINS // self.width
        chances = (comb(BINS, k) * threshold**k * (1 - threshold) ** (BINS - k) for k in range(BINS + 1))
        self.enough = sum(chance <= _BIN_MISSES for chance in accumulate(chances))

    def match(self, rows: Rows | int, others: Rows) -> Flags:
        matching = np.ones(len(others), bool)
        for part in self.parts:
            agree = part[rows] == part[others]
            matching &= np.bitwise_count(agree.view(np.uint64)).sum(axis=1) >= self.enough
            banded = agree[matching, : self.count * self.width].reshape(-1, self.count, self.width)
            matching[matching] = banded.all(axis=2).any(axis=1)
        return matching

    def meeting(self, rows: Rows) -> Rows:
        """Those of the rows that share a bucket with another."""
        met = np.zeros(len(self.parts[-1]), bool)
        for buckets in self._buckets(rows):
            met[buckets.members] = True
        return np.flatnonzero(met)

    def most_telling(self, rows: Rows) -> int:
        """The part in which these rows are least alike."""
        ones, others = rows[: len(rows) // 2], rows[len(rows) - len(rows) // 2 :]
        return int(np.argmin([((part[ones] == part[others]).mean(axis=1) ** self.width).sum() for part in self.parts]))

    def crowds(self, rows: Rows) -> Rows:
        """For every signature, the first of the `rows` linked to it by buckets too large to list, or else itself."""
        crowds = np.arange(len(self.parts[-1]))
        for buckets in self._buckets(rows):
            large = buckets.sizes > _CROWD
            link(crowds, buckets.members[large], buckets.members[buckets.starts[large]])
        return crowds

    def pairs(self, rows: Rows, crowds: Rows) -> Pairs:
        """Each matching pair, sorted, unless both rows are of one crowd."""
        found = distinct_pairs([])
        for buckets in self._buckets(rows):
            small, parts = buckets.sizes <= _CROWD, [found]
            for later, earlier in buckets.meetings(small, small).pairs():
                listed = crowds[later] != crowds[earlier]
                listed[listed] = self.match(later[listed], earlier[listed])
                parts.append((later[listed], earlier[listed]))
            found = distinct_pairs(parts)
        return found

    def _buckets(self, rows: Rows) -> Iterator[Buckets]:
        for start in range(0, self.count * self.width, self.width):
            yield Buckets(rows, self.parts[-1][rows, start : start + self.width].T)
