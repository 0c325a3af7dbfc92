"""Reads the declared fields of any table as a stream of Polars frames."""

from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl

from han2han_assets.errors import UserError
from han2han_assets.inputs import json_lines
from han2han_assets.inputs.headers import ODD, MissingColumnError, respelled
from han2han_assets.inputs.json_lines import Fields, column_of, lookup
from han2han_assets.inputs.lines import Block, bad_line, read_blocks
from han2han_assets.inputs.pins import InputFile, Pins
from han2han_assets.inputs.records import BATCH_ROWS, as_written, format_of, open_parquet, read_records

_BATCH_CHARACTERS = 4 << 20


def read_rows(file: InputFile, fields: Fields, optional: Collection[str] = ()) -> Iterator[pl.DataFrame]:
    """Yield frames with a text column for each field, and `line`: where the row starts, or its number.

    The file must have a row, and each field that is not `optional` must occur in it. A field that is
    itself named `line` comes as `line_`.
    """
    fields = list(dict.fromkeys(fields))
    kind, (line, first) = format_of(file), next(as_written(file, fields), (0, None))
    if first is None:
        raise UserError(f"{file.path} has no rows.")
    if ODD in first:
        raise bad_line(file.path, line, first[ODD])
    record = respelled(first, fields)
    for field in (field for field in fields if field not in optional and lookup(record, field) is ...):
        # Only in JSON may a later row have more keys.
        if "json" not in kind or all(lookup(each, field) is ... for _, each in read_records(file, fields)):
            raise MissingColumnError(file, line, record, field)
    if kind not in ("jsonl", "parquet") or file.rows or record != first:
        return _read_records(file, fields)
    return json_lines.read_json_lines(file, fields) if kind == "jsonl" else _read_parquet(file.path, fields)


def read_rows_together(files: Pins, fields: Fields) -> pl.DataFrame | None:
    """Return what `read_rows` gives of small files, with each row's `file`, if all are plain JSON Lines."""
    blocks = []
    for file in files:
        own = list(islice(read_blocks(file, file.checksum.size + 1), 2)) if file.path.suffix == ".jsonl" else []
        if len(own) != 1 or file.rows or not own[0].data.startswith(b'{"'):
            return None
        first = json_lines.decode(file.path, 1, own[0].text().partition("\n")[0])
        if any(lookup(first, field) is ... for field in fields):
            return None
        blocks += own
    counts = np.array([len(block.initials) for block in blocks])
    data = b"\n".join(block.data.removesuffix(b"\n") for block in blocks)
    initials = np.concatenate([block.initials for block in blocks])
    rows = json_lines.parse_block(Block(files[0].path, 0, initials, data), fields)
    owners = np.repeat(np.arange(len(files)), counts)[rows["line"]]
    names = pl.Series([file.name for file in files]).gather(owners)
    return rows.with_columns(pl.col("line") + pl.Series(1 + counts - counts.cumsum()).gather(owners), file=names)


def require(path: Path, rows: pl.DataFrame, condition: pl.Expr, problem: str) -> None:
    """Stop at the first row where `condition` is not true."""
    if (bad := rows.select(pl.col("line").filter(~condition.fill_null(False)))).height:
        raise bad_line(path, bad.item(0, 0), problem)


def _read_records(file: InputFile, fields: Fields) -> Iterator[pl.DataFrame]:
    batch, size = [], 0
    for line, row in read_records(file, fields):
        batch.append(cells := json_lines.cells_of(file.path, line, row, fields))
        size += sum(len(cell) for cell in cells if isinstance(cell, str))
        if len(batch) == BATCH_ROWS or size > _BATCH_CHARACTERS:
            yield json_lines.frame_of(batch, fields)
            batch, size = [], 0
    if batch:
        yield json_lines.frame_of(batch, fields)


def _read_parquet(path: Path, fields: Fields) -> Iterator[pl.DataFrame]:
    with open_parquet(path) as file:
        shape = pl.DataFrame(file.schema_arrow.empty_table())
        present = [field for field in fields if _is_text(path, shape, field)]
        absent = {column_of(field): pl.lit(None, pl.String) for field in fields if field not in present}
        line = 1
        for batch in file.iter_batches(BATCH_ROWS, columns=list({field.split(".")[0] for field in present})):
            lines = pl.int_range(line, line + batch.num_rows, eager=True).to_frame("line")
            rows = pl.DataFrame(batch)
            texts = [_as_text(path, rows, field) for field in present]
            yield lines.with_columns(texts, **absent).select(*map(column_of, fields), "line")
            line += batch.num_rows


def _as_text(path: Path, rows: pl.DataFrame, field: str) -> pl.Series:
    try:
        values = rows.select(_column(field)).to_series()
        return (values.fill_nan(None) if values.dtype.is_float() else values).cast(pl.String).alias(column_of(field))
    except pl.exceptions.PolarsError:
        raise UserError(f"{path}: `{field}` is not UTF-8 text.") from None


def _is_text(path: Path, shape: pl.DataFrame, field: str) -> bool:
    """False if the field is absent."""
    try:
        dtype = shape.select(_column(field)).dtypes[0]
    except pl.exceptions.PolarsError:
        return False
    if dtype.is_nested():
        raise UserError(f"{path}: `{field}` is a list or an object, where text is expected.")
    return True


def _column(field: str) -> pl.Expr:
    first, *inner = field.split(".")
    value = pl.col(first)
    for key in inner:
        value = value.struct.field(key)
    return value.alias(field)
