"""The steps that a stage is written in."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import polars as pl

NOT_DRAWN = "not_drawn"


class Call:
    """A Python function of whole columns, for what an expression cannot say. It sees all rows at once.

    With `once_per`, it sees only the first of the rows that share that column, and its answer goes to them all.
    One that runs code named in a recipe is not `reusable`, since nothing tells what that code reads.
    """

    def __init__(
        self, function: Callable[..., pl.Series], *columns: str, once_per: str | None = None, reusable: bool = True
    ) -> None:
        self.function, self.columns, self.once_per, self.reusable = function, columns, once_per, reusable


class Map(Call):
    """A `Call` that runs in batches: its answer for a row depends only on the rows that came of the same input row."""


Value = pl.Expr | Call


@dataclass(frozen=True)
class Filter:
    """Drops the rows where `drops` is true. A row is counted under the first filter that drops it."""

    name: str
    description: str  # of the dropped rows, for people
    drops: Value
    why: pl.Expr | None = None  # the value that decided, as text; recorded for each dropped row
    kind: pl.Expr | None = None  # a finer reason, counted as `name.kind`


@dataclass(frozen=True)
class Add:
    """Computes a column. It is stored if the stage lists it among its columns."""

    name: str
    value: Value


@dataclass(frozen=True)
class Amend(Add):
    """Computes a column that in most rows equals the inherited column `of`. Only the others are stored."""

    of: str


@dataclass(frozen=True)
class Copy:
    """Stores inherited columns again. Worth it when few rows are left and they are read often."""

    names: Sequence[str]


@dataclass(frozen=True)
class Explode:
    """Makes a row of each item in a list column."""

    name: str


@dataclass(frozen=True)
class Tally:
    """Counts something other than rows. It is the sum of the value."""

    name: str
    value: Value


@dataclass(frozen=True)
class Survey:
    """Adds columns that take all rows to compute. `facts` gives them by row number; other rows get null."""

    facts: Callable[[], pl.DataFrame]


@dataclass(frozen=True)
class Draw:
    """Keeps the row numbers that `rows` gives, in its order. It must be the first step."""

    rows: Callable[[], pl.Series]


@dataclass(frozen=True)
class Given(Draw):
    """A draw of rows that are given whole, by `columns`. Those that did not come in have a null row number."""

    columns: Callable[[], pl.DataFrame]


Step = Filter | Add | Copy | Explode | Tally | Survey | Draw
Steps = Sequence[Step]


def reasons_of(steps: Steps) -> dict[str, str]:
    """Return each drop reason's description, in order."""
    drawn = {NOT_DRAWN: "not drawn"} if any(isinstance(step, Draw) for step in steps) else {}
    return drawn | {step.name: step.description for step in steps if isinstance(step, Filter)}


def is_reusable(steps: Steps) -> bool:
    return all(value.reusable for value in _values(steps) if isinstance(value, Call))


def is_batchable(steps: Steps, schema: Mapping[str, Any]) -> bool:
    """Return whether the steps give the same result wherever batches are cut. `schema` has the declared columns."""
    types = dict(schema)
    for step in steps:
        if isinstance(step, Draw) or not all(is_row_wise(value, types) for value in _values([step])):
            return False
        if isinstance(step, Add) and isinstance(step.value, pl.Expr):
            with suppress(pl.exceptions.PolarsError):
                types[step.name] = pl.LazyFrame(schema=types).select(step.value).collect_schema().dtypes()[0]
        elif isinstance(step, Explode) and isinstance(listed := types.get(step.name), pl.List):
            types[step.name] = listed.inner
    return True


def is_row_wise(value: Value, schema: Mapping[str, Any]) -> bool:
    """Return whether a value is known not to look across rows."""
    if isinstance(value, Call):
        return isinstance(value, Map)
    try:
        return value.meta.is_row_separable(schema=schema if set(columns_of(value)) <= schema.keys() else None)
    except pl.exceptions.PolarsError:  # it needs the type of a column that a function computes
        return False


def columns_of(value: Value) -> Sequence[str]:
    """Return each column that a value reads, once."""
    names = value.columns if isinstance(value, Call) else value.meta.root_names()
    return [name for name in dict.fromkeys(names) if name]  # Polars gives `pl.element()` the empty name


def evaluate(rows: pl.DataFrame, value: Value) -> pl.Series:
    if isinstance(value, Call):
        return value.function(*(rows[name] for name in value.columns))
    return rows.with_columns(_value=value)["_value"]


def _values(steps: Steps) -> Iterable[Value]:
    return (value for step in steps for value in vars(step).values() if isinstance(value, pl.Expr | Call))
