"""The steps that a stage is written in, and the one loop that runs them."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import polars as pl

ROW = "_row"  # a row's number in the stage before
DROPPED = pl.Schema({ROW: pl.UInt32, "reason": pl.String, "why": pl.String})


class Call:
    """A Python function of whole columns, for what an expression cannot say.

    With `once_per`, it sees only the first of the rows that share that column, and its answer goes to them all.
    One that runs a user's code is not `reusable`, since nothing tells what that code reads.
    """

    def __init__(
        self, function: Callable[..., pl.Series], *columns: str, once_per: str | None = None, reusable: bool = True
    ) -> None:
        self.function, self.columns, self.once_per, self.reusable = function, columns, once_per, reusable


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
class Copy:
    """Stores inherited columns again. Worth it when few rows are left and they are read often."""

    names: Sequence[str]


@dataclass(frozen=True)
class Explode:
    """Makes a row of each item in a list column."""

    name: str


@dataclass(frozen=True)
class Tally:
    """Counts something other than rows. The batches' values are added up."""

    name: str
    count: pl.Expr


@dataclass(frozen=True)
class Survey:
    """Adds columns that take all rows to compute. `facts` gives them by row number; other rows get null."""

    facts: Callable[[], pl.DataFrame]


@dataclass(frozen=True)
class Draw:
    """Keeps the row numbers that `rows` gives, in its order. It must be the first step."""

    rows: Callable[[], pl.Series]


Step = Filter | Add | Copy | Explode | Tally | Survey | Draw
Steps = Sequence[Step]
Loader = Callable[[pl.Series, Sequence[str]], pl.DataFrame]

NOT_DRAWN = "not_drawn"


def reasons_of(steps: Steps) -> dict[str, str]:
    """What each drop reason says, in order."""
    drawn = {NOT_DRAWN: "not drawn"} if any(isinstance(step, Draw) for step in steps) else {}
    return drawn | {step.name: step.description for step in steps if isinstance(step, Filter)}


def is_reusable(steps: Steps) -> bool:
    return all(value.reusable for step in steps for value in vars(step).values() if isinstance(value, Call))


def columns_of(value: Value) -> Sequence[str]:
    """Each column that a value reads, once."""
    names = value.columns if isinstance(value, Call) else value.meta.root_names()
    return [name for name in dict.fromkeys(names) if name]  # Polars gives `pl.element()` the empty name


def evaluate(rows: pl.DataFrame, value: Value) -> pl.Series:
    if isinstance(value, Call):
        return value.function(*(rows[name] for name in value.columns))
    return rows.with_columns(_value=value)["_value"]


@dataclass
class Batch:
    """Rows on their way through the steps. A column is loaded when first needed, for the rows still kept."""

    kept: pl.DataFrame
    load: Loader
    dropped: pl.DataFrame = field(default_factory=DROPPED.to_frame)
    added: list[str] = field(default_factory=list)
    tallies: Counter[str] = field(default_factory=Counter)

    def apply(self, step: Step) -> None:
        match step:
            case Filter():
                self._filter(step)
            case Add(name, value):
                values = self.evaluate(value)
                self.kept = self.kept.with_columns(values.alias(name))
                self.added.append(name)
            case Copy(names):
                self._with(*map(pl.col, names))
                self.added += names
            case Explode(name):
                self.kept = self.kept.select(ROW, *dict.fromkeys(self.added)).explode(name)
            case Tally(name, count):
                self.tallies[name] += self._with(count).select(count).item()
            case Survey(facts):
                self.kept = self.kept.join(facts(), on=ROW, how="left", maintain_order="left")
                self.added += facts().drop(ROW).columns
            case Draw(rows):
                drawn = rows().cast(pl.UInt32).to_frame(ROW)
                self._drop(self.kept.filter(~pl.col(ROW).is_in(drawn[ROW].implode())), NOT_DRAWN)
                self.kept = drawn

    def evaluate(self, value: Value) -> pl.Series:
        if not isinstance(value, Call) or not value.once_per:
            return evaluate(self._with(value), value)
        keys = self._with(pl.col(value.once_per))[value.once_per]
        firsts = self.kept.filter(keys.is_first_distinct())
        answers = evaluate(Batch(firsts, self.load)._with(value), value)
        answered = firsts.select(value.once_per, answer=answers)
        return keys.to_frame().join(answered, on=value.once_per, how="left", maintain_order="left")["answer"]

    def _with(self, *values: Value | None) -> pl.DataFrame:
        needed = {name for value in values if value is not None for name in columns_of(value)}
        if missing := sorted(needed - set(self.kept.columns)):
            self.kept = self.kept.with_columns(self.load(self.kept[ROW], missing))
        return self.kept

    def _filter(self, step: Filter) -> None:
        drops = self.evaluate(step.drops).fill_null(False)
        fallen = self._with(step.why, step.kind).filter(drops)
        self.kept = self.kept.filter(~drops)
        self._drop(fallen, step.name, step.why)
        if step.kind is not None:
            for kind, count in fallen.select(step.kind).to_series().value_counts().rows():
                self.tallies[f"{step.name}.{kind}"] += count

    def _drop(self, rows: pl.DataFrame, reason: str, why: pl.Expr | None = None) -> None:
        record = rows.with_columns(reason=pl.lit(reason), why=why).select(DROPPED.names())
        self.dropped = self.dropped.vstack(record.cast(DROPPED))
        self.tallies[reason] += rows.height
