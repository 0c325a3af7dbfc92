"""The reader that fills the `transcription` column: the built-in one, or any function by import path."""

import threading
from collections.abc import Callable, Mapping
from functools import cache, partial
from pathlib import Path

import polars as pl

from han2han_assets.errors import UserError
from han2han_assets.korean.reading import HANJA, transcribe_column
from han2han_assets.pipeline.user_code import failure_of, import_function
from han2han_assets.progress import tracked

BUILT_IN = "built-in"

_ONE_AT_A_TIME = threading.Lock()  # a user's function need not be thread-safe


def column_reader(reader: str, overrides: Mapping[str, str]) -> Callable[[pl.Series], pl.Series]:
    if reader == BUILT_IN:
        return partial(transcribe_column, overrides=overrides)
    return partial(_read_with, reader, cache(partial(import_function, "pool.reader", reader)))


def unread(transcription: pl.Expr) -> pl.Expr:
    """The number of Hanja that the reader left as they were."""
    return transcription.str.count_matches(HANJA)


def _read_with(reader: str, load: Callable[[], Callable[[str], object]], texts: pl.Series) -> pl.Series:
    with _ONE_AT_A_TIME:
        function, readings = load(), []
        for text in tracked(f"a batch of sentences through {Path(reader).name}", texts.to_list(), len(texts)):
            try:
                readings.append(function(text))
            except Exception as error:
                raise failure_of("pool.reader", reader, error) from None
    if wrong := [type(reading).__name__ for reading in readings if not isinstance(reading, str)]:
        raise UserError(f"pool.reader: {Path(reader).name} returned {wrong[0]}, not a string.")
    return pl.Series(readings, dtype=pl.String)
