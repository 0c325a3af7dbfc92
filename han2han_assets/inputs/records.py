"""Reads JSON Lines, JSON, CSV or Parquet as Python objects, for layouts too irregular to declare as columns."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import pyarrow as pa
import pyarrow.parquet as pq

from han2han_assets.errors import UserError
from han2han_assets.inputs.json_rows import decode, decode_object
from han2han_assets.inputs.lines import COMPRESSED, MAX_LINE_BYTES, bad_line, read_blocks, read_text

RawRow = dict[str, Any]
RawRows = Iterator[tuple[int, RawRow]]  # each with its line, or its number in JSON and Parquet

BATCH_ROWS = 8192
_TABLE_SUFFIXES = (".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".parquet")
_JSON_START = re.compile(rb'(\[\s*\{?|\{)\s*"')


def format_of(path: Path) -> Literal["parquet", "csv", "json", "jsonl"]:
    if (suffix := _suffix_of(path)) == ".parquet":
        return "parquet"
    if suffix in (".csv", ".tsv"):
        return "csv"
    # `.json` is the usual name of JSON Lines too.
    return "json" if re.match(rb"\[|\{\s*\n", _start_of(path)) else "jsonl"


def has_rows(path: Path) -> bool:
    """Whether a file is a table rather than plain text."""
    return _suffix_of(path) in _TABLE_SUFFIXES or bool(_JSON_START.match(_start_of(path)))


def read_records(path: Path, *, may_be_empty: bool = False) -> RawRows:
    """Yield each row with its line."""
    read = {"parquet": _parquet, "csv": _csv, "json": _json, "jsonl": _json_lines}[format_of(path)]
    found = False
    for record in read(path):
        found = True
        yield record
    if not (found or may_be_empty):
        raise UserError(f"{path} has no rows.")


def first_record(path: Path) -> RawRow:
    return next(read_records(path))[1]


def field_names(record: RawRow) -> str:
    """For messages."""
    names = []
    for name, value in list(record.items())[:30]:
        inner = list(value)[:3] if isinstance(value, dict) else []
        names += [f"{quotable(name)}.{quotable(key)}" for key in inner] or [quotable(name)]
    return ", ".join(names)


def quotable(name: str) -> str:
    """In a file without a header, the "names" are the first row's text, which may be private."""
    return name if len(name) <= 4 or re.fullmatch(r"[A-Za-z_][A-Za-z_;-]{0,39}[0-9]?", name) else "…"


@contextmanager
def open_parquet(path: Path) -> Iterator[pq.ParquetFile]:
    try:
        with pq.ParquetFile(path, pre_buffer=False, buffer_size=1 << 20) as file:
            yield file
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"{path} is cut off or not Parquet: {error}") from None


def _suffix_of(path: Path) -> str:
    return (path.with_suffix("") if path.suffix.lower() in COMPRESSED else path).suffix.lower()


def _start_of(path: Path) -> bytes:
    return next((data[:200] for block in read_blocks(path) if (data := block.data.lstrip())), b"")


def _parquet(path: Path) -> RawRows:
    with open_parquet(path) as file:
        yield from enumerate((record for batch in file.iter_batches(BATCH_ROWS) for record in batch.to_pylist()), 1)


def _json_lines(path: Path) -> RawRows:
    for block in read_blocks(path):
        for number, line in enumerate(block.text().split("\n"), block.first_line):
            if line.strip():
                yield number, decode_object(path, number, line)


def _json(path: Path) -> RawRows:
    document = decode(path, 1, read_text(path))
    for number, record in enumerate(document if isinstance(document, list) else [document], 1):
        if not isinstance(record, dict):
            raise UserError(f"{path}: item {number} of the array is not a JSON object.")
        yield number, record


def _csv(path: Path) -> RawRows:
    csv.field_size_limit(MAX_LINE_BYTES)
    lines = (line for block in read_blocks(path) for line in io.StringIO(block.text(), newline=None))
    is_tsv = _suffix_of(path) == ".tsv"
    reader = csv.reader(lines, delimiter="\t" if is_tsv else ",", strict=True, skipinitialspace=True)
    filled = (cells for cells in reader if any(map(str.strip, cells)))
    try:
        header = [name.strip() for name in next(filled, [])]
        if repeated := [name for name in header if name and header.count(name) > 1]:
            raise bad_line(path, reader.line_num, f"the header names `{quotable(repeated[0])}` twice.")
        names = [name or f"column_{number}" for number, name in enumerate(header, 1)]
        for cells in filled:
            if len(cells) != len(header):
                problem = f"{len(cells)} cells under a header of {len(header)}. The first line must be the header"
                remedy = "separate cells by commas (tabs in .tsv), and quote those that hold one."
                raise bad_line(path, reader.line_num, f"{problem}; {remedy}")
            if is_tsv and any("\t" in cell and "\n" in cell for cell in cells):
                problem = (
                    "a quotation mark opens a cell that runs over whole rows. Quote cells as in CSV, or use JSON Lines."
                )
                raise bad_line(path, reader.line_num, problem)
            yield reader.line_num, _nested(zip(names, cells, strict=True))
    except csv.Error as error:
        remedy = 'Separate cells by commas (tabs in .tsv), and write a " inside a quoted cell as "".'
        hint = "Is the file cut off?" if "end of data" in str(error) else remedy
        raise bad_line(path, reader.line_num, f"not valid CSV ({error}). {hint}") from None


def _nested(cells: Iterable[tuple[str, str]]) -> RawRow:
    """A header such as `content.body` stands for a field inside an object."""
    record: RawRow = {}
    for name, cell in cells:
        outer, _, inner = name.partition(".")
        if inner and isinstance(record.setdefault(outer, {}), dict):
            record[outer][inner] = cell or None
        else:
            record[name] = cell or None
    return record
