"""What a dataset asks to have released, and the writing and reading back of those files."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from han2han_assets.inputs.lines import read_blocks
from han2han_assets.inputs.records import BATCH_ROWS, open_parquet
from han2han_assets.pipeline.steps import ROW
from han2han_assets.storage.table import Table

_ROW_GROUP = 1 << 14


@dataclass(frozen=True)
class Export:
    """A table, or those of its rows `where` a condition holds, as a Parquet or JSON Lines file."""

    table: Table
    description: str
    config: str
    split: str
    columns: tuple[str, ...] = ()
    where: pl.Expr | None = None

    def frames(self) -> Iterator[pl.DataFrame]:
        numbers = pl.int_range(len(self.table), eager=True)
        if self.where is not None:
            numbers = numbers.filter(self.table.read(*self.where.meta.root_names()).select(self.where).to_series())
        for start in range(0, len(numbers) or 1, _ROW_GROUP):
            yield self.table.take(numbers.slice(start, _ROW_GROUP), self.columns or self.table.stage.columns)

    def write(self, path: Path) -> int:
        count = 0
        with path.open("wb") as file:
            writer = None
            for rows in self.frames():
                count += rows.height
                if path.suffix == ".jsonl":
                    rows.write_ndjson(file)
                    continue
                # PyArrow's bytes do not depend on the thread count.
                table = rows.rechunk().to_arrow(compat_level=pl.CompatLevel.oldest())
                table = table.cast(pa.schema(_plain_field(column) for column in table.schema))
                writer = writer or pq.ParquetWriter(file, table.schema, compression="zstd")
                writer.write_table(table)
            if writer:
                writer.close()
        return count

    def differences(self, path: Path) -> pl.DataFrame | str | None:
        """The rows of the file that are not the table's."""
        stored = read_back(path)
        waiting, start = None, 0
        for expected in self.frames():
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
        if (waiting is not None and waiting.height) or any(rows.height for rows in stored):
            return f"{path.name} has more rows than the {start:,} that were built."
        return None


@dataclass(frozen=True)
class Document:
    """A small text file."""

    text: Callable[[], str]
    description: str


@dataclass(frozen=True)
class Description:
    card: str  # the dataset's part of the card, in Markdown
    facts: Mapping[str, Any]  # for the stats file
    languages: Sequence[str] = ("ko",)


@dataclass(frozen=True)
class Release:
    files: Mapping[str, Export | Document]  # by path within the release folder
    describe: Callable[[], Description]


def read_back(path: Path) -> Iterator[pl.DataFrame]:
    """A released file, a batch at a time."""
    if path.suffix == ".jsonl":
        yield from (pl.read_ndjson(block.data, infer_schema_length=None) for block in read_blocks(path))
    else:
        with open_parquet(path) as file:
            yield from map(pl.DataFrame, file.iter_batches(BATCH_ROWS))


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
