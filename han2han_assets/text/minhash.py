"""MinHash signatures, and which of them locality-sensitive hashing (LSH) brings together.

Whether two signatures match depends on their two texts alone, never on the other rows.
"""

from itertools import accumulate
from math import comb

import numpy as np
import numpy.typing as npt
import polars as pl

from han2han_assets.text.shingles import Hashes, shingle_pieces

Rows = npt.NDArray[np.intp]
Flags = npt.NDArray[np.bool_]
Signatures = npt.NDArray[np.uint8]

BINS = 128
_EMPTY = np.iinfo(np.uint64).max
_BAND_MISSES = 0.004  # the share of pairs exactly at the threshold that may agree in no band,
_BIN_MISSES = 0.0002  # and that may agree in too few bins
_CROWD = 64  # a larger bucket is not listed pair by pair
_PAIRS_AT_ONCE = 1 << 14


def signatures(keys: pl.Series, shingle_size: int) -> Signatures:
    """For each key and bin, one byte of the least hash that falls there."""
    least = np.full((len(keys), BINS), _EMPTY, np.uint64)
    for first, hashes, owners in shingle_pieces(keys, shingle_size):
        these = least[first : first + owners[-1] + 1]
        np.minimum(these, _least_hashes(hashes, owners), out=these)
    return least.astype(np.uint8)


def _least_hashes(hashes: Hashes, owners: npt.NDArray[np.int32]) -> Hashes:
    """Throws each shingle into one bin, round after round, until no bin is empty. An earlier round always wins, so
    one round serves a long text, and a short one is as accurate as with a permutation for each bin."""
    least = np.full((owners[-1] + 1, BINS), _EMPTY, np.uint64)
    start, stop = 0, 1
    while len(hashes):
        rounds = np.arange(start, stop, dtype=np.uint64)[:, None]
        thrown = _mixed(hashes + rounds * np.uint64(0xD1B54A32D192ED03))
        bins = (thrown >> np.uint64(57)).view(np.int64) + owners * BINS
        thrown &= np.uint64((1 << 48) - 1)
        thrown |= rounds << np.uint64(48)
        np.minimum.at(least.reshape(-1), bins.reshape(-1), thrown.reshape(-1))
        again = np.flatnonzero((least.max(axis=1) == _EMPTY).take(owners))
        if start == 1:  # a repetitive text needs many rounds, but not its repeats
            again = again[np.unique(hashes[again] + owners[again].astype(np.uint64), return_index=True)[1]]
        hashes, owners = hashes[again], owners[again]
        start, stop = stop, 2 * stop
    return least


def _mixed(hashes: Hashes) -> Hashes:
    """In place, every bit made to depend on every other."""
    for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        hashes *= np.uint64(multiplier)
        hashes ^= hashes >> np.uint64(31)
    return hashes


class Bands:
    """Two rows match when their signatures agree in all bins of some band, and in enough bins overall."""

    def __init__(self, signatures: Signatures, threshold: float) -> None:
        self._signatures = signatures
        self.width = max(w for w in range(1, BINS + 1) if (1 - threshold**w) ** (BINS // w) <= _BAND_MISSES)
        self.count = BINS // self.width
        chances = (comb(BINS, k) * threshold**k * (1 - threshold) ** (BINS - k) for k in range(BINS + 1))
        self.enough = sum(chance <= _BIN_MISSES for chance in accumulate(chances))

    def match(self, rows: Rows | int, others: Rows) -> Flags:
        agree = self._signatures[rows] == self._signatures[others]
        matching: Flags = np.bitwise_count(agree.view(np.uint64)).sum(axis=1) >= self.enough
        banded = agree[matching, : self.count * self.width].reshape(-1, self.count, self.width)
        matching[matching] = banded.all(axis=2).any(axis=1)
        return matching

    def crowded(self, rows: Rows) -> Flags:
        """For every signature, whether it shares a band with too many of `rows` to list the pairs."""
        crowded = np.zeros(len(self._signatures), bool)
        for band in range(self.count):
            members, buckets = self._buckets(rows, band)
            crowded[members[np.bincount(buckets)[buckets] > _CROWD]] = True
        return crowded

    def pairs(self, rows: Rows, crowded: Flags) -> tuple[Rows, Rows]:
        """The later and the earlier row of each matching pair, sorted, unless both are crowded."""
        total = len(self._signatures)
        found = np.empty(0, np.intp)
        for band in range(self.count):
            members, buckets = self._buckets(rows, band)
            codes, at = [found], np.flatnonzero(np.bincount(buckets)[buckets] <= _CROWD)
            for gap in range(1, _CROWD):
                at = at[at >= gap]
                if not len(at := at[buckets[at] == buckets[at - gap]]):
                    break
                listed = at[~(crowded[members[at]] & crowded[members[at - gap]])]
                for start in range(0, len(listed), _PAIRS_AT_ONCE):
                    some = listed[start : start + _PAIRS_AT_ONCE]
                    later, earlier = members[some], members[some - gap]
                    codes.append((later * total + earlier)[self.match(later, earlier)])
            found = pl.Series(np.concatenate(codes)).unique().sort().to_numpy()
        return found // total, found % total

    def _buckets(self, rows: Rows, band: int) -> tuple[Rows, Rows]:
        """The rows by bucket and then in order, and the number of each one's bucket."""
        keys = np.zeros(len(rows), np.uint64)
        for column in self._signatures[rows, band * self.width : (band + 1) * self.width].T:
            keys = (keys + column) * np.uint64(0x9E3779B97F4A7C15)
        bits = np.uint64(len(self._signatures).bit_length())
        packed = np.sort(keys >> bits << bits | rows.astype(np.uint64))
        keys = packed >> bits
        return (packed ^ keys << bits).astype(np.intp), np.cumsum(np.diff(keys, prepend=keys[:1]) != 0)
