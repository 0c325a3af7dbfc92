"""Finds texts that overlap with, or stand inside, a set of reference texts."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import numpy.typing as npt
import polars as pl

from han2han_assets.korean.scripts import comparison_key
from han2han_assets.text.shingle_index import ShingleIndex
from han2han_assets.text.shingles import Hashes, distinct, shingle_hashes, window_hashes

_CHUNK_BYTES = 2 << 20  # smaller ones fit the cache better, but threads then queue for the interpreter
_KEYED_BYTES = 8 << 20  # made into comparison keys at once
_RARE_LEVELS = 4
_SAMPLE = 32


class References:
    """Texts to compare against. Whitespace and Unicode form never count."""

    def __init__(self, texts: pl.Series, shingle_size: int = 8) -> None:
        self.size = shingle_size
        self.keys = pl.concat(map(comparison_key, _chunks(texts.drop_nulls(), _KEYED_BYTES)))
        self._index = ShingleIndex(
            self._shingles(), len(self.keys), int(self.keys.str.len_chars().cast(pl.Int64).sum())
        )

    def contain(self, keys: pl.Series) -> pl.Series:
        """Which of the comparison keys stand whole inside a reference."""
        if self.keys.is_empty():
            return pl.repeat(False, len(keys), eager=True)
        heads = keys.str.head(self.size)
        hashes, owners = shingle_hashes(heads, self.size)
        possible = heads.str.len_chars().is_between(1, self.size - 1)
        if len(hashes):
            possible.scatter(owners[self._index.sieve.passing(hashes)], True)
        if (needles := keys.filter(possible).unique()).is_empty():
            return possible
        found = self.keys.str.extract_many(needles.to_list(), overlapping=True).explode().unique()
        return keys.is_in(found.implode())

    def touch(self, texts: pl.Series) -> pl.Series:
        """Which texts share any shingle with a reference, or stand inside one."""
        keys = comparison_key(texts)
        hashes, owners = shingle_hashes(keys, self.size)
        short = keys.str.head(self.size).set(keys.str.len_chars() >= self.size, "")
        return self.contain(short).scatter(owners[self._index.find(hashes)[1] > 0], True)

    def hold(self, texts: pl.Series, share: float, at_least: int) -> pl.Series:
        """Which texts match a reference: `share` of the shorter one's distinct shingles, and `at_least` that many,
        are in the other. A text with fewer shingles than that matches when it stands whole in a reference."""
        if self.keys.is_empty() or texts.is_empty():
            return pl.repeat(False, len(texts), eager=True)
        keys = pl.concat(map(comparison_key, _chunks(texts.fill_null(""), _KEYED_BYTES)))
        held, short = np.zeros(len(keys), bool), []
        for index, shingles in self._suspects(keys, at_least):
            if len(shingles) < at_least:
                short.append(index)
            else:
                held[index] = self._matches(shingles, share, at_least)
        held[short] = self.contain(keys.gather(short)).to_numpy()
        return pl.Series(held)

    def _suspects(self, keys: pl.Series, at_least: int) -> Iterator[tuple[int, Hashes]]:
        """The index and distinct shingles of each key of which the references may have `at_least` shingles, or all."""
        first = 0
        for chunk in _chunks(keys):
            hashes, lengths = (
                window_hashes(chunk, self.size),
                chunk.str.len_chars().to_numpy().astype(np.int64),
            )
            starts, counts = lengths.cumsum() - lengths, np.maximum(lengths - self.size + 1, 0)
            passing = self._index.sieve.passing(hashes)
            hits = passing.searchsorted(starts + counts) - passing.searchsorted(starts)
            for index in np.flatnonzero(hits >= np.minimum(counts, at_least)).tolist():
                yield first + index, distinct(hashes[starts[index] :][: counts[index]])
            first += len(chunk)

    def _matches(self, shingles: Hashes, share: float, at_least: int) -> bool:
        sizes = self._index.sizes
        needed = np.maximum(np.ceil(share * np.minimum(sizes, len(shingles)) - 1e-9), at_least)
        # Sorted hashes are in random order, so the first few usually point at the copy, if there is one.
        starts, counts = self._index.find(shingles[:_SAMPLE])
        votes = self._index.shared(starts, np.minimum(counts, 2))
        if votes[likeliest := int(votes.argmax())] > _SAMPLE // 4:
            theirs = distinct(window_hashes(self.keys.slice(likeliest, 1), self.size))
            if len(np.intersect1d(shingles, theirs, assume_unique=True)) >= needed[likeliest]:
                return True
        # Boilerplate is in many references, so count the rarest shingles first, and stop when the rest cannot matter.
        starts, counts = self._index.find(shingles[self._index.sieve.passing(shingles)])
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

    def _shingles(self) -> Iterator[tuple[Hashes, npt.NDArray[np.int32]]]:
        first = 0
        for chunk in _chunks(self.keys):
            hashes, owners = shingle_hashes(chunk, self.size)
            yield hashes, owners + first
            first += len(chunk)


def _chunks(texts: pl.Series, size: int = _CHUNK_BYTES) -> Iterator[pl.Series]:
    """Slices of about that many bytes. There is always one."""
    chunk = texts.str.len_bytes().cast(pl.Int64).cum_sum().to_numpy() // size
    cuts = [0, *(np.flatnonzero(np.diff(chunk)) + 1).tolist(), len(texts)]
    return (texts[start:stop] for start, stop in pairwise(cuts))
