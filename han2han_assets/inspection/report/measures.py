"""The dataset's measures, taken on the rows of each released split."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from han2han_assets.inspection.report.spread import spread
from han2han_assets.pipeline.build import Build
from han2han_assets.pipeline.dataset import Declared
from han2han_assets.pipeline.steps import Value, columns_of, evaluate
from han2han_assets.release.checks import plan_of
from han2han_assets.release.exports import Export

MAX_ROWS = 50_000
_BATCH = 1 << 12


@dataclass(frozen=True)
class Measured:
    config: str
    split: str
    rows: int
    values: pl.DataFrame  # a column for each measure, of at most `MAX_ROWS` rows
    groups: pl.Series | None  # the group of each of those rows


def exports_of(build: Build) -> list[Export]:
    return [file for file in plan_of(build).files.values() if isinstance(file, Export)]


def measure(build: Build) -> list[Measured]:
    """The splits that have rows."""
    declared = Declared(build.dataset.measures)
    measures = declared.function(**build.arguments(declared))
    found = (_measured(export, measures, build.dataset.group) for export in exports_of(build) if measures)
    return [split for split in found if split]


def _measured(export: Export, measures: Mapping[str, Value], group: str | None) -> Measured | None:
    table = export.table
    numbers = pl.int_range(len(table), eager=True)
    if export.where is not None:
        numbers = numbers.filter(evaluate(table.read(*columns_of(export.where)), export.where))
    if numbers.is_empty():
        return None
    some = numbers.gather(spread(len(numbers), MAX_ROWS))
    columns = sorted({name for value in measures.values() for name in columns_of(value)})
    batches = (table.take(some.slice(start, _BATCH), columns) for start in range(0, len(some), _BATCH))
    values = pl.concat(
        pl.DataFrame({name: evaluate(batch, value) for name, value in measures.items()}) for batch in batches
    )
    groups = table.take(some, [group]).to_series() if group else None
    return Measured(export.config, export.split, len(numbers), values, groups)
