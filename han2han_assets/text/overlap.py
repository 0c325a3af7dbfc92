"""Finds texts that overlap with, or stand inside, a set of reference texts."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import numpy.typing as npt
import polars as pl

from han2han_assets.korean.scripts import comparison_key
from han2han_assets.text.shingles import Hashes, distinct, shingle_hashes
from han2han_assets.text.sieve import Sieve

_CHUNK_BYTES = 1 << 20
_RARE_LEVELS = 4


class References:
    """Texts to compare against. Whitespace and Unicode form never count."""

    def __init__(self, texts: pl.Series, shingle_size: int = 8) -> None:
        self.size = shingle_size
        self.keys = comparison_key(texts.drop_nulls())
        self._index = self._indexed()
        self._fewest = int(self._index[2].min(initial=2**62))
        self._sieve = Sieve(self._index[0])

    def contain(self, keys: pl.Series) -> pl.Series:
        """Which of the comparison keys stand whole inside a reference."""
        if self.keys.is_empty():
            return pl.repeat(False, len(keys), eager=True)
        heads = keys.str.head(self.size)
        hashes, owners = shingle_hashes(heads, self.size)
        possible = (heads.str.len_chars().is_between(1, self.size - 1)).scatter(
            owners[self._sieve.passing(hashes)], True
        )
        if (needles := keys.filter(possible).unique()).is_empty():
            return possible
        found = self.keys.str.extract_many(needles.to_list(), overlapping=True).explode().unique()
        return keys.is_in(found.implode())

    def touch(self, texts: pl.Series) -> pl.Series:
        """Which texts share any shingle with a reference, or stand inside one."""
        keys = comparison_key(texts)
        hashes, owners = shingle_hashes(keys, self.size)
        likely = self._sieve.passing(hashes)
        return self.contain(keys).scatter(owners[likely][self._counts(hashes[likely]) > 0], True)

    def hold(self, texts: pl.Series, share: float, at_least: int) -> pl.Series:
        """Which texts match a reference: `share` of the shorter one's distinct shingles, and `at_least` that many,
        are in the other. A text with fewer shingles than that matches when it stands whole in a reference."""
        if self.keys.is_empty() or texts.is_empty():
            return pl.repeat(False, len(texts), eager=True)
        lines = texts.str.split("\n").to_frame("key").with_row_index().explode("key")
        lines = lines.with_columns(comparison_key(lines["key"]))  # by line, as few lines need normalising
        keys = lines.group_by("index", maintain_order=True).agg(pl.col("key").str.join(""))["key"]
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
            hashes, owners = shingle_hashes(chunk, self.size)
            bounds = np.searchsorted(owners, np.arange(len(chunk) + 1, dtype=owners.dtype))
            hits = np.bincount(owners[self._sieve.passing(hashes)], minlength=len(chunk))
            for index in np.flatnonzero(hits >= np.minimum(np.diff(bounds), at_least)).tolist():
                yield first + index, distinct(hashes[bounds[index] : bounds[index + 1]])
            first += len(chunk)

    def _matches(self, shingles: Hashes, share: float, at_least: int) -> bool:
        index, owners, sizes = self._index
        likely = shingles[self._sieve.passing(shingles)]
        starts = np.searchsorted(index, likely)
        counts = np.searchsorted(index, likely, side="right") - starts
        if np.count_nonzero(counts) < max(at_least, share * min(self._fewest, len(shingles)) - 1e-9):
            return False
        # Boilerplate is in many references, so count the rarest shingles first, and stop when the rest cannot matter.
        needed = np.maximum(np.ceil(share * np.minimum(sizes, len(shingles)) - 1e-9), at_least)
        shared = np.zeros(len(sizes), np.int64)
        for level in range(_RARE_LEVELS):
            most = 32 ** (level + 1) if level < _RARE_LEVELS - 1 else len(sizes)
            now = counts <= most
            shared += np.bincount(owners[_ranges(starts[now], counts[now])], minlength=len(sizes))
            starts, counts = starts[~now], counts[~now]
            if (shared >= needed).any() or not (shared + len(counts) >= needed).any():
                break
        return bool((shared >= needed).any())

    def _counts(self, hashes: Hashes) -> npt.NDArray[np.intp]:
        index = self._index[0]
        return np.searchsorted(index, hashes, side="right") - np.searchsorted(index, hashes)

    def _indexed(self) -> tuple[Hashes, npt.NDArray[np.uint32], npt.NDArray[np.int64]]:
        """All references' distinct shingles, sorted; the reference of each; each reference's number of them."""
        frames, start = [], 0
        for chunk in _chunks(self.keys):
            hashes, owners = shingle_hashes(chunk, self.size)
            frames.append(pl.DataFrame({"hash": hashes, "owner": (owners + start).astype(np.uint32)}).unique())
            start += len(chunk)
        pairs = pl.concat(frames).sort("hash")
        owner = pairs["owner"].to_numpy()
        return pairs["hash"].to_numpy(), owner, np.bincount(owner, minlength=len(self.keys))


def _ranges(starts: npt.NDArray[np.intp], counts: npt.NDArray[np.intp]) -> npt.NDArray[np.intp]:
    """The ranges `start` to `start + count`, end to end."""
    return np.repeat(starts - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())


def _chunks(texts: pl.Series) -> Iterator[pl.Series]:
    """Slices small enough for the processor's cache. There is always one."""
    chunk = texts.str.len_bytes().cast(pl.Int64).cum_sum().to_numpy() // _CHUNK_BYTES
    cuts = [0, *(np.flatnonzero(np.diff(chunk)) + 1).tolist(), len(texts)]
    return (texts[start:stop] for start, stop in pairwise(cuts))
