"""Finds the columns that are asked for under a file's own spelling, and says what it has when they are not there."""

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache
from typing import Any

from han2han_assets.errors import UserError, did_you_mean
from han2han_assets.inputs.pins import InputFile

RawRow = dict[str, Any]
ODD = "\0"  # the only key of a record that stands for a row without fields; its value says what is wrong


class MissingColumnError(UserError):
    def __init__(self, file: InputFile, line: int, record: RawRow, name: str) -> None:
        super().__init__(f"{file.path}, line {line}: {no_column(file, record, name)}")

    def __reduce__(self) -> tuple[object, ...]:
        return UserError, self.args  # as a cluster's worker sends it back


@lru_cache(maxsize=1024)
def folded(name: str) -> str:
    """Return a name without what people do not see in it: case, stray spaces and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", name).replace("\ufeff", "").casefold().split())


def respelled(record: RawRow, wanted: Collection[str]) -> RawRow:
    """Return the record with the wanted fields spelt as they are asked for. `a.b` reaches into an object."""
    names, nested = _spelling(tuple(record), tuple(wanted))
    record = dict(zip(names, record.values(), strict=True)) if names else record
    for outer, inner in nested:
        if isinstance(record[outer], dict):
            record = record | {outer: respelled(record[outer], [inner])}
    return record


@lru_cache(maxsize=1024)
def _spelling(keys: tuple[str, ...], wanted: tuple[str, ...]) -> tuple[list[str], list[tuple[str, str]]]:
    """Return the keys as they are asked for, or none if they are so already, and the wanted fields inside objects."""
    names, nested = list(keys), []
    for name in (name for name in wanted if name not in names):
        outer, _, inner = name.partition(".")
        for asked in (asked for asked in (name, outer) if asked not in names):
            if key := next((key for key in names if folded(key) == folded(asked)), None):
                names[names.index(key)] = asked
        nested += [(outer, inner)] if inner and name not in names and outer in names else []
    return [] if names == list(keys) else names, nested


def no_column(file: InputFile, record: RawRow, name: str) -> str:
    """Return the message for a record that lacks a column."""
    problem = f"there is no `{name}` column. Its columns are: {field_names(file, record)}."
    lists = [key for key, value in record.items() if isinstance(value, list) and value and isinstance(value[0], dict)]
    if holder := next(
        (key for key in lists if name in respelled(record[key][0], [name.partition(".")[0], name])), None
    ):
        return f"{problem} The rows are in the list `{holder}`: add `rows: {holder}` beside its `files`."
    return problem + did_you_mean(name, _names(file, record))


def field_names(file: InputFile, record: RawRow) -> str:
    return ", ".join(_names(file, record))


def quotable(file: InputFile, name: str) -> str:
    """Return a name for a message. In a file without a header it is a cell of the first row, which may be private."""
    like_a_name = (
        r"[A-Za-z_][A-Za-z_;-]{0,39}[0-9]?" if file.private else r"(?!.*\d{4})\S{1,24}( \S{1,12}){0,2}(?<![.?!])"
    )
    return name if len(name) <= 4 or (re.fullmatch(like_a_name, name) and "@" not in name) else "…"


def _names(file: InputFile, record: RawRow) -> list[str]:
    names = []
    for name, value in list(record.items())[:30]:
        inner = list(value)[:3] if isinstance(value, dict) else []
        names += [f"{quotable(file, name)}.{quotable(file, key)}" for key in inner] or [quotable(file, name)]
    return names
