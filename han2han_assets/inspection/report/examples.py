"""Rows as the report shows them, and the choice of a few dropped ones for each reason."""

from dataclasses import dataclass, field
from typing import Self

import polars as pl

from han2han_assets.inspection.report.spread import spread
from han2han_assets.pipeline.build import Build
from han2han_assets.pipeline.dataset import Dataset, Declared
from han2han_assets.pipeline.display import WITHHELD, display
from han2han_assets.pipeline.steps import NOT_DRAWN
from han2han_assets.storage.table import ROW

_PER_REASON = 3
_CHARACTERS = 280


@dataclass(frozen=True)
class Example:
    texts: dict[str, str] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    why: str | None = None
    withheld: bool = False

    @classmethod
    def of(cls, dataset: Dataset, shown: dict[str, str | None]) -> Self:
        """From a row that `display` gave. Of a withheld row nothing stays, since even its id names it."""
        if WITHHELD in shown.values():
            return cls(withheld=True)
        cells = {name: value for name, value in shown.items() if value}
        why = cells.pop("why", None)
        prose = dataset.texts_among(cells)
        texts = {name: value for name, value in cells.items() if name in prose}
        return cls(texts, {name: value for name, value in cells.items() if name not in prose}, why)


def dropped_examples(build: Build) -> dict[str, list[Example]]:
    """For each reason that dropped any, a few rows from all over the input."""
    _verify_guard(build)
    examples: dict[str, list[Example]] = {}
    for table in map(build.table, build.dataset.stages):
        tallies = table.record.total("tallies")
        reasons = [reason for reason in table.record.reasons if reason != NOT_DRAWN and tallies.get(reason)]
        if not reasons or table.parent is None:
            continue
        dropped = pl.concat(table.dropped())
        places = ((dropped["reason"] == reason).arg_true() for reason in reasons)
        some = dropped[pl.concat(found.gather(spread(len(found), _PER_REASON)) for found in places)]
        # All the columns, since the guard may know a private row by any of them.
        rows = table.parent.take(some[ROW], table.parent.columns).with_columns(some["why"])
        for reason, shown in zip(some["reason"], display(build, rows, limit=_CHARACTERS), strict=True):
            examples.setdefault(reason, []).append(Example.of(build.dataset, shown))
    return examples


def _verify_guard(build: Build) -> None:
    """A guard whose private inputs have changed since the build would let their old text through."""
    for name in Declared.of(build.dataset.redact).parameters if build.dataset.redact else ():
        for pin in build.pins(name):
            pin.verify()
