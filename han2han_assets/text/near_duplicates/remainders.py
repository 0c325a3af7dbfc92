"""LSH for the rows of a template that has no rare shingles, on what is left of them when the template is taken out.

A row's remainder is the shingles that it or the template has, but not both. Two remainders differ in exactly the
shingles that their rows differ in, whatever is taken for the template, so a poor guess at it costs only time.

Rows that reach a Jaccard threshold t differ in at most the sum of their allowances, each (1 - t) / (1 + t) of the row's
size. Call (remainder - allowance) / (remainder + allowance) a row's floor: the Jaccard similarity of the two remainders
is then at least the lower of the two floors. Most remainders are far less alike than that, so bands tell them apart.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import islice
from math import ceil, comb

import numpy as np
import numpy.typing as npt

from han2han_assets.text.near_duplicates.buckets import Buckets, Flags, Meetings, Pairs, Rows, distinct_pairs
from han2han_assets.text.near_duplicates.minhash import BINS, mixed, set_signatures
from han2han_assets.text.shingles import SLACK, Hashes

_SIGNATURES = 4
_BINS = _SIGNATURES * BINS
_MISSES = 1e-9  # the chance that a pair at its floor agrees in no band: too small for a rerun to find one
_MAX_WIDTH = 16
_BAND_COUNTS = (2 ** np.arange(4, 14.1, 0.25)).astype(np.intp)
_BAND_COST, _ROW_COST = 1500, 0.3  # of sorting into one band's buckets, in comparisons of a pair
_TRIAL_BANDS = 4
_TRIAL_PAIRS = 1 << 14
_FEW_PAIRS = 4  # close pairs for each row that are worth listing before it is known which rows are kept
_FEW_ROWS = 32
_BITS_PER_DIFFERENCE, _MAX_WORDS = 6, 64  # of the coarse parities,
_FINER = 6  # and how many times as long the fine ones are
_SIGNED_AT_ONCE = 128
_LONG_LISTS = 200  # entries of the prefix index for each row


def _common_shingles(sample: list[Hashes]) -> Hashes:
    """Those in most of the sets."""
    shingles, counts = np.unique(np.concatenate(sample), return_counts=True)
    return shingles[2 * counts > len(sample)]


def lacks_rare_shingles(sample: list[Hashes], rows: int, threshold: float) -> bool:
    """Whether that many rows like the sample would meet too many others in the prefix index."""
    shingles, counts = np.unique(np.concatenate(sample), return_counts=True)
    others = (np.sort(counts[shingles.searchsorted(hashes)] - 1) for hashes in sample)
    met = sum(int(each[: ceil(len(each) * (1 - threshold) / (1 + threshold))].sum()) for each in others)
    return met * rows > _LONG_LISTS * len(sample) ** 2


class Remainders:
    """Of `count` sets, numbered from 0. `sample` is some of them, to tell the template by."""

    def __init__(self, sets: Iterator[Hashes], count: int, sample: list[Hashes], threshold: float) -> None:
        template, share = _common_shingles(sample), (1 - threshold) / (1 + threshold)
        differences = 2 * share * float(np.median([len(hashes) for hashes in sample]))
        words = min(int(differences * _BITS_PER_DIFFERENCE) // 64 + 1, _MAX_WORDS)
        self._signatures = np.empty((_BINS, count), np.uint8)
        self._coarse, self._fine = np.empty((count, words), np.uint64), np.empty((count, _FINER * words), np.uint64)
        self._allowances, sizes = np.empty((2, count))
        for start in range(0, count, _SIGNED_AT_ONCE):
            some, these = list(islice(sets, _SIGNED_AT_ONCE)), slice(start, start + _SIGNED_AT_ONCE)
            self._allowances[these] = [share * len(hashes) + SLACK for hashes in some]
            remainders = [_either(hashes, template) for hashes in some]
            sizes[these] = lengths = [len(hashes) for hashes in remainders]
            hashes, owners = np.concatenate(remainders), np.arange(len(some), dtype=np.int32).repeat(lengths)
            self._signatures[:, these] = set_signatures(hashes, owners, len(some), _SIGNATURES).T
            self._fine[these] = _parities(hashes, owners, len(some), _FINER * words)
            self._coarse[these] = np.bitwise_xor.reduce(self._fine[these].reshape(-1, _FINER, words), axis=1)
        self._floors = (sizes - self._allowances) / (sizes + self._allowances)
        self._kept, self._parts = np.ones(count, bool), [self]

    def search(self, settle: Callable[[Rows, Rows], Flags], others: Sequence["Remainders"] = ()) -> None:
        """Hands `settle` the pairs that may reach the threshold, sorted, unless one of the two is already dropped.

        It decides the later rows in order, and answers for each pair whether the later row is still kept. `others` are
        those of the rows' other parts, in which a pair must be close too.
        """
        self._parts += others
        waiting = [(np.empty(0, np.intp), np.arange(len(self._kept)))]
        while waiting:
            earlier, rows = waiting.pop()
            self._settle_across(earlier[self._kept[earlier]], rows, settle)
            if self._few_are_close(rows := rows[self._kept[rows]]):
                self._settle(list(self._close_pairs(rows, rows)), settle)
            else:  # most will be dropped, so let the first half's kept rows thin out the second half
                first, second = np.array_split(rows, 2)
                waiting += [(first, second), (first[:0], first)]

    def _settle_across(self, kept: Rows, rows: Rows, settle: Callable[[Rows, Rows], Flags]) -> None:
        """Settles pairs as they come, so that a row with thousands of partners leaves the search after a few."""
        found, count = [], 0
        for pairs in self._close_pairs(rows, kept):
            found.append(pairs)
            if (count := count + len(pairs[0])) >= len(rows):
                self._settle(found, settle)
                found, count = [], 0
        self._settle(found, settle)

    def _settle(self, found: list[Pairs], settle: Callable[[Rows, Rows], Flags]) -> None:
        later, earlier = distinct_pairs(found)
        self._kept[later] = settle(later, earlier)

    def _few_are_close(self, rows: Rows) -> bool:
        if len(rows) <= _FEW_ROWS:
            return True
        ones, others = rows[_draws(2 * min(_TRIAL_PAIRS, 16 * len(rows)), len(rows))].reshape(2, -1)
        return bool((self._close(ones, others) & (ones != others)).mean() * len(rows) / 2 <= _FEW_PAIRS)

    def _close(self, ones: Rows, others: Rows) -> Flags:
        """False only under the threshold: each bit that differs takes a shingle that differs."""
        close, left = np.zeros(len(ones), bool), np.arange(len(ones))
        for parities, allowances in [(part._coarse, part._allowances) for part in self._parts] + [
            (part._fine, part._allowances) for part in self._parts
        ]:
            passing = _differing_bits(parities, ones, others) <= allowances[ones] + allowances[others]
            ones, others, left = ones[passing], others[passing], left[passing]
            if not len(left):
                break
        close[left] = True
        return close

    def _close_pairs(self, later: Rows, earlier: Rows) -> Iterator[Pairs]:
        if len(later) and len(earlier):
            for meetings in self._meetings(later, earlier):
                for ones, others in meetings.pairs(self._kept):
                    if (close := self._close(ones, others)).any():
                        yield ones[close], others[close]

    def _meetings(self, later: Rows, earlier: Rows) -> Iterator[Meetings]:
        """By the bands that cost least. A row whose floor is too low for them meets every row."""
        asks, offers = np.zeros((2, len(self._kept)), bool)
        asks[later] = offers[earlier] = True

        def meet(rows: Rows, bins: Rows, asking: Flags = asks, offering: Flags = offers) -> Meetings:
            buckets = Buckets(rows, (self._signatures[at].take(rows) for at in bins))
            return buckets.meetings(asking[buckets.members] & self._kept[buckets.members], offering[buckets.members])

        rows, no_bins = np.flatnonzero(asks | offers), np.empty(0, np.intp)
        bands, floor = self._plan(rows, later, earlier, lambda bins: int(meet(rows, bins).counts.sum()))
        low = self._floors < floor
        yield meet(rows, no_bins, offering=offers & low)
        yield meet(rows, no_bins, asks & low, offers & ~low)
        rows = rows[~low[rows]]
        for bins in bands:
            yield meet(rows, bins)

    def _plan(self, rows: Rows, later: Rows, earlier: Rows, met: Callable[[Rows], int]) -> tuple[Rows, float]:
        """The bins of each band, and the lowest floor that they serve. `met` counts the pairs of one band."""
        everything = met(np.empty(0, np.intp))
        sorting = _BAND_COST + _ROW_COST * len(rows)
        least, width, count, floor = float(everything), 0, 0, np.inf
        sides = np.sort(self._floors[later]), np.sort(self._floors[earlier])
        for trial in range(1, _MAX_WIDTH + 1) if everything > sorting * _BAND_COUNTS[0] else ():
            floors = _served_floors(trial)
            high = np.prod([1 - side.searchsorted(floors) / len(side) for side in sides], axis=0)
            pairs = np.mean([met(bins) for bins in _bands(_TRIAL_BANDS, trial)])
            costs = _BAND_COUNTS * (sorting + pairs) + everything * (1 - high)
            if costs[best := costs.argmin()] < least:
                least, width, count, floor = costs[best], trial, _BAND_COUNTS[best], floors[best]
            if pairs < sorting / 8:  # a wider band has little left to save
                break
        return _bands(count, width), floor


def _either(one: Hashes, other: Hashes) -> Hashes:
    """What only one of two sorted sets has."""
    both = np.concatenate([one, other])
    both.sort(kind="stable")  # merges the two runs
    alone = np.ones(len(both) + 1, bool)
    alone[1:-1] = both[1:] != both[:-1]
    return both[alone[1:] & alone[:-1]]


def _parities(hashes: Hashes, owners: npt.NDArray[np.int32], count: int, words: int) -> Hashes:
    """For each owner and bit, whether an odd number of its shingles fall there."""
    bits = 64 * words
    places = (mixed(hashes.copy()) % np.uint64(bits)).view(np.intp) + owners * bits
    odd = np.bincount(places, minlength=count * bits).astype(np.uint8) & 1
    return np.packbits(odd).view(np.uint64).reshape(count, words)


def _differing_bits(parities: Hashes, ones: Rows, others: Rows) -> npt.NDArray[np.uint16]:
    bits = parities.take(ones, axis=0)
    bits ^= parities.take(others, axis=0)
    return np.asarray(np.einsum("ij->i", np.bitwise_count(bits), dtype=np.uint16))  # faster than `sum` on short rows


def _draws(count: int, below: int) -> Rows:
    """Numbers that are as good as random, and always the same."""
    return (mixed(np.arange(1, count + 1, dtype=np.uint64)) % np.uint64(below)).view(np.intp)


def _bands(count: int, width: int) -> Rows:
    return _draws(count * width, _BINS).reshape(count, width)


@cache
def _served_floors(width: int) -> npt.NDArray[np.float64]:
    """For each of `_BAND_COUNTS`, the least similarity that so many bands of random bins all but never miss."""
    floors, agreeing = np.linspace(0, 1, 401), np.arange(_BINS + 1)
    ways = np.array([float(comb(_BINS, count)) for count in range(_BINS + 1)])
    chances = ways * floors[:, None] ** agreeing * (1 - floors[:, None]) ** (_BINS - agreeing)
    misses = np.einsum("fa,ba->bf", chances, (1 - (agreeing / _BINS) ** width) ** _BAND_COUNTS[:, None])
    return np.asarray(floors[(misses <= _MISSES).argmax(axis=1)])
