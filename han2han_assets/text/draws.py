"""Seeded order that no library version can change."""

import hashlib

import numpy as np
import polars as pl


def draw_keys(ids: pl.Series, seed: int) -> pl.Series:
    """The first 8 bytes of SHA-256 of `seed:id`, as a big-endian number. Sorting by it is the shuffle."""
    messages = (f"{seed}:" + ids).cast(pl.Binary).to_list()
    digests = b"".join([hashlib.sha256(message).digest() for message in messages])
    return pl.Series("draw_key", np.frombuffer(digests, ">u8")[::4].astype(np.uint64))
