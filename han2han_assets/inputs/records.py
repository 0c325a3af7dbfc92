"""Reads any table as Python objects, one record a row. `frames.py` gives the same rows as Polars frames."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import pyarrow as pa
import pyarrow.parquet as pq

from han2han_assets.errors import UserError
from han2han_assets.inputs.grids import read_csv, read_sheets
from han2han_assets.inputs.headers import ODD, RawRow, field_names, respelled
from han2han_assets.inputs.json_lines import lookup, values_in
from han2han_assets.inputs.json_stream import read_values
from han2han_assets.inputs.lines import COMPRESSED, bad_line, opened, read_blocks
from han2han_assets.inputs.pins import InputFile

RawRows = Iterator[tuple[int, RawRow]]  # each with the line on which it starts, or its number in JSON and Parquet
Format = Literal["parquet", "sheets", "csv", "json", "jsonl"]

BATCH_ROWS = 8192
_BLOCK_BYTES = 1 << 16
_FORMATS: dict[str, Format] = {".parquet": "parquet", ".csv": "csv", ".tsv": "csv"}
_FORMATS |= dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), "sheets")
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_JSON_START = re.compile(r'(\[\s*\{?|\{)\s*"')


def format_of(file: InputFile) -> Format:
    if known := _FORMATS.get(_suffix_of(file.path)):
        return known
    start = _start_of(file)
    if _suffix_of(file.path) not in _JSON_SUFFIXES and not _JSON_START.match(start):
        return "csv"
    # `.json` is the usual name of JSON Lines too.
    return "json" if re.match(r"\[|\{\s*\n", start) else "jsonl"


def has_rows(file: InputFile) -> bool:
    """Return whether a file is a table rather than plain text."""
    return _suffix_of(file.path) in (*_FORMATS, *_JSON_SUFFIXES) or bool(_JSON_START.match(_start_of(file)))


def read_records(
    file: InputFile, wanted: Collection[str] = (), *, may_be_empty: bool = False, odd_too: bool = False
) -> RawRows:
    """Yield the rows, with the `wanted` columns spelt as they are asked for. Without any, a header is a row too.

    A row without fields is an error, unless the caller takes `ODD` records too.
    """
    found = False
    for line, record in as_written(file, wanted):
        if ODD in record and not odd_too:
            raise bad_line(file.path, line, record[ODD])
        found = True
        yield line, respelled(record, wanted)
    if not (found or may_be_empty):
        raise UserError(f"{file.path} has no rows.")


def as_written(file: InputFile, wanted: Collection[str]) -> RawRows:
    match format_of(file):
        case "csv":
            return read_csv(file, wanted)
        case "sheets":
            return read_sheets(file, wanted)
        case "parquet":
            return _parquet(file.path)
        case kind:
            records = _objects(enumerate(read_values(file), 1)) if kind == "json" else _objects(_json_lines(file))
            return _objects(enumerate(_unwrapped(file, records), 1)) if file.rows else records


@contextmanager
def open_parquet(path: Path) -> Iterator[pq.ParquetFile]:
    try:
        with pq.ParquetFile(path, pre_buffer=False, buffer_size=1 << 20) as file:
            yield file
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"{path} is cut off or not Parquet: {error}") from None


def _suffix_of(path: Path) -> str:
    return (path.with_suffix("") if path.suffix.lower() in COMPRESSED else path).suffix.lower()


def _start_of(file: InputFile) -> str:
    with opened(file, as_text=bool(file.charset)) as stream:
        start = stream.read(_BLOCK_BYTES)
    return str(start if file.charset else start.decode(errors="replace")).lstrip("\ufeff \t\r\n")


def _parquet(path: Path) -> RawRows:
    with open_parquet(path) as file:
        yield from enumerate((record for batch in file.iter_batches(1024) for record in batch.to_pylist()), 1)


def _json_lines(file: InputFile) -> Iterator[tuple[int, object]]:
    for block in read_blocks(file, _BLOCK_BYTES):
        yield from values_in(block)


def _objects(values: Iterator[tuple[int, object]]) -> RawRows:
    return ((line, value if isinstance(value, dict) else {ODD: "not a JSON object."}) for line, value in values)


def _unwrapped(file: InputFile, records: RawRows) -> Iterator[object]:
    for _, record in records:
        if not isinstance(rows := lookup(respelled(record, [file.rows or ""]), file.rows or ""), list):
            problem = f"has no list `{file.rows}`. Its keys are: {field_names(file, record)}"
            raise UserError(f"{file.path} {problem}. Correct `rows`, or remove it.")
        yield from rows
