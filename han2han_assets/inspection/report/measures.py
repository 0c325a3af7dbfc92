"""The dataset's measures, taken on the rows of each released split."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from han2han_assets.inspection.report.spread import spread
from han2han_assets.pipeline.build import Build
from han2han_assets.pipeline.dataset import Export
from han2han_assets.pipeline.steps import Value, columns_of, evaluate
from han2han_assets.release.exports import row_numbers

MAX_ROWS = 50_000
_BATCH = 1 << 12


@dataclass(frozen=True)
class MeasuredSplit:
    config: str
    split: str
    rows: int
    values: pl.DataFrame  # a column for each measure, of at most `MAX_ROWS` rows
    groups: pl.Series | None  # the group of each of those rows


def measure(build: Build) -> list[MeasuredSplit]:
    """The splits that have rows."""
    measures = build.call(build.dataset.measures)
    found = (_measured(build, export, measures) for export in build.dataset.exports.values() if measures)
    return [split for split in found if split]


def _measured(build: Build, export: Export, measures: Mapping[str, Value]) -> MeasuredSplit | None:
    table, numbers, group = build.table(export.stage.name), row_numbers(build, export), build.dataset.group
    if numbers.is_empty():
        return None
    some = numbers.gather(spread(len(numbers), MAX_ROWS))
    columns = sorted({name for value in measures.values() for name in columns_of(value)})
    batches = (table.take(some.slice(start, _BATCH), columns) for start in range(0, len(some), _BATCH))
    values = pl.concat(
        pl.DataFrame({name: evaluate(batch, value) for name, value in measures.items()}) for batch in batches
    )
    groups = table.take(some, [group]).to_series() if group else None
    return MeasuredSplit(export.config, export.split, len(numbers), values, groups)
