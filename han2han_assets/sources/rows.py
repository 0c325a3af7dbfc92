"""Reads the declared fields of JSON Lines, JSON, CSV or Parquet as a stream of frames."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from han2han_assets.errors import UserError
from han2han_assets.sources import json_rows
from han2han_assets.sources.json_rows import Fields
from han2han_assets.sources.lines import MAX_LINE_BYTES, Block, bad_line, read_blocks, read_text

_BATCH_ROWS = 8192


def read_rows(path: Path, fields: Fields, optional: Collection[str] = ()) -> Iterator[pl.DataFrame]:
    """Frames with a column for each field, and `line`: the row's line, or its number in JSON arrays and Parquet.

    The file must have a row, and each field that is not `optional` must occur in it.
    """
    read, _ = _format_of(path)
    unseen = [field for field in fields if field not in optional]
    count = 0
    for rows in read(path, fields):
        unseen = [field for field in unseen if rows[field].null_count() == rows.height]
        count += rows.height
        yield rows
    if not count:
        raise UserError(f"{path} has no rows.")
    for field in unseen:
        if json_rows.lookup(row := first_row(path), field) is ...:
            raise UserError(f"{path} has no `{field}` column. Its columns are: {', '.join(_field_names(row))}.")


def first_row(path: Path) -> dict[str, object]:
    return _format_of(path)[1](path)


def require(path: Path, rows: pl.DataFrame, condition: pl.Expr, problem: str) -> None:
    """Stop at the first row where `condition` is not true."""
    if (bad := rows.select(pl.col("line").filter(~condition.fill_null(False)))).height:
        raise bad_line(path, bad.item(0, 0), problem)


Row = dict[str, object]
Format = tuple[Callable[[Path, Fields], Iterator[pl.DataFrame]], Callable[[Path], Row]]


def _format_of(path: Path) -> Format:
    if ".parquet" in (suffixes := [suffix.lower() for suffix in path.suffixes[-2:]]):
        return _read_parquet, _first_parquet_row
    if ".csv" in suffixes or ".tsv" in suffixes:
        return _through_json(_csv_rows)
    # `.json` is the usual name of both JSON Lines and one JSON array.
    if next((data[:1] for block in read_blocks(path) if (data := block.data.lstrip())), b"") == b"[":
        return _through_json(_array_rows)
    return json_rows.read_json_lines, _first_json_line


def _first_json_line(path: Path) -> Row:
    number, line = next(pair for block in read_blocks(path) for pair in block.filled_lines())
    return dict(json_rows.decode(path, number, line.decode()))


def _through_json(rows_of: Callable[[Path], Iterator[tuple[int, Row]]]) -> Format:
    """Sends Python rows through the JSON Lines parser, so that every format is typed by the same rules."""

    def parse(path: Path, batch: Sequence[tuple[int, Row]], fields: Fields) -> pl.DataFrame:
        data = b"\n".join(json_rows.encode(row) for _, row in batch)
        rows = json_rows.parse_block(Block(path, batch[0][0], len(batch), data), fields)
        return rows.with_columns(line=pl.Series([number for number, _ in batch]))

    def read(path: Path, fields: Fields) -> Iterator[pl.DataFrame]:
        rows = rows_of(path)
        while batch := [row for _, row in zip(range(_BATCH_ROWS), rows, strict=False)]:
            yield parse(path, batch, fields)

    return read, lambda path: next(rows_of(path))[1]


def _array_rows(path: Path) -> Iterator[tuple[int, Row]]:
    return enumerate(json_rows.decode(path, 1, read_text(path)), 1)


def _csv_rows(path: Path) -> Iterator[tuple[int, Row]]:
    csv.field_size_limit(MAX_LINE_BYTES)
    lines = (line for block in read_blocks(path) for line in io.StringIO(block.text(), newline=None))
    reader = csv.reader(lines, delimiter="\t" if ".tsv" in path.name.lower() else ",", strict=True)
    filled = (cells for cells in reader if any(map(str.strip, cells)))
    try:
        header = [name.strip() for name in next(filled, [])]
        if repeated := [name for name in header if name and header.count(name) > 1]:
            raise bad_line(path, reader.line_num, f"the header names `{_quotable(repeated[0])}` twice.")
        for cells in filled:
            if len(cells) != len(header):
                problem = f"{len(cells)} cells under a header of {len(header)}. Separate cells by commas"
                raise bad_line(path, reader.line_num, f"{problem} (tabs in .tsv), and quote those that hold one.")
            yield reader.line_num, _nested(zip(header, cells, strict=True))
    except csv.Error as error:
        raise bad_line(path, reader.line_num, f"not valid CSV ({error}). Is the file cut off?") from None


def _nested(cells: Iterable[tuple[str, str]]) -> Row:
    """A header such as `content.body` stands for a field inside an object."""
    row: dict[str, Any] = {}
    for name, cell in cells:
        outer, _, inner = name.partition(".")
        if inner and isinstance(row.setdefault(outer, {}), dict):
            row[outer][inner] = cell or None
        else:
            row[name] = cell or None
    return row


def _read_parquet(path: Path, fields: Fields) -> Iterator[pl.DataFrame]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(path, pre_buffer=False, buffer_size=1 << 20)
        keys, line = _first_parquet_row(path), 1
        present = [field for field in fields if json_rows.lookup(keys, field) is not ...]
        for batch in file.iter_batches(_BATCH_ROWS, columns=list({field.split(".")[0] for field in present})):
            rows = pl.DataFrame(batch).select(map(json_rows.column, present))
            empty = pl.Series([None]).new_from_index(0, batch.num_rows)
            typed = [_cast(path, rows[name] if name in present else empty.alias(name), fields[name]) for name in fields]
            yield pl.DataFrame(typed).with_row_index("line", line).cast({"line": pl.Int64})
            line += batch.num_rows
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"{path} is cut off or not Parquet: {error}") from None


def _cast(path: Path, values: pl.Series, dtype: pl.DataType | type[pl.DataType]) -> pl.Series:
    problem = UserError(f"{path}: `{values.name}` has the form {values.dtype}, where {dtype} is expected.")
    if values.dtype != pl.Null and values.dtype.is_nested() != dtype.is_nested():
        raise problem
    try:
        # Only a lax cast picks a struct's fields by name.
        return values.cast(dtype, strict=not dtype.is_nested())
    except pl.exceptions.PolarsError:
        raise problem from None


def _first_parquet_row(path: Path) -> Row:
    """A row that has every column, as only its keys are used."""
    import pyarrow.parquet as pq

    def keys(schema: Mapping[str, object]) -> Row:
        return {
            name: keys(type_.to_schema()) if isinstance(type_, pl.Struct) else None for name, type_ in schema.items()
        }

    return keys(pl.Schema(pq.read_schema(path)))


def _field_names(row: Row) -> Iterator[str]:
    for name, value in list(row.items())[:30]:
        inner = list(value)[:3] if isinstance(value, dict) else []
        yield from [f"{_quotable(name)}.{_quotable(key)}" for key in inner] or [_quotable(name)]


def _quotable(name: str) -> str:
    """In a file without a header, the "names" are the first row's text, which may be private."""
    return name if len(name) <= 4 or re.fullmatch(r"[A-Za-z0-9_;-]{1,40}", name) else "…"
