"""Finds rows that nearly repeat an earlier, kept row.

A pair counts when its MinHash signatures match and its exact Jaccard similarity reaches the threshold. Both depend on
the two texts alone, and every shortcut here finds all such pairs. So no subset of the kept rows has a near-duplicate.
Rows with several parts, such as a question and an answer, are a pair only if they are one in every part.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import polars as pl

from han2han_assets.progress import tracked
from han2han_assets.text.by_content import by_content
from han2han_assets.text.near_duplicates.buckets import Flags, Pairs, Rows, link
from han2han_assets.text.near_duplicates.minhash import BINS, Bands, signatures
from han2han_assets.text.near_duplicates.prefix_index import Prefix, PrefixIndex
from han2han_assets.text.near_duplicates.remainders import Remainders, lacks_rare_shingles
from han2han_assets.text.shingles import Hashes, shingle_sets
from han2han_assets.workers import run_in_threads

TextsAt = Callable[[Rows], pl.Series]
Key = Callable[[pl.Series], pl.Series]
Sets = tuple[Hashes, ...]  # the shingles of each part of a row

_BATCH_ROWS = 4096
_BATCH_CHARACTERS = 1 << 21
_LARGE_CROWD = 256  # rows, from which a crowd may be searched by its remainders
_SAMPLE_ROWS = 128
_GLANCE = 4  # entries of each list of the prefix index that are tried before all of them


def near_duplicates(
    count: int,
    texts_at: TextsAt | Sequence[TextsAt],
    threshold: float = 0.8,
    shingle_size: int = 5,
    key: Key | None = None,
) -> pl.DataFrame:
    """Each `row` to drop, in order, with the earlier kept `partner` that it repeats and their Jaccard `score`.

    `texts_at` gives the comparison keys of ascending row numbers, and is called from several threads. Give one for
    each part of a row, starting with the part that is least often alike. The score is then the lowest part's.
    With `key`, it gives texts, and that function makes their keys.
    """
    if not 0.5 <= threshold <= 1:
        raise ValueError(f"The near-duplicate threshold must be from 0.5 to 1, not {threshold}.")
    if shingle_size < 1:
        raise ValueError(f"A shingle needs at least one character, not {shingle_size}.")
    parts = [texts_at] if callable(texts_at) else texts_at
    return _Search(count, [partial(_Texts, count, each, key, shingle_size) for each in parts], threshold).run()


def jaccard(one: Hashes, other: Hashes) -> float:
    """Of two sorted sets."""
    shared = int(np.count_nonzero(one.take(one.searchsorted(other), mode="clip") == other))
    return shared / (len(one) + len(other) - shared)


def _signatures(texts: pl.Series, key: Key | None, shingle_size: int) -> list[bytes]:
    return list(map(bytes, signatures(key(texts) if key else texts, shingle_size)))


def _batches(rows: Rows, lengths: Rows) -> list[Rows]:
    weights = np.maximum(lengths[rows], _BATCH_CHARACTERS // _BATCH_ROWS)
    cuts = np.flatnonzero(np.diff(weights.cumsum() // _BATCH_CHARACTERS)) + 1
    return np.split(rows, cuts) if len(rows) else []


class _Texts:
    """What is held of one part of some rows, and the way back to its shingles."""

    def __init__(self, count: int, texts_at: TextsAt, key: Key | None, shingle_size: int, rows: Rows) -> None:
        self._texts_at, self._key, self._shingle_size = texts_at, key, shingle_size
        self.originals = np.arange(count)  # the first row of the same batch with the same text
        self.lengths = np.zeros(count, np.int64)
        self.signatures = np.zeros((count, BINS), np.uint8)
        tasks = [partial(self._sign, rows[at : at + _BATCH_ROWS]) for at in range(0, len(rows), _BATCH_ROWS)]
        list(tracked("signing for near-duplicates", run_in_threads(tasks), len(tasks)))

    def _sign(self, rows: Rows) -> None:
        batch = pl.DataFrame({"row": rows, "text": self._texts_at(rows)})
        self.originals[rows] = batch.select(pl.col("row").min().over("text"))["row"].to_numpy()
        self.lengths[rows] = batch["text"].str.len_chars().to_numpy()
        signed = by_content(_signatures, batch["text"], self._key, self._shingle_size)
        self.signatures[rows] = np.frombuffer(b"".join(signed), np.uint8).reshape(-1, BINS)

    def sample(self, rows: Rows) -> list[Hashes]:
        """The sets of a few of the rows, spread evenly."""
        count = np.clip(_BATCH_CHARACTERS // max(self.lengths[rows].mean(), 1), 2, _SAMPLE_ROWS)
        return list(self.sets(rows[:: max(len(rows) // int(count), 1)]))

    def sets(self, rows: Rows) -> Iterator[Hashes]:
        for batch in _batches(rows, self.lengths):
            texts = self._texts_at(batch)
            yield from shingle_sets(self._key(texts) if self._key else texts, self._shingle_size)


class _Search:
    """Decides the rows in order. Candidates come from LSH buckets or, within a crowd, from the prefix index or, where
    that would be slow, from the rows' remainders."""

    def __init__(self, count: int, parts: Sequence[Callable[[Rows], _Texts]], threshold: float) -> None:
        self._threshold, self._bands = threshold, Bands(threshold)
        self._partners, self._scores = np.arange(count), np.ones(count)  # a kept row is its own partner
        self._rows = np.arange(count)  # those that may have a partner, by the parts that are read so far
        self._parts: list[_Texts] = []
        for read in parts:
            self._rows = self._bands.meeting(self._rows) if self._parts else self._rows
            self._parts.append(read(self._rows))
            self._bands.parts.append(self._parts[-1].signatures)
        self._lengths = np.sum([part.lengths for part in self._parts], axis=0)

    def run(self) -> pl.DataFrame:
        copies = pl.DataFrame([part.originals for part in self._parts], orient="col").with_row_index("row")
        originals = copies.select(pl.col("row").min().over(copies.columns[1:]))["row"].to_numpy()
        unique = self._rows[originals[self._rows] == self._rows]
        groups = self._bands.crowds(unique)
        crowded = np.bincount(groups)[groups] > 1
        later, earlier = self._bands.pairs(unique, groups)
        link(groups, later, earlier)  # now no row matches one of another group, so each can be decided on its own
        searched_by = np.zeros(len(groups), np.int8)  # the part whose shingles are indexed
        for group in np.flatnonzero(np.bincount(groups[crowded]) >= _LARGE_CROWD):
            rows = np.flatnonzero(groups == group)
            searched_by[rows] = part = self._bands.most_telling(rows)
            if lacks_rare_shingles(self._parts[part].sample(rows), len(rows), self._threshold):
                self._settle_by_remainders(rows, part)
                searched_by[rows] = -1
        for part in range(len(self._parts)):
            these = searched_by == part
            self._settle((later[these[later]], earlier[these[later]]), np.flatnonzero(crowded & these), part)
        # A copy follows its original: to that row's partner, which is the original itself if it was kept.
        found = {"row": copies["row"], "partner": self._partners[originals], "score": self._scores[originals]}
        return pl.DataFrame(found).cast({pl.Int64: pl.UInt32}).filter(pl.col("row") != pl.col("partner"))

    def _settle_by_remainders(self, rows: Rows, part: int) -> None:
        def settle(later: Rows, earlier: Rows) -> Flags:
            later, earlier = rows[later], rows[earlier]
            matching = self._bands.match(later, earlier)
            self._settle((later[matching], earlier[matching]), rows[:0], part)
            return np.equal(self._partners[later], later)

        each = [Remainders(texts.sets(rows), len(rows), texts.sample(rows), self._threshold) for texts in self._parts]
        each.pop(part).search(settle, each)

    def _settle(self, listed: Pairs, crowd: Rows, part: int) -> None:
        """Decides the later rows of the sorted, matching pairs, and a crowd whose pairs are not among them."""
        texts, indexed = self._parts[part], set(crowd.tolist())
        shingles = int(texts.lengths[crowd].sum())
        index = PrefixIndex(lambda: texts.sets(crowd), shingles, len(self._partners), self._threshold)
        batches = _batches(np.union1d(listed[0], crowd), self._lengths)
        for batch in tracked("comparing near-duplicates", batches, len(batches)):
            sets = dict(zip(batch.tolist(), self._sets(batch), strict=True))
            prefixes = {row: index.prefix(hashes[part]) for row, hashes in sets.items() if row in indexed}
            self._decide(sets, prefixes, listed, index)

    def _sets(self, rows: Rows) -> Iterator[Sets]:
        return zip(*(part.sets(rows) for part in self._parts), strict=True)

    def _decide(self, sets: dict[int, Sets], prefixes: dict[int, Prefix], listed: Pairs, index: PrefixIndex) -> None:
        batch = np.array(list(sets))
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
            for other, hashes in zip(others, self._sets(np.array(others, np.intp)), strict=True):
                for row in filter(self._kept, askers[other]):
                    self._verify(row, sets[row], other, hashes)
        for row in filter(self._kept, sets):
            inside = (other for other in candidates(row, since=batch[0]) if other in sets)
            if not any(self._verify(row, sets[row], other, sets[other]) for other in inside) and row in prefixes:
                index.add(row, prefixes[row])

    def _kept(self, row: int) -> bool:
        return bool(self._partners[row] == row)

    def _verify(self, row: int, sets: Sets, other: int, other_sets: Sets) -> bool:
        """Drops the row if the other is similar enough."""
        if (score := min(map(jaccard, sets, other_sets))) < self._threshold:
            return False
        self._partners[row], self._scores[row] = other, score
        return True
