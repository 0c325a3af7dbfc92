"""Character shingles, hashed."""

import numpy as np
import numpy.typing as npt
import polars as pl

Hashes = npt.NDArray[np.uint64]

_MULTIPLIER = 0x9E3779B97F4A7C15


def code_points(texts: pl.Series) -> npt.NDArray[np.uint32]:
    """Of all the texts, end to end."""
    return np.frombuffer(texts.str.join("").item().encode("utf-32-le"), np.uint32)


def shingle_hashes(texts: pl.Series, size: int) -> tuple[Hashes, npt.NDArray[np.int32]]:
    """A 64-bit hash of each run of `size` characters, and the index of its text. A shorter text has none."""
    hashes = code_points(texts).astype(np.uint64)
    width = 1
    while width < size:  # join overlapping or adjacent windows, doubling their width
        step = min(width, size - width)
        hashes *= np.uint64(_MULTIPLIER)
        hashes = (hashes[:-step] ^ (hashes[:-step] >> np.uint64(29))) * np.uint64(2 * width + 1) + hashes[step:]
        width += step
    hashes *= np.uint64(_MULTIPLIER)
    owners = np.repeat(np.arange(len(texts), dtype=np.int32), texts.str.len_chars().to_numpy())
    starts = owners[: len(hashes)]
    inside = starts == owners[size - 1 :]
    return hashes[inside], starts[inside]


def distinct(hashes: Hashes) -> Hashes:
    """Sorted, without repeats."""
    ordered = np.sort(hashes)
    return np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])
