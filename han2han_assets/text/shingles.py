"""Character shingles, hashed."""

from collections.abc import Iterator
from itertools import groupby, pairwise

import numpy as np
import numpy.typing as npt
import polars as pl

Hashes = npt.NDArray[np.uint64]

SLACK = 1e-6  # of a shingle: rounding must never exclude a pair that is exactly at a threshold

_MULTIPLIER = 0x9E3779B97F4A7C15
_PIECE = 1 << 18  # characters: smaller pieces fit the cache better, but threads then queue for the interpreter
_TEXT_WEIGHT = 256  # what a text costs however short it is, in characters


def code_points(texts: pl.Series) -> npt.NDArray[np.uint32]:
    """Of all the texts, end to end."""
    return np.frombuffer(texts.str.join("").item().encode("utf-32-le"), np.uint32)


def window_hashes(codes: npt.NDArray[np.uint32], size: int) -> Hashes:
    """A 64-bit hash of each run of `size` code points: their sum, each times a large number. Its top bits are best."""
    hashes = np.multiply(codes, np.uint64(_MULTIPLIER), dtype=np.uint64)
    width = 1
    while width < size:  # join overlapping or adjacent windows, doubling their width
        step = min(width, size - width)
        wider = hashes[:-step] * np.uint64(pow(_MULTIPLIER, width, 1 << 64))
        hashes = np.add(wider, hashes[step:], out=wider)
        width += step
    return hashes


def shingle_hashes(texts: pl.Series, size: int) -> tuple[Hashes, npt.NDArray[np.int32]]:
    """Those that lie within one text, and the index of that text. A shorter text has none."""
    hashes = window_hashes(code_points(texts), size)
    owners = np.repeat(np.arange(len(texts), dtype=np.int32), texts.str.len_chars().to_numpy())
    starts = owners[: len(hashes)]
    inside = starts == owners[size - 1 :]
    return hashes[inside], starts[inside]


def distinct(hashes: Hashes) -> Hashes:
    """Sorted, without repeats."""
    ordered = np.sort(hashes)
    return np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])


def spans(starts: npt.NDArray[np.intp], counts: npt.NDArray[np.integer]) -> npt.NDArray[np.intp]:
    """`counts` consecutive numbers from each of `starts`, end to end."""
    places: npt.NDArray[np.intp] = (starts - counts.cumsum() + counts).repeat(counts)
    return places + np.arange(len(places))


def shingle_pieces(keys: pl.Series, size: int) -> Iterator[tuple[int, Hashes, npt.NDArray[np.int32]]]:
    """`shingle_hashes` of comparison keys, a piece at a time, after the index that its owners count from.

    A key shorter than a shingle is one shingle. A long key comes alone, in several pieces.
    """
    keys = keys.str.pad_end(size, " ")  # no key has a space of its own
    lengths = keys.str.len_chars().to_numpy().astype(np.int64)
    long = np.flatnonzero(lengths > _PIECE)
    full = np.flatnonzero(np.diff(np.cumsum(lengths + _TEXT_WEIGHT) // _PIECE)) + 1
    for start, stop in pairwise(sorted({0, *full.tolist(), *long.tolist(), *(long + 1).tolist(), len(keys)})):
        if lengths[start] <= _PIECE:
            yield start, *shingle_hashes(keys[start:stop], size)
            continue
        key = keys[start]
        for at in range(0, len(key) - size + 1, _PIECE):
            yield start, *shingle_hashes(pl.Series([key[at : at + _PIECE + size - 1]]), size)


def shingle_sets(keys: pl.Series, size: int) -> Iterator[Hashes]:
    """Each comparison key's distinct shingles, sorted."""
    for _, pieces in groupby(shingle_pieces(keys, size), key=lambda piece: piece[0]):
        parts = [np.split(hashes, np.flatnonzero(np.diff(owners)) + 1) for _, hashes, owners in pieces]
        if len(parts) > 1:
            parts = [[np.concatenate([part for (part,) in parts])]]
        yield from map(distinct, parts[0])
