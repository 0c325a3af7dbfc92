"""The dataset's measures on the released rows, and each group's share of them."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import polars as pl

from han2han_assets.inspection.report.bins import Bins
from han2han_assets.pipeline.build import Build
from han2han_assets.pipeline.dataset import Export
from han2han_assets.pipeline.steps import Value, columns_of, evaluate
from han2han_assets.release.exports import row_numbers
from han2han_assets.release.manifest import Manifest
from han2han_assets.text.draws import spread

MAX_ROWS = 50_000
_BATCH = 1 << 12
_MOST_GROUPS = 100
_SPLIT, _GROUP = "_split", "_group"


@dataclass(frozen=True)
class Config:
    """The released files that belong together, such as one language's. They share their scales."""

    name: str
    rows: pl.DataFrame  # a column for each measure, of at most `MAX_ROWS` rows of each split

    @cached_property
    def bins(self) -> dict[str, Bins]:
        return {column.name: Bins.of(column) for column in self.rows.drop(_SPLIT, _GROUP)}

    def by_split(self, name: str) -> dict[str, pl.Series]:
        return {rows[_SPLIT][0]: rows[name] for rows in self.rows.partition_by(_SPLIT)}

    def of_groups(self, groups: list[str]) -> list[pl.Series]:
        rows = self.rows.filter(pl.col(_GROUP).is_in(groups)).drop(_SPLIT, _GROUP)
        return rows.get_columns() if rows.height else []


@dataclass(frozen=True)
class Groups:
    members: dict[str, list[str]]  # largest first; the smallest of very many are taken together
    counts: dict[str, dict[str, int]]  # for the usable rows, then for each split
    cap: float | None

    @property
    def names(self) -> list[str]:
        return list(self.members)

    @classmethod
    def of(cls, build: Build, manifest: Manifest) -> Self | None:
        stages = {stage.name: stage.groups for stage in manifest.stages}
        splits = {export.split: export.stage for export in build.dataset.exports.values()}
        source = next(iter(splits.values())).after
        if source is None or not stages[source.name]:
            return None
        columns = {"usable": stages[source.name]} | {split: stages[stage.name] for split, stage in splits.items()}
        ranked = [name for name, _ in sum(map(Counter, columns.values()), Counter[str]()).most_common()]
        members = {name: [name] for name in ranked[:_MOST_GROUPS]}
        members |= {f"({len(rest):,} others)": rest} if (rest := ranked[_MOST_GROUPS:]) else {}
        counts = {
            column: {label: sum(rows.get(name, 0) for name in names) for label, names in members.items()}
            for column, rows in columns.items()
        }
        cap = build.dataset.group_cap
        return cls(members, counts, getattr(build.section, cap) if cap else None)


def measure(build: Build) -> list[Config]:
    measures, found = build.call(build.dataset.measures), dict[str, list[pl.DataFrame]]()
    for export in build.dataset.exports.values() if measures else ():
        if len(numbers := row_numbers(build, export)):
            found.setdefault(export.config, []).append(_measured(build, export, numbers, measures))
    return [Config(name, pl.concat(frames)) for name, frames in found.items()]


def _measured(build: Build, export: Export, numbers: pl.Series, measures: Mapping[str, Value]) -> pl.DataFrame:
    table, group = build.table(export.stage.name), build.dataset.group
    some = numbers.gather(spread(len(numbers), MAX_ROWS))
    columns = sorted({name for value in measures.values() for name in columns_of(value)})
    batches = (table.take(some.slice(start, _BATCH), columns) for start in range(0, len(some), _BATCH))
    values = pl.concat(
        pl.DataFrame({name: evaluate(batch, value) for name, value in measures.items()}) for batch in batches
    )
    groups = pl.lit(table.take(some, [group]).to_series() if group else None)
    return values.with_columns(pl.lit(export.split).alias(_SPLIT), groups.cast(pl.String).alias(_GROUP))
