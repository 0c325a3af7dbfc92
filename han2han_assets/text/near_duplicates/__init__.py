"""Finds rows that nearly repeat an earlier, kept row.

A pair counts when its MinHash signatures match and its exact Jaccard similarity reaches the threshold. Both depend on
the two texts alone, and every shortcut here finds all such pairs. So no subset of the kept rows has a near-duplicate.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl

from han2han_assets.text.near_duplicates.buckets import Flags, Pairs, Rows, link
from han2han_assets.text.near_duplicates.minhash import BINS, Bands, signatures
from han2han_assets.text.near_duplicates.prefix_index import PrefixIndex
from han2han_assets.text.near_duplicates.remainders import Remainders, lacks_rare_shingles
from han2han_assets.text.shingles import Hashes, shingle_sets

_BATCH_ROWS = 4096
_BATCH_CHARACTERS = 1 << 21
_MAX_THREADS = 4
_LARGE_CROWD = 256  # rows, from which a crowd may be searched by its remainders
_SAMPLE_ROWS = 128
_GLANCE = 4  # entries of each list of the prefix index that are tried before all of them


def near_duplicates(
    count: int, texts_at: Callable[[Rows], pl.Series], threshold: float = 0.8, shingle_size: int = 5
) -> pl.DataFrame:
    """Each `row` to drop, in order, with the earlier kept `partner` that it repeats and their Jaccard `score`.

    `texts_at` gives the comparison keys of ascending row numbers, and is called from several threads.
    """
    if not 0.5 <= threshold <= 1:
        raise ValueError(f"The near-duplicate threshold must be from 0.5 to 1, not {threshold}.")
    if shingle_size < 1:
        raise ValueError(f"A shingle needs at least one character, not {shingle_size}.")
    return _Search(_Texts(count, texts_at, shingle_size), threshold).run()


def jaccard(one: Hashes, other: Hashes) -> float:
    """Of two sorted sets."""
    shared = int(np.count_nonzero(one.take(one.searchsorted(other), mode="clip") == other))
    return shared / (len(one) + len(other) - shared)


class _Texts:
    """What is held of every row, and the way back to its shingles."""

    def __init__(self, count: int, texts_at: Callable[[Rows], pl.Series], shingle_size: int) -> None:
        self._texts_at, self._shingle_size = texts_at, shingle_size
        self.rows = np.arange(count)
        self.originals = np.arange(count)  # the first row of the same batch with the same text
        self.lengths = np.zeros(count, np.int64)
        self.signatures = np.zeros((count, BINS), np.uint8)
        with ThreadPoolExecutor(min(pl.thread_pool_size(), _MAX_THREADS)) as pool:
            list(pool.map(self._sign, (self.rows[at : at + _BATCH_ROWS] for at in range(0, count, _BATCH_ROWS))))

    def _sign(self, rows: Rows) -> None:
        batch = pl.DataFrame({"row": rows, "text": self._texts_at(rows)})
        self.originals[rows] = batch.select(pl.col("row").min().over("text"))["row"].to_numpy()
        self.lengths[rows] = batch["text"].str.len_chars().to_numpy()
        first = self.originals[rows] == rows
        self.signatures[rows[first]] = signatures(batch["text"].filter(first), self._shingle_size)

    def batches(self, rows: Rows) -> list[Rows]:
        weights = np.maximum(self.lengths[rows], _BATCH_CHARACTERS // _BATCH_ROWS)
        cuts = np.flatnonzero(np.diff(weights.cumsum() // _BATCH_CHARACTERS)) + 1
        return np.split(rows, cuts) if len(rows) else []

    def sample(self, rows: Rows) -> list[Hashes]:
        """The sets of a few of the rows, spread evenly."""
        count = np.clip(_BATCH_CHARACTERS // max(self.lengths[rows].mean(), 1), 2, _SAMPLE_ROWS)
        return list(self.sets(rows[:: max(len(rows) // int(count), 1)]))

    def sets(self, rows: Rows) -> Iterator[Hashes]:
        for batch in self.batches(rows):
            yield from shingle_sets(self._texts_at(batch), self._shingle_size)


class _Search:
    """Decides the rows in order. Candidates come from LSH buckets or, within a crowd, from the prefix index or, where
    that would be slow, from the rows' remainders."""

    def __init__(self, texts: _Texts, threshold: float) -> None:
        self._texts, self._threshold = texts, threshold
        self._bands = Bands(texts.signatures, threshold)
        self._partners = texts.rows.copy()  # a kept row is its own
        self._scores = np.ones(len(texts.rows))

    def run(self) -> pl.DataFrame:
        texts = self._texts
        unique = np.flatnonzero(texts.originals == texts.rows)
        groups = self._bands.crowds(unique)
        crowded = np.bincount(groups)[groups] > 1
        later, earlier = self._bands.pairs(unique, groups)
        link(groups, later, earlier)  # now no row matches one of another group, so each can be decided on its own
        undecided = np.ones(len(groups), bool)
        for group in np.flatnonzero(np.bincount(groups[crowded]) >= _LARGE_CROWD):
            rows = np.flatnonzero(groups == group)
            sample = texts.sample(rows)
            if lacks_rare_shingles(sample, len(rows), self._threshold):
                self._settle_by_remainders(rows, sample)
                undecided[rows] = False
        self._settle((later[undecided[later]], earlier[undecided[later]]), np.flatnonzero(crowded & undecided))
        # A copy follows its original: to that row's partner, which is the original itself if it was kept.
        found = {"row": texts.rows, "partner": self._partners[texts.originals], "score": self._scores[texts.originals]}
        return pl.DataFrame(found).filter(pl.col("row") != pl.col("partner")).cast({pl.Int64: pl.UInt32})

    def _settle_by_remainders(self, rows: Rows, sample: list[Hashes]) -> None:
        def settle(later: Rows, earlier: Rows) -> Flags:
            later, earlier = rows[later], rows[earlier]
            matching = self._bands.match(later, earlier)
            self._settle((later[matching], earlier[matching]), crowd=rows[:0])
            return np.equal(self._partners[later], later)

        Remainders(self._texts.sets(rows), len(rows), sample, self._threshold).search(settle)

    def _settle(self, listed: Pairs, crowd: Rows) -> None:
        """Decides the later rows of the sorted, matching pairs, and a crowd whose pairs are not among them."""
        texts, indexed = self._texts, set(crowd.tolist())
        index = PrefixIndex(
            lambda: texts.sets(crowd), int(texts.lengths[crowd].sum()), len(texts.rows), self._threshold
        )
        for batch in texts.batches(np.union1d(listed[0], crowd)):
            self._decide(batch, listed, index, indexed)

    def _decide(self, batch: Rows, listed: Pairs, index: PrefixIndex, indexed: set[int]) -> None:
        sets = dict(zip(batch.tolist(), self._texts.sets(batch), strict=True))
        prefixes = {row: index.prefix(hashes) for row, hashes in sets.items() if row in indexed}
        later, earlier = listed
        bounds = dict(zip(sets, map(slice, later.searchsorted(batch), later.searchsorted(batch + 1)), strict=True))

        def candidates(row: int, since: int = 0, depth: int | None = None) -> list[int]:
            """Earlier rows, not dropped, whose signatures match this one's."""
            found = list(filter(self._kept, earlier[bounds[row]].tolist())) if depth is None else []
            if row in prefixes and len(others := index.candidates(prefixes[row], since, depth)):
                found += others[self._bands.match(row, others)].tolist()
            return found

        # First against the rows outside the batch, whose fate is known and whose texts can be loaded together.
        # A glance settles the rows that have thousands of partners without listing them all.
        for rows, depth in ((prefixes, _GLANCE), (sets, None)):
            askers = defaultdict(list)
            for row in filter(self._kept, rows):
                for other in candidates(row, depth=depth):
                    if other not in sets:
                        askers[other].append(row)
            others = sorted(askers)
            for other, hashes in zip(others, self._texts.sets(np.array(others, np.intp)), strict=True):
                for row in filter(self._kept, askers[other]):
                    self._verify(row, sets[row], other, hashes)
        for row in filter(self._kept, sets):
            inside = (other for other in candidates(row, since=batch[0]) if other in sets)
            if not any(self._verify(row, sets[row], other, sets[other]) for other in inside) and row in prefixes:
                index.add(row, prefixes[row])

    def _kept(self, row: int) -> bool:
        return bool(self._partners[row] == row)

    def _verify(self, row: int, hashes: Hashes, other: int, other_hashes: Hashes) -> bool:
        """Drops the row if the other is similar enough."""
        if (score := jaccard(hashes, other_hashes)) < self._threshold:
            return False
        self._partners[row], self._scores[row] = other, score
        return True
