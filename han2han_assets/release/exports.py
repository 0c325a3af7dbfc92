"""Writes an `Export` as a released file, and reads it back."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from han2han_assets.inputs.lines import read_blocks
from han2han_assets.inputs.pins import InputFile
from han2han_assets.inputs.records import open_parquet
from han2han_assets.pipeline.build import Build
from han2han_assets.pipeline.dataset import Export
from han2han_assets.pipeline.findings import Problem
from han2han_assets.pipeline.steps import columns_of, evaluate
from han2han_assets.progress import tracked
from han2han_assets.storage.table import ROW
from han2han_assets.workers import one_ahead

_TAKEN_ROWS, _ROW_GROUP = 1 << 14, 1 << 12


def row_numbers(build: Build, export: Export) -> pl.Series:
    """Return which of its stage's rows a file holds."""
    table = build.table(export.stage.name)
    numbers = pl.int_range(len(table), eager=True)
    return (
        numbers
        if export.where is None
        else numbers.filter(evaluate(table.read(*columns_of(export.where)), export.where))
    )


def frames_of(build: Build, export: Export, doing: str) -> Iterator[pl.DataFrame]:
    """Yield a file's rows, and report them as the progress of what the caller is `doing`."""
    table, numbers = build.table(export.stage.name), row_numbers(build, export)
    pieces = (numbers.slice(start, _TAKEN_ROWS) for start in range(0, len(numbers) or 1, _TAKEN_ROWS))
    for some in tracked(doing, pieces, len(numbers), len):
        rows = table.take(some, table.columns)
        yield from rows.iter_slices(_ROW_GROUP) if rows.height else [rows]


def write_frames(path: Path, frames: Iterator[pl.DataFrame], *, as_json: bool) -> int:
    """Write JSON Lines or Parquet, and return the number of rows."""
    count = 0
    with path.open("wb") as file:
        if as_json:
            for rows in frames:
                count += rows.height
                rows.write_ndjson(file)
            return count
        writer = None  # PyArrow's, whose bytes do not depend on the thread count
        for table in one_ahead(map(_plain_table, frames)):
            count += table.num_rows
            writer = writer or pq.ParquetWriter(file, table.schema, compression="zstd")
            writer.write_table(table)
        if writer:
            writer.close()
    return count


def differences(path: Path, frames: Iterator[pl.DataFrame]) -> Problem:
    """Return the rows of the file that are not those of the frames."""
    stored: Iterator[pl.DataFrame] | None = None
    waiting, start = None, 0
    for expected in frames:
        stored = stored or read_back(path, expected.schema)
        while (waiting is None or waiting.height < expected.height) and (more := next(stored, None)) is not None:
            waiting = more if waiting is None else pl.concat([waiting, more])
        waiting = expected.clear() if waiting is None else waiting
        found, waiting = waiting.head(expected.height), waiting.slice(expected.height)
        if found.schema != expected.schema:
            return f"{path.name} has the columns {dict(found.schema)}, not {dict(expected.schema)}."
        if found.height < expected.height:
            return f"{path.name} has lost rows: it ends after {start + found.height:,}."
        if not found.equals(expected):
            changed = pl.any_horizontal(found[name].ne_missing(expected[name]) for name in found.columns)
            return found.with_row_index(ROW, start).filter(changed).rename({ROW: f"row of {path.name}"})
        start += expected.height
    if (waiting is not None and waiting.height) or any(rows.height for rows in stored or ()):
        return f"{path.name} has more rows than the {start:,} that were built."
    return None


def read_back(path: Path, types: pl.Schema | None = None) -> Iterator[pl.DataFrame]:
    """Yield a released file a batch at a time. JSON keeps no types, so its columns may be given theirs."""
    if path.suffix == ".jsonl":
        for block in read_blocks(InputFile(path=path)):
            yield pl.read_ndjson(block.data, infer_schema_length=None, schema_overrides=types)
    else:
        with open_parquet(path) as file:
            yield from map(pl.DataFrame, file.iter_batches(_ROW_GROUP))


def _plain_table(rows: pl.DataFrame) -> pa.Table:
    table = rows.rechunk().to_arrow(compat_level=pl.CompatLevel.oldest())
    return table.cast(pa.schema(_plain_field(column) for column in table.schema))


def _plain_field(column: pa.Field) -> pa.Field:
    """With `string` and `list` for Polars' large types, as the Hub's tools expect."""
    type_ = column.type
    if pa.types.is_large_string(type_):
        type_ = pa.string()
    elif pa.types.is_large_list(type_):
        type_ = pa.list_(_plain_field(type_.value_field))
    elif pa.types.is_struct(type_):
        type_ = pa.struct(_plain_field(inner) for inner in type_)
    return pa.field(column.name, type_)
