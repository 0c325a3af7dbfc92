"""Finds texts that overlap with a set of reference texts. All comparisons are of `same_text` keys."""

from collections.abc import Iterator

import numpy as np
import numpy.typing as npt
import polars as pl

from han2han_assets.text.overlap.bloom_filter import BloomFilter
from han2han_assets.text.overlap.shingle_index import ShingleIndex
from han2han_assets.text.same_text import Keys
from han2han_assets.text.shingles import SLACK, Hashes, distinct

Mask = npt.NDArray[np.bool_]

_RARE_LEVELS = 4
_SAMPLE = 32


class Phrases:
    """Keys to find whole, as other keys or inside them."""

    def __init__(self, keys: Keys, shortest_inside: int) -> None:
        """A phrase shorter than `shortest_inside` is found only as a whole key."""
        self._size = shortest_inside
        self._short = keys[(keys.lengths > 0) & (keys.lengths < self._size)].texts().implode()
        long = np.flatnonzero(keys.lengths >= self._size)
        self._long = pl.DataFrame({"head": keys.shingle_at(long, 0, self._size), "key": keys[long].texts()})
        self._long = self._long.sort("head")
        self._heads = self._long["head"].to_numpy()
        self._bloom_filter = BloomFilter(self._heads)

    def found_in(self, keys: Keys) -> Mask:
        found, short = np.zeros(len(keys), bool), keys.lengths < self._size
        found[short] = keys[short].texts().is_in(self._short).to_numpy()
        for first, some in keys.pieces() if len(self._heads) else ():
            hashes = some.windows(self._size)
            places = self._bloom_filter.passing(hashes)
            places = places[self._heads.take(self._heads.searchsorted(hashes[places]), mode="clip") == hashes[places]]
            if len(suspects := np.unique(some.ends.searchsorted(places))):
                phrases = self._long["key"].filter(self._long["head"].is_in(pl.Series(hashes[places]).implode()))
                found[first + suspects] |= some[suspects].texts().str.contains_any(phrases.to_list()).to_numpy()
        return found


class References:
    """Keys to compare with by their shingles."""

    def __init__(self, keys: Keys, shingle_size: int = 8) -> None:
        self.keys, self.size = keys, shingle_size
        pieces = ((first, *some.shingles(shingle_size)) for first, some in keys.pieces())
        shingles = ((hashes, owners + first) for first, hashes, owners in pieces)
        self._index = ShingleIndex(shingles, len(keys), len(keys.codes))

    def contain(self, keys: Keys, shortest: int = 1) -> Mask:
        """Tell which keys of `shortest` letters or more stand whole inside a reference."""
        suspects = keys.lengths >= max(shortest, 1)
        rows = np.flatnonzero(suspects & (keys.lengths >= self.size))
        suspects[rows] = False
        rows = rows[self._index.bloom_filter.passing(keys.shingle_at(rows, 0, self.size))]  # which rules most out
        shared = self._index.most_shared(*keys[rows].shingles(self.size), len(rows))
        rows = rows[shared > keys.lengths[rows] - self.size]
        suspects[rows] = True
        if not suspects.any():
            return suspects
        holders = self.keys
        if suspects.sum() == len(rows):
            holders = holders[self._index.shared(*self._index.find(distinct(keys.shingle_at(rows, 0, self.size)))) > 0]
        wanted = keys[suspects].texts()
        found = holders.texts().str.extract_many(wanted.unique().to_list(), overlapping=True).explode().unique()
        suspects[suspects] = wanted.is_in(found.implode()).to_numpy()
        return suspects

    def touch(self, keys: Keys) -> Mask:
        """Tell which keys share any shingle with a reference, or stand inside one."""
        hashes, owners = keys.shingles(self.size)
        touched = keys.lengths < self.size
        touched[touched] = self.contain(keys[touched])
        likely = self._index.bloom_filter.passing(hashes)
        touched[owners[likely[self._index.find(hashes[likely])[1] > 0]]] = True
        return touched

    def hold(self, keys: Keys, share: float, at_least: int, shortest: int = 1) -> Mask:
        """Tell which keys match a reference: `share` of the shorter one's distinct shingles, and `at_least` that many,
        are in the other. A key with fewer shingles than that matches when it stands whole in a reference."""
        held, short = np.zeros(len(keys), bool), np.zeros(len(keys), bool)
        for index, shingles in self._suspects(keys, at_least) if len(self.keys) else ():
            short[index] = len(shingles) < at_least
            held[index] = not short[index] and self._matches(shingles, share, at_least)
        held[short] = self.contain(keys[short], shortest)
        return held

    def most_like(self, keys: Keys, min_jaccard: float) -> npt.NDArray[np.intp]:
        """Return the reference whose shingles are most like each key's, or -1 if none reaches this Jaccard."""
        best = np.full(len(keys), -1)
        for first, some in keys.pieces():
            ours = ShingleIndex([some.shingles(self.size)], len(some), len(some.codes))
            for rows, references, shared in self._index.pairs(ours, min_jaccard):
                jaccard = shared / (ours.sizes[rows] + self._index.sizes[references] - shared)
                alike = np.flatnonzero(jaccard >= min_jaccard - SLACK)
                alike = alike[np.argsort(-jaccard[alike], kind="stable")]
                found, places = np.unique(rows[alike], return_index=True)
                best[first + found] = references[alike[places]]
        return best

    def _suspects(self, keys: Keys, at_least: int) -> Iterator[tuple[int, Hashes]]:
        """The index and distinct shingles of each key of which a reference may have `at_least` shingles, or all."""
        for first, some in keys.pieces():
            hashes, starts, counts = some.windows(self.size), some.starts, np.maximum(some.lengths - self.size + 1, 0)
            passing = self._index.bloom_filter.passing(hashes)
            owners, least = some.ends.searchsorted(passing), np.minimum(counts, at_least)
            likely = (np.bincount(owners, minlength=len(some)) >= least)[owners]
            shared = self._index.most_shared(hashes[passing[likely]], owners[likely], len(some))
            for index in np.flatnonzero(shared >= least).tolist():
                yield first + index, distinct(hashes[starts[index] :][: counts[index]])

    def _matches(self, shingles: Hashes, share: float, at_least: int) -> bool:
        sizes = self._index.sizes
        needed = np.maximum(np.ceil(share * np.minimum(sizes, len(shingles)) - 1e-9), at_least)
        # Sorted hashes are in random order, so the first few usually point at the copy, if there is one.
        starts, counts = self._index.find(shingles[:_SAMPLE])
        votes = self._index.shared(starts, np.minimum(counts, 2))
        if votes[likeliest := int(votes.argmax())] > _SAMPLE // 4:
            theirs = distinct(self.keys[likeliest : likeliest + 1].windows(self.size))
            if len(np.intersect1d(shingles, theirs, assume_unique=True)) >= needed[likeliest]:
                return True
        # Boilerplate is in many references, so count the rarest shingles first, and stop when the rest cannot matter.
        starts, counts = self._index.find(shingles[self._index.bloom_filter.passing(shingles)])
        starts, counts = starts[counts > 0], counts[counts > 0]
        shared = np.zeros(len(sizes), np.int64)
        for level in range(_RARE_LEVELS):
            most = 32 ** (level + 1) if level < _RARE_LEVELS - 1 else len(sizes)
            now = counts <= most
            shared += self._index.shared(starts[now], counts[now])
            starts, counts = starts[~now], counts[~now]
            if (shared >= needed).any() or not (shared + len(counts) >= needed).any():
                break
        return bool((shared >= needed).any())
