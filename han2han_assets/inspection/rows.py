"""Chooses some of an asset's rows, and writes them to a file."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from han2han_assets.errors import UserError
from han2han_assets.inspection.builds import RowSet
from han2han_assets.pipeline.own_rules import sql_condition
from han2han_assets.pipeline.steps import columns_of, evaluate, is_row_wise
from han2han_assets.release.exports import write_frames
from han2han_assets.storage.files import atomic
from han2han_assets.storage.table import Numbers
from han2han_assets.text.draws import draw_order

SUFFIXES = (".csv", ".jsonl", ".parquet")

# What a spreadsheet would run as a formula, or turn into a number, a date or a truth value.
_NOT_TAKEN_AS_TEXT = r"^\s*[=+\-@＝＋－＠]|^['\t\r\n]|^[\d\s.,:/%$₩()eE+-]+$|^(?i:true|false)$"


def choose(rows: RowSet, where: str | None, sample: int | None, seed: int) -> Numbers:
    """Return the numbers of the rows where an SQL condition holds, or of a random sample of those, in order."""
    numbers = np.arange(rows.height)
    if where:
        condition = sql_condition("--where", where, rows.schema)
        columns = columns_of(condition) or rows.columns[:1]
        frames = rows.batches(numbers, columns) if is_row_wise(condition, rows.schema) else [rows.read(columns)]
        try:
            numbers = numbers[pl.concat(evaluate(frame, condition) for frame in frames).fill_null(False).to_numpy()]
        except pl.exceptions.PolarsError as error:
            raise UserError(f"--where cannot be computed for some rows: {type(error).__name__}.") from None
    return numbers if sample is None else np.sort(numbers[draw_order(pl.Series(numbers), seed).head(sample)])


def write_rows(path: Path, frames: Iterator[pl.DataFrame]) -> None:
    with atomic(path) as temporary:
        if path.suffix.lower() != ".csv":
            write_frames(temporary, frames, as_json=path.suffix.lower() == ".jsonl")
            return
        with temporary.open("wb") as file:
            for index, rows in enumerate(frames):
                # Excel needs the byte-order mark to read UTF-8.
                _for_spreadsheets(rows).write_csv(file, include_header=not index, include_bom=not index)


def _for_spreadsheets(rows: pl.DataFrame) -> pl.DataFrame:
    """Return the rows with dialogues as JSON, and an apostrophe before each text that would not stay one."""
    rows = rows.with_columns(
        pl.Series(
            column.name,
            [None if cell is None else json.dumps(cell, ensure_ascii=False) for cell in column.to_list()],
            pl.String,
        )
        for column in rows
        if column.dtype.is_nested()
    )
    text = pl.col(pl.String)
    return rows.with_columns(
        pl.when(text.str.contains(_NOT_TAKEN_AS_TEXT)).then("'" + text).otherwise(text).name.keep()
    )
