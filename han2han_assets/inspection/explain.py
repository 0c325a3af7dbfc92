"""Follows rows through the stages, to where each fell or the split that it reached."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
import polars as pl
from pydantic import BaseModel, Field

from han2han_assets.inspection.search import find, find_given, holds_text, text_tests
from han2han_assets.pipeline.build import Build
from han2han_assets.pipeline.display import display
from han2han_assets.pipeline.steps import NOT_DRAWN
from han2han_assets.storage.records import Stored
from han2han_assets.storage.table import ROW, Table

_MAX_FOLLOWED = 2000


class RowOutcome(Stored):
    file: str
    line: int
    row: dict[str, str | None]  # as the last stage that it passed has it
    passed: list[str]
    outcome: Literal["released", "dropped", "not_drawn"]
    split: str | None = None
    stage: str | None = None  # where it fell
    reason: str | None = None
    description: Annotated[str | None, Field(alias="says")] = None
    why: str | None = None


class Explanation(BaseModel):
    dataset: str
    sample: bool
    matched_by: str
    stage: str  # the first that has matching rows
    matches: int
    followed: int  # of those
    outcomes: dict[str, int]  # of the rows that they became
    rows: list[RowOutcome]


@dataclass(frozen=True)
class _End:
    table: Table  # the last stage that kept the row
    row: int
    fell_at: Table | None = None
    reason: str | None = None
    why: str | None = None
    given: bool = False  # to its stage, so it passed no other

    @property
    def label(self) -> str:
        return self.reason or self.table.name


def explain(build: Build, query: str, limit: int) -> Explanation | None:
    read, given = find(build, query), list(find_given(build, query))
    if not (found := read or next(iter(given), None)):
        return None
    followed = found.rows.head(_MAX_FOLLOWED)
    ends = [_End(each.table, row, given=True) for each in given for row in each.rows.head(_MAX_FOLLOWED)]
    if read:
        ends += _in_source_order(list(_follow(build, read.table, followed, query if read.by == "text" else None)))
    return Explanation(
        dataset=build.dataset.name,
        sample=build.sample,
        matched_by=found.by,
        stage=found.table.name,
        matches=len(found.rows),
        followed=len(followed),
        outcomes=dict(Counter(end.label for end in ends).most_common()),
        rows=_outcomes(build, ends[:limit]),
    )


def _follow(build: Build, table: Table, rows: pl.Series, text: str | None) -> Iterator[_End]:
    followers = [
        build.table(stage.name)
        for stage in build.dataset.stages.values()
        if stage.after and stage.after.name == table.name
    ]
    accounted: set[int] = set()
    for follower in followers:
        kept, dropped = follower.outcomes(rows)
        dropped = dropped.filter(pl.col("reason") != NOT_DRAWN)
        accounted.update(kept[ROW], dropped[ROW])
        yield from (_End(table, row, follower, reason, why) for row, reason, why in dropped.rows())
        if kept.height:
            yield from _follow(build, follower, _narrowed(build, follower, kept, text), text)
    yield from (_End(table, row, reason=NOT_DRAWN if followers else None) for row in rows if row not in accounted)


def _narrowed(build: Build, table: Table, kept: pl.DataFrame, text: str | None) -> pl.Series:
    """Of the rows that one row was split into, those that hold the text or lie within it; failing that, all."""
    if text is None or kept[ROW].is_unique().all():
        return kept["row"]
    *_, loose = text_tests(text)
    squeezed = pl.lit("".join(text.split()))
    inside = holds_text(
        build, table, lambda piece: squeezed.str.contains(piece.str.replace_all(r"\s", ""), literal=True)
    )
    rows = kept.with_columns(table.take(kept["row"], table.columns))
    rows = rows.with_columns(holds=holds_text(build, table, loose), inside=inside)
    best = pl.when(pl.col("holds").any()).then("holds").when(pl.col("inside").any()).then("inside").otherwise(True)
    return rows.filter(best.over(ROW))["row"]


def _in_source_order(ends: list[_End]) -> list[_End]:
    places: dict[_End, list[int]] = {}
    for last, mine in _by_table(ends).items():
        lineage = [np.array([end.row for end in mine])]
        for table in _lineage(last)[:0:-1]:
            lineage.append(table.take(lineage[-1], [ROW])[ROW].to_numpy())
        places |= zip(mine, np.array(lineage[::-1]).T.tolist(), strict=True)
    return sorted(ends, key=places.__getitem__)


def _lineage(table: Table) -> list[Table]:
    return [*(_lineage(table.parent) if table.parent else ()), table]


def _outcomes(build: Build, ends: list[_End]) -> list[RowOutcome]:
    outcomes = {}
    for table, mine in _by_table(ends).items():
        columns = [name for name in table.columns if name not in ("file", "line")]
        stored = table.take([end.row for end in mine], [*columns, "file", "line"])
        shown = display(build, stored[columns].with_columns(why=pl.Series([end.why for end in mine], dtype=pl.String)))
        for end, row, place in zip(mine, shown, stored["file", "line"].rows(), strict=True):
            outcomes[end] = _outcome(end, row.pop("why"), row, *place)
    return [outcomes[end] for end in ends]


def _by_table(ends: list[_End]) -> dict[Table, list[_End]]:
    return {table: [end for end in ends if end.table is table] for table in {end.table for end in ends}}


def _outcome(end: _End, why: str | None, row: dict[str, str | None], file: str, line: int) -> RowOutcome:
    outcome = RowOutcome(
        file=file,
        line=line,
        row=row,
        passed=[table.name for table in ([end.table] if end.given else _lineage(end.table))],
        outcome="dropped" if end.fell_at else "not_drawn" if end.reason else "released",
    )
    if end.fell_at and end.reason:
        outcome.stage, outcome.reason, outcome.description = (
            end.fell_at.name,
            end.reason,
            end.fell_at.record.reasons[end.reason],
        )
        outcome.why = why
    elif not end.reason:
        outcome.split = end.table.name
    return outcome
