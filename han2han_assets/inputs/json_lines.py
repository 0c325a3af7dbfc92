"""Parses JSON Lines with Polars, and finds the line at fault when that fails."""

import ast
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl

from han2han_assets.errors import UserError
from han2han_assets.inputs.lines import Block, bad_line, read_blocks
from han2han_assets.inputs.pins import InputFile

Fields = Sequence[str]  # each is read as text; `a.b` reaches into an object

MAX_NESTING = 1000  # about: Python and Polars each stop near it
# A fraction stays the text that it was written as: version 1.10 is not 1.1.
DECODER = json.JSONDecoder(parse_constant=lambda _: None, parse_float=str)
_SURROGATE = re.compile("[\ud800-\udfff]")


def read_json_lines(file: InputFile, fields: Fields) -> Iterator[pl.DataFrame]:
    """Frames with a column for each field and the `line` of each row."""
    return (parse_block(block, fields) for block in read_blocks(file))


def parse_block(block: Block, fields: Fields) -> pl.DataFrame:
    try:
        rows = _parse(block.data, fields)
        if _may_respell_numbers(block, rows):
            rows = _parse_line_by_line(block, fields)
    except pl.exceptions.PolarsError:
        rows = _parse_line_by_line(block, fields)
    if rows.height == block.line_count:
        lines = pl.int_range(block.first_line, block.first_line + rows.height, eager=True)
    else:
        lines = pl.Series([number for number, _ in block.filled_lines()], dtype=pl.Int64)
    rows = rows.with_columns(line=lines)
    _refuse_nested_text(block, rows)
    return rows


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


def decode_object(path: Path, line: int, text: str) -> dict[str, Any]:
    if not isinstance(row := decode(path, line, text.rstrip()), dict):
        raise bad_line(path, line, "not a JSON object. Write one object on each line.")
    return row


def parsed_cell(value: object) -> object:
    """Return what a cell holds as JSON or, as pandas writes it, as a Python literal; or else the cell."""
    for parse in (DECODER.decode, ast.literal_eval) if isinstance(value, str) else ():
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return parse(str(value))
    return value


def well_formed(text: str) -> str:
    """A lone surrogate becomes U+FFFD, so that filters see broken text."""
    return _SURROGATE.sub("\ufffd", text)


def encode(row: object) -> bytes:
    """One line that Polars accepts."""
    return well_formed(json.dumps(row, ensure_ascii=False, default=str)).encode()


def lookup(row: object, field: str) -> object:
    """The value of a dotted field, or `...` where the key is absent."""
    for key in field.split("."):
        row = row.get(key, ...) if isinstance(row, dict) else ...
    return row


def column(field: str) -> pl.Expr:
    first, *inner = field.split(".")
    value = pl.col(first)
    for key in inner:
        value = value.struct.field(key)
    return value.alias(field)


def _schema(fields: Fields) -> dict[str, Any]:
    schema: dict[str, Any] = {}
    for name in dict.fromkeys(field.split(".")[0] for field in fields):
        inner = [field.removeprefix(f"{name}.") for field in fields if field.startswith(f"{name}.")]
        schema[name] = pl.Struct(_schema(inner)) if inner else pl.String
    return schema


def _parse(data: bytes, fields: Fields) -> pl.DataFrame:
    if not data or data.isspace():
        return pl.DataFrame(schema=dict.fromkeys(fields, pl.String))
    return pl.read_ndjson(data, schema=_schema(fields), batch_size=1 << 16).select(map(column, fields)).rechunk()


def _parse_line_by_line(block: Block, fields: Fields) -> pl.DataFrame:
    block.text()  # names the line that is not UTF-8
    lines = {}
    for number, line in block.filled_lines():
        row = decode_object(block.path, number, line.decode())
        lines[number] = encode({key: row[key] for key in _schema(fields) if key in row})
    try:
        return _parse(b"\n".join(lines.values()), fields)
    except pl.exceptions.PolarsError:
        for number, line in lines.items():
            for field in fields:
                try:
                    _parse(line, [field])
                except pl.exceptions.PolarsError:
                    raise bad_line(block.path, number, f"`{field}` is not text inside an object.") from None
        raise


def _may_respell_numbers(block: Block, rows: pl.DataFrame) -> bool:
    """Return whether a text field holds a JSON fraction, which Polars writes in its own way."""
    numeric = rows.select(pl.exclude("year", "id").str.contains(r"^-?[0-9][0-9.]*$").any())
    keys = [re.escape(column.name.rpartition(".")[2]) for column in numeric if column.item()]
    escaped = r"(?:\\u[0-9a-fA-F]{4})+"
    return bool(keys and re.search(rf'"(?:{"|".join([*keys, escaped])})"\s*:\s*-?\d+[.eE]'.encode(), block.data))


def _refuse_nested_text(block: Block, rows: pl.DataFrame) -> None:
    """Polars reads a list or object in a text field as its JSON, which would pass for text."""
    texts = pl.col(pl.String)
    closed = (texts.str.ends_with("]") | texts.str.ends_with("}")).fill_null(False)
    if not (names := [name for name, found in rows.select(closed.any()).row(0, named=True).items() if found]):
        return
    opened = pl.col(names).str.contains(r'^(\[(["\[\]{0-9-]|true|false|null)|\{["}])')
    suspects = rows.select("line", opened).filter(pl.any_horizontal(names))
    lines = dict(block.filled_lines()) if suspects.height else {}
    for suspect in suspects.iter_rows(named=True):
        number = suspect.pop("line")
        row = decode(block.path, number, lines[number].decode())
        if nested := [field for field, maybe in suspect.items() if maybe and not isinstance(lookup(row, field), str)]:
            raise bad_line(block.path, number, f"`{nested[0]}` is a list or an object, where text is expected.")
