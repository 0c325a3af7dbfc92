"""The one loop that takes rows through steps, and records what each step drops."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise

import polars as pl

from han2han_assets.errors import UserError
from han2han_assets.pipeline.steps import (
    NOT_DRAWN,
    Add,
    Amend,
    Call,
    Copy,
    Draw,
    Explode,
    Filter,
    Given,
    Map,
    Step,
    Survey,
    Tally,
    Value,
    columns_of,
    evaluate,
)
from han2han_assets.storage.table import ROW
from han2han_assets.workers import run_in_threads

KIND = "_kind"
PARTNER = "_partner"  # the incoming row that a duplicate repeats, if a survey has added it
DROPPED = pl.Schema({ROW: pl.UInt32, "reason": pl.String, "why": pl.String, KIND: pl.String, PARTNER: pl.UInt32})


@dataclass
class Batch:
    """Rows on their way through the steps. A column is loaded when first needed, for the rows still kept."""

    kept: pl.DataFrame
    load: Callable[[pl.Series, Sequence[str]], pl.DataFrame]
    cuts: Sequence[int] = ()  # of a large batch: the row numbers between which a `Map` runs
    dropped: pl.DataFrame = field(default_factory=DROPPED.to_frame)
    added: list[str] = field(default_factory=list)
    given: list[str] = field(default_factory=list)  # stored whatever the stage lists, as no earlier one has them
    amends: dict[str, str] = field(default_factory=dict)  # the inherited column that an added one mostly equals
    tallies: Counter[str] = field(default_factory=Counter)

    def apply(self, step: Step) -> None:
        match step:
            case Filter():
                self._filter(step)
            case Add(name, value):
                values = self.evaluate(value)
                self.kept = self.kept.with_columns(values.alias(name))
                if isinstance(step, Amend) and step.of not in self.added:
                    self.amends[name] = step.of
                self.added.append(name)
            case Copy(names):
                self._with(*map(pl.col, names))
                self.added += names
            case Explode(name):
                self.kept = self.kept.select(ROW, *dict.fromkeys(self.added)).explode(name)
            case Tally(name, value):
                # Unlike a column, an aggregate is not repeated for each row.
                counts = (
                    self.evaluate(value) if isinstance(value, Call) else self._with(value).select(value).to_series()
                )
                self.tallies[name] += int(counts.sum())
            case Survey(facts):
                self.kept = self.kept.drop(PARTNER, strict=False).join(
                    facts(), on=ROW, how="left", maintain_order="left"
                )
                self.added += facts().drop(ROW).columns
            case Draw(rows):
                drawn = pl.Series(ROW, rows()).cast(pl.UInt32, strict=False)
                known = drawn.drop_nulls() if isinstance(step, Given) else drawn
                if known.is_duplicated().any() or not (known < self.kept.height).all(ignore_nulls=False):
                    incoming = f"{self.kept.height:,} incoming rows"
                    raise UserError(f"A Draw must give distinct places among the {incoming}, from 0.")
                self._drop(self.kept.filter(~pl.col(ROW).is_in(known.implode())), NOT_DRAWN)
                self.kept = drawn.to_frame()
                if isinstance(step, Given):
                    self.kept = self.kept.with_columns(step.columns().drop(ROW, strict=False))
                    self.given = self.kept.drop(ROW).columns

    def to_store(self, name: str) -> pl.Expr:
        """Return an added column, with null where it has the value of the one that it amends."""
        if name not in self.amends:
            return pl.col(name)
        changed = self.kept[name].ne_missing(self.load(self.kept[ROW], [self.amends[name]]).to_series())
        return pl.col(name).gather(pl.when(changed).then(pl.int_range(pl.len())))

    def evaluate(self, value: Value) -> pl.Series:
        if isinstance(value, Map) and len(self.cuts) > 2:
            places = self.kept[ROW].search_sorted(pl.Series(self.cuts, dtype=pl.UInt32), "left")
            pieces = (Batch(self.kept[start:stop], self.load) for start, stop in pairwise(places))
            return pl.concat(run_in_threads([partial(piece.evaluate, value) for piece in pieces]))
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
        self.tallies[step.name] += 0  # so that a filter which drops nothing is counted too
        if drops.any():
            fallen = Batch(self.kept.filter(drops), self.load)._with(step.why, step.kind)
            self.kept = self.kept.filter(~drops)
            self._drop(fallen, step.name, step.why, step.kind)

    def _drop(self, rows: pl.DataFrame, reason: str, why: pl.Expr | None = None, kind: pl.Expr | None = None) -> None:
        partner = pl.col(PARTNER) if PARTNER in rows.columns else None
        values = zip(DROPPED.items(), (pl.col(ROW), pl.lit(reason), why, kind, partner), strict=True)
        record = rows.select(
            (pl.lit(None) if value is None else value).cast(dtype).alias(name) for (name, dtype), value in values
        )
        self.dropped = self.dropped.vstack(record)
        self.tallies[reason] += rows.height
        for each, count in record[KIND].value_counts().rows() if kind is not None else ():
            self.tallies[f"{reason}.{each}"] += count
