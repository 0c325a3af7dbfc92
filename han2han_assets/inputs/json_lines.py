"""Parses JSON Lines into text columns, and names the line at fault."""

import ast
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.json as arrow_json

from han2han_assets.errors import UserError
from han2han_assets.inputs.lines import Block, bad_line, read_blocks
from han2han_assets.inputs.pins import InputFile

Fields = Sequence[str]  # each is read as text; `a.b` reaches into an object
Cells = tuple[str | int | None, ...]

MAX_NESTING = 1000  # about: Python and Arrow each stop near it
# A fraction stays the text that it was written as: version 1.10 is not 1.1.
DECODER = json.JSONDecoder(parse_constant=lambda _: None, parse_float=str)
_TYPES = {int: pa.int64(), bool: pa.bool_()}
_BLOCK_BYTES = 16 << 20
_SAMPLE_BYTES = 1 << 15
_SURROGATE = re.compile("[\ud800-\udfff]")


def read_json_lines(file: InputFile, fields: Fields) -> Iterator[pl.DataFrame]:
    """Frames with a column for each field and the `line` of each row."""
    return (parse_block(block, fields) for block in read_blocks(file, _BLOCK_BYTES))


def parse_block(block: Block, fields: Fields) -> pl.DataFrame:
    """Return what `frame_of` gives of the block's rows. Arrow reads them if each field keeps to one type."""
    with suppress(pa.ArrowInvalid, KeyError):
        rows = _parse_regular(block, fields)
        if rows.height == len(block.initials) and (block.initials == ord("{")).all():
            return rows.with_columns(pl.Series("line", np.arange(rows.height) + block.first_line))
        if rows.height == len(lines := [number for number, _ in block.filled_lines()]):
            return rows.with_columns(pl.Series("line", lines, pl.Int64))
    return frame_of([cells_of(block.path, line, row, fields) for line, row in _objects(block)], fields)


def column_of(field: str) -> str:
    """Return a field's name in a frame, where `line` is the row's place."""
    return "line_" if field == "line" else field


def cells_of(path: Path, line: int, row: dict[str, Any], fields: Fields) -> Cells:
    """Return a row's fields as text, then its line."""
    return *(_as_text(path, line, row, field) for field in fields), line


def frame_of(rows: list[Cells], fields: Fields) -> pl.DataFrame:
    return pl.DataFrame(rows, [*((column_of(field), pl.String) for field in fields), ("line", pl.Int64)], orient="row")


def decode(path: Path, line: int, text: str) -> Any:
    """Return Python's reading of JSON, which also takes NaN (as null) and lone surrogates."""
    try:
        return DECODER.decode(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise not_json(path, line, error) from None


def not_json(path: Path, line: int, error: Exception) -> UserError:
    """Return the refusal of a text that starts on this line."""
    if isinstance(error, RecursionError):
        return bad_line(path, line, f"nested deeper than the limit of about {MAX_NESTING:,} levels.")
    if not isinstance(error, json.JSONDecodeError):
        return bad_line(path, line, "holds a number with too many digits.")
    problem = f"not valid JSON ({error.msg.removesuffix(' at')}, column {error.colno})."
    cut_off = ends_early(error) and (error.pos >= len(error.doc.rstrip()) or not error.msg.startswith("Expecting"))
    return bad_line(path, line + error.lineno - 1, f"{problem} Is the file cut off?" if cut_off else problem)


def ends_early(error: json.JSONDecodeError) -> bool:
    """Return whether more text could mend the error: it may be in the middle of a word or of an escape."""
    return error.pos >= len(error.doc.rstrip()) - len("-Infinity") or error.msg.startswith("Unterminated")


def values_in(block: Block) -> Iterator[tuple[int, object]]:
    """Yield the number and the value of each line that is not blank."""
    for number, line in enumerate(block.text().split("\n"), block.first_line):
        if line.strip():
            yield number, decode(block.path, number, line.rstrip())


def parsed_cell(value: object) -> object:
    """Return what a cell holds as JSON or, as pandas writes it, as a Python literal; or else the cell."""
    for parse in (DECODER.decode, ast.literal_eval) if isinstance(value, str) else ():
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return parse(str(value))
    return value


def well_formed(text: str) -> str:
    """A lone surrogate becomes U+FFFD, so that filters see broken text."""
    return _SURROGATE.sub("\ufffd", text)


def lookup(row: object, field: str) -> object:
    """The value of a dotted field, or `...` where the key is absent."""
    for key in field.split("."):
        row = row.get(key, ...) if isinstance(row, dict) else ...
    return row


def _objects(block: Block) -> Iterator[tuple[int, dict[str, Any]]]:
    for line, row in values_in(block):
        if not isinstance(row, dict):
            raise bad_line(block.path, line, "not a JSON object. Write one object on each line.")
        yield line, row


def _as_text(path: Path, line: int, value: Any, field: str) -> str | None:
    for key in field.split("."):
        if not isinstance(value, dict):
            raise bad_line(path, line, f"`{field}` is not text inside an object.")
        if (value := value.get(key)) is None:
            return None
    if isinstance(value, list | dict):
        raise bad_line(path, line, f"`{field}` is a list or an object, where text is expected.")
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, bytes):  # from Parquet
        return value.decode(errors="replace")
    return None if value != value else well_formed(str(value))  # NaN is null


def _parse_regular(block: Block, fields: Fields) -> pl.DataFrame:
    options = arrow_json.ParseOptions(_schema(_types(block, fields)), unexpected_field_behavior="ignore")
    whole = arrow_json.ReadOptions(use_threads=False, block_size=len(block.data) + 1)
    table = arrow_json.read_json(pa.BufferReader(block.data), whole, options)
    while any(pa.types.is_struct(kind) for kind in table.schema.types):
        table = table.flatten()
    return pl.DataFrame({column_of(each.name): each.cast(pl.String) for each in pl.DataFrame(table.select(fields))})


def _types(block: Block, fields: Fields) -> dict[str, pa.DataType]:
    """Return the type of each field in the block's first rows, where its text can be told from a value of it."""
    types: dict[str, pa.DataType] = {}
    for line in block.data[: max(_SAMPLE_BYTES, block.data.find(b"\n"))].split(b"\n"):
        with suppress(ValueError, RecursionError):
            row = json.loads(line)
            for field in set(fields) - set(types):
                if (value := lookup(row, field)) not in (None, ...):
                    # pandas writes years as 1920.0, and the spelling of a year does not matter.
                    known = _TYPES | {float: pa.float64()} if field == "year" else _TYPES
                    types[field] = known.get(type(value), pa.string())
        if len(types) == len(fields):
            break
    return dict.fromkeys(fields, pa.string()) | types


def _schema(types: dict[str, pa.DataType]) -> pa.Schema:
    outer = {}
    for name in dict.fromkeys(field.partition(".")[0] for field in types):
        inner = {field.partition(".")[2]: kind for field, kind in types.items() if field.startswith(f"{name}.")}
        outer[name] = types[name] if name in types else pa.struct(_schema(inner))
    return pa.schema(outer)
