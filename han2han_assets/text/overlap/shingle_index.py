"""Which reference texts have which shingles."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np
import numpy.typing as npt

from han2han_assets.errors import UserError
from han2han_assets.text.overlap.bloom_filter import BloomFilter
from han2han_assets.text.shingles import SLACK, Hashes, distinct, spans

Numbers = npt.NDArray[np.intp]

MAX_TEXTS = 2**24 - 1  # leaves the 40 bits that the sieve reads
_RARE = 16  # texts that hold a shingle
_MOST_PAIRS = 1 << 20  # counted at once


class ShingleIndex:
    """One sorted array of hashes, each with the number of its text in place of its lowest bits."""

    def __init__(self, shingles: Iterable[tuple[Hashes, npt.NDArray[np.integer]]], texts: int, at_most: int) -> None:
        """`shingles` gives whole texts at a time: hashes, and the number of each one's text."""
        if texts > MAX_TEXTS:
            raise UserError(f"There are {texts:,} texts to compare with, and the limit is {MAX_TEXTS:,}.")
        self._low = np.uint64((1 << texts.bit_length()) - 1)
        self.sizes = np.zeros(texts, np.int64)  # distinct shingles of each text
        entries, filled = np.empty(at_most, np.uint64), 0
        for hashes, owners in shingles:
            some = distinct(self._truncated(hashes) | owners.astype(np.uint64))
            np.add.at(self.sizes, self._owners(some), 1)
            entries[filled : filled + len(some)] = some
            filled += len(some)
        self._entries = entries[:filled]
        self._entries.sort()

    @cached_property
    def bloom_filter(self) -> BloomFilter:
        """A quicker `find`, for many hashes of which few are here."""
        return BloomFilter(self._entries)

    def _truncated(self, hashes: Hashes) -> Hashes:
        return hashes & ~self._low

    def find(self, hashes: Hashes) -> tuple[Numbers, Numbers]:
        """For each hash, where its entries start, and how many there are."""
        wanted, last = self._truncated(hashes), len(self._entries) - 1
        starts = np.searchsorted(self._entries, wanted)
        if last < 0:
            return starts, starts
        # Most shingles are in one text or none, which needs no second search.
        one, more = (self._truncated(self._entries[np.minimum(starts + step, last)]) == wanted for step in (0, 1))
        counts = one.astype(np.intp)
        counts[more] = np.searchsorted(self._entries, wanted[more] | self._low, side="right") - starts[more]
        return starts, counts

    def shared(self, starts: Numbers, counts: Numbers) -> Numbers:
        """How many of the found shingles each text has."""
        return np.bincount(self._holders(starts, counts), minlength=len(self.sizes))

    def most_shared(self, hashes: Hashes, owners: npt.NDArray[np.integer], texts: int) -> Numbers:
        """Return a bound on how many of each owner's hashes any one text here has. Common ones count for all."""
        order = hashes.argsort()  # searching in order stays in the processor's cache
        (starts, counts), owners = self.find(hashes[order]), owners[order].astype(np.intp)
        rare = counts <= _RARE
        pairs = owners[rare].repeat(counts[rare]) * len(self.sizes) + self._holders(starts[rare], counts[rare])
        pairs, shared = np.unique(pairs, return_counts=True)
        most = np.zeros(texts, np.intp)
        np.maximum.at(most, pairs // len(self.sizes), shared)
        return most + np.bincount(owners[~rare], minlength=texts)

    def pairs(self, other: "ShingleIndex", least_share: float) -> Iterator[tuple[Numbers, Numbers, Numbers]]:
        """Yield texts of `other`, texts here, and how many shingles each such pair shares.

        A text of `other` is left out when all texts here together have under `least_share` of its shingles.
        """
        # The hashes of both are cut to the shorter length.
        low = max(self._low, other._low)
        starts = self._entries.searchsorted(other._entries & ~low)
        counts = self._entries.searchsorted(other._entries | low, side="right") - starts
        owners = other._owners(other._entries)
        known = np.bincount(owners[counts > 0], minlength=len(other.sizes))
        wanted = np.flatnonzero((counts > 0) & (known >= least_share * other.sizes - SLACK)[owners])
        wanted = wanted[np.argsort(owners[wanted], kind="stable")]
        block = np.bincount(owners[wanted], counts[wanted], len(other.sizes)).cumsum()[owners[wanted]] // _MOST_PAIRS
        for some in np.split(wanted, np.flatnonzero(np.diff(block)) + 1):
            pairs = owners[some].repeat(counts[some]) * len(self.sizes) + self._holders(starts[some], counts[some])
            pairs, shared = np.unique(pairs, return_counts=True)
            yield *np.divmod(pairs, max(len(self.sizes), 1)), shared

    def _holders(self, starts: Numbers, counts: Numbers) -> Numbers:
        return self._owners(self._entries[spans(starts, counts)])

    def _owners(self, entries: Hashes) -> npt.NDArray[np.int64]:
        return (entries & self._low).view(np.int64)
