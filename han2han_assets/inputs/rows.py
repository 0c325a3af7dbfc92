"""Reads the declared fields of JSON Lines, JSON, CSV or Parquet as a stream of frames."""

from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path

import polars as pl

from han2han_assets.errors import UserError
from han2han_assets.inputs import json_rows
from han2han_assets.inputs.json_rows import Fields
from han2han_assets.inputs.lines import Block, bad_line
from han2han_assets.inputs.records import BATCH_ROWS, field_names, first_record, format_of, open_parquet, read_records


def read_rows(path: Path, fields: Fields, optional: Collection[str] = ()) -> Iterator[pl.DataFrame]:
    """Frames with a text column for each field, and `line`: the row's line, or its number in JSON and Parquet.

    The file must have a row, and each field that is not `optional` must occur in it.
    """
    read = {"jsonl": json_rows.read_json_lines, "parquet": _read_parquet}.get(format_of(path), _read_as_json)
    unseen = list(fields)
    for rows in read(path, fields):
        unseen = [field for field in unseen if rows[field].null_count() == rows.height]
        yield rows
    if unseen:
        record = first_record(path)
        if miscased := [key for key in record if key.lower() in unseen and key.lower() not in record]:
            raise UserError(f"{path} has `{miscased[0]}` but no `{miscased[0].lower()}`. Rename the column.")
        if absent := [field for field in unseen if field not in optional and json_rows.lookup(record, field) is ...]:
            raise UserError(f"{path} has no `{absent[0]}` column. Its columns are: {field_names(record)}.")


def require(path: Path, rows: pl.DataFrame, condition: pl.Expr, problem: str) -> None:
    """Stop at the first row where `condition` is not true."""
    if (bad := rows.select(pl.col("line").filter(~condition.fill_null(False)))).height:
        raise bad_line(path, bad.item(0, 0), problem)


def _read_as_json(path: Path, fields: Fields) -> Iterator[pl.DataFrame]:
    """Through the JSON Lines parser, so that every format is typed by the same rules."""
    records = read_records(path)
    while batch := list(islice(records, BATCH_ROWS)):
        data = b"\n".join(json_rows.encode(record) for _, record in batch)
        rows = json_rows.parse_block(Block(path, batch[0][0], len(batch), data), fields)
        yield rows.with_columns(line=pl.Series([number for number, _ in batch]))


def _read_parquet(path: Path, fields: Fields) -> Iterator[pl.DataFrame]:
    with open_parquet(path) as file:
        shape = pl.DataFrame(file.schema_arrow.empty_table())
        present = [field for field in fields if _is_text(path, shape, field)]
        absent = {field: pl.lit(None, pl.String) for field in fields if field not in present}
        line = 1
        for batch in file.iter_batches(BATCH_ROWS, columns=list({field.split(".")[0] for field in present})):
            lines = pl.int_range(line, line + batch.num_rows, eager=True).to_frame("line")
            rows = pl.DataFrame(batch)
            texts = [_as_text(path, rows, field) for field in present]
            yield lines.with_columns(texts, **absent).select(*fields, "line")
            line += batch.num_rows


def _as_text(path: Path, rows: pl.DataFrame, field: str) -> pl.Series:
    try:
        return rows.select(json_rows.column(field).cast(pl.String)).to_series()
    except pl.exceptions.PolarsError:
        raise UserError(f"{path}: `{field}` is not UTF-8 text.") from None


def _is_text(path: Path, shape: pl.DataFrame, field: str) -> bool:
    """False if the field is absent."""
    try:
        dtype = shape.select(json_rows.column(field)).dtypes[0]
    except pl.exceptions.PolarsError:
        return False
    if dtype.is_nested():
        raise UserError(f"{path}: `{field}` is a list or an object, where text is expected.")
    return True
