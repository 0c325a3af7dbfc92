"""Picks rows in ways that no library version can change: in a seeded order, or evenly spread."""

import hashlib

import numpy as np
import numpy.typing as npt
import polars as pl

_BATCH = 1 << 16


def draw_keys(ids: pl.Series, seed: int) -> pl.Series:
    """The first 8 bytes of SHA-256 of `seed:id`, as a big-endian number. Sorting by it is the shuffle."""
    keys = [np.empty(0, np.uint64)]
    for start in range(0, len(ids), _BATCH):
        messages = (f"{seed}:" + ids.slice(start, _BATCH).cast(pl.String)).cast(pl.Binary).to_list()
        digests = b"".join([hashlib.sha256(message).digest() for message in messages])
        keys.append(np.frombuffer(digests, ">u8")[::4].astype(np.uint64))
    return pl.Series("draw_key", np.concatenate(keys))


def spread(total: int, at_most: int) -> npt.NDArray[np.int64]:
    """Evenly spaced numbers below `total`; all of them, if they are few enough."""
    count = min(total, at_most)
    return np.arange(count, dtype=np.int64) * total // max(count, 1)


def draw_order(ids: pl.Series, seed: int) -> pl.Series:
    """The positions of the ids, in the seed's order."""
    return pl.Series(np.argsort(draw_keys(ids, seed).to_numpy(), kind="stable"))
