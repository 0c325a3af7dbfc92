"""Matches rows with the tables that a recipe lists under `exclude`, as a spreadsheet may have saved them."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from han2han_assets.errors import UserError
from han2han_assets.inputs.lines import bad_line, read_text
from han2han_assets.inputs.pins import Pin, Pins
from han2han_assets.inputs.records import has_rows, read_records
from han2han_assets.once import once
from han2han_assets.pipeline.dataset import Dataset
from han2han_assets.text import pii
from han2han_assets.text.chat import MESSAGES, SYSTEM, plain_text, role

SEPARATOR = "; "
_PLACE, _INDEX = "_place", "_index"


class Exclusions:
    """A listed row matches the rows that have the same value in each of its filled cells.

    Columns that the rules do not see, such as notes, are ignored. So is everything else, once a row gives both its id
    and its text.
    """

    def __init__(self, dataset: Dataset, files: Pins, columns: Sequence[str]) -> None:
        self._dataset, self._known = dataset, columns
        self._texts = dataset.texts_among(columns)
        self._identity = {*dataset.names[:1], *self._texts[:1]} & set(columns)
        listed: dict[tuple[str, ...], list[dict[str, Any]]] = defaultdict(list)
        for file in files:
            for line, row in self._read(file):
                cells = self._cells(file, line, row)
                listed[tuple(cells)].append(cells | {_PLACE: f"{file.name.replace(SEPARATOR, ';')}, line {line}"})
        self._groups = [
            pl.DataFrame(self._listed_keys(name, [row[name] for row in rows]) for name in (*names, _PLACE))
            for names, rows in listed.items()
        ]
        self.columns = sorted({name for names in listed for name in names})
        self.places = [row[_PLACE] for rows in listed.values() for row in rows]

    def places_of(self, *columns: pl.Series) -> pl.Series:
        """Return, for each row, the places where it is listed, or null."""
        rows, found = pl.DataFrame(columns).with_row_index(_INDEX), []
        for group in self._groups:
            names, some = group.drop(_PLACE).columns, rows
            for name in sorted(names, key=self._texts.__contains__):  # the cheap columns rule most rows out
                some = some.with_columns(self._keys(some[name])).filter(pl.col(name).is_in(group[name].implode()))
            found.append(some.select(_INDEX, *names).join(group, on=names, maintain_order="left_right")[_INDEX, _PLACE])
        places = pl.concat(found).group_by(_INDEX).agg(pl.col(_PLACE).str.join(SEPARATOR))
        return rows.select(_INDEX).join(places, on=_INDEX, how="left", maintain_order="left")[_PLACE]

    def _read(self, file: Pin) -> Iterator[tuple[int, dict[str, Any]]]:
        file.verify()
        if has_rows(file):
            return read_records(file, self._known, may_be_empty=True)
        if not self._texts or self._dataset.columns[self._texts[0]].dtype == MESSAGES:
            raise UserError(f"{file.path} is plain text, which lists no dialogues. Write it with `han2han rows -o`.")
        lines = enumerate(read_text(file).split("\n"), 1)
        return ((number, {self._texts[0]: line}) for number, line in lines if line.strip())

    def _cells(self, file: Pin, line: int, row: dict[str, Any]) -> dict[str, Any]:
        filled = {name.lower(): cell for name, cell in row.items() if cell is not None and str(cell).strip()}
        cells = {name: filled[name.lower()] for name in self._known if name.lower() in filled}
        if self._identity and self._identity <= cells.keys():
            return {name: cell for name, cell in cells.items() if name in self._identity}
        tells_rows_apart = cells.keys() & {*self._dataset.names, *self._texts, "line"}
        if not cells or (len(cells) < len(filled) and not tells_rows_apart):
            wanted = " or ".join(f"`{name}`" for name in sorted(self._identity) or self._known)
            raise bad_line(file.path, line, f"the row does not say which rows to exclude. Give its {wanted}.")
        return cells

    def _listed_keys(self, name: str, cells: list[Any]) -> pl.Series:
        if name == _PLACE:
            return pl.Series(name, cells)
        if self._dataset.columns[name].dtype == MESSAGES:
            return self._keys(pl.Series(name, list(map(_turns, cells)), MESSAGES))
        return self._keys(pl.Series(name, list(map(str, cells)), pl.String))

    def _keys(self, column: pl.Series) -> pl.Series:
        """Return what a value has in common with its copy in a spreadsheet: masked, perhaps marked as text."""
        if column.name in self._texts:
            column = pii.masked(column, pii.KINDS)
        if column.dtype == MESSAGES:
            column = column.to_frame().select(plain_text(pl.first().list.filter(role != SYSTEM))).to_series()
        keys = column.cast(pl.String).str.normalize("NFC").str.replace_all(r"\s", "").str.strip_chars_start("'")
        return keys.str.replace(r"^(-?\d+)\.0+$", "$1")


load_exclusions = once(Exclusions)


def _turns(cell: Any) -> list[dict[str, str]] | None:
    """Return None for a cell that is cut off or withheld, which then matches nothing."""
    try:
        turns = json.loads(cell) if isinstance(cell, str) else cell
        return [{"role": str(turn["role"]), "content": str(turn["content"])} for turn in turns]
    except (ValueError, TypeError, KeyError):
        return None
