"""Chooses the rows by which a reviewer judges a build: kept ones, dropped ones and masked ones."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from han2han_assets.inspection.report.examples import Example, is_withheld
from han2han_assets.pipeline.batch import KIND, PARTNER
from han2han_assets.pipeline.build import Build
from han2han_assets.pipeline.dataset import Declared
from han2han_assets.pipeline.display import redacted
from han2han_assets.pipeline.steps import NOT_DRAWN
from han2han_assets.release.exports import row_numbers
from han2han_assets.storage.table import ROW, Table
from han2han_assets.text.chat import MESSAGES, plain_text
from han2han_assets.text.draws import spread
from han2han_assets.text.pii import MASKS

KEPT, PER_KIND = 200, 50
_CAUSES, _WITNESSES = 10, 5


@dataclass(frozen=True)
class Sample:
    kind: str
    rows: int  # that it stands for
    examples: list[Example]


@dataclass(frozen=True)
class Dropped:
    causes: list[tuple[str, int]]  # the commonest deciding values
    kinds: list[Sample]


def kept(build: Build) -> list[Example]:
    """Return rows evenly spaced over all the released files."""
    _verify_guard(build)
    exports = build.dataset.exports.values()
    numbers = [row_numbers(build, export) for export in exports]
    starts = np.cumsum([0, *map(len, numbers)])
    chosen, found = spread(int(starts[-1]), KEPT), []
    for export, own, start in zip(exports, numbers, starts, strict=False):
        some = own.gather(chosen[(chosen >= start) & (chosen < start + len(own))] - start)
        rows = _shown(build, build.table(export.stage.name), some)
        found += [Example.of(build.dataset, {"split": export.split} | row) for row in rows]
    return found


def dropped(build: Build) -> dict[str, Dropped]:
    """Return the evidence for each reason that dropped any row."""
    _verify_guard(build)
    found = {}
    for table in map(build.table, build.dataset.stages):
        tallies = table.record.total("tallies")
        if table.parent and any(tallies.get(reason) for reason in table.record.reasons if reason != NOT_DRAWN):
            blank = pl.DataFrame(schema={KIND: pl.String, PARTNER: pl.UInt32})  # version 0.1.0 recorded neither
            records = pl.concat([*table.dropped(), blank], how="diagonal").filter(pl.col("reason") != NOT_DRAWN)
            for (reason,), own in records.partition_by("reason", as_dict=True).items():
                kinds = sorted(own.partition_by(KIND), key=len, reverse=True)[: _CAUSES * 2]
                samples = [_sample(build, table.parent, each) for each in kinds]
                found[str(reason)] = Dropped(_causes(build, table.parent, own), samples)
    return found


def masked(build: Build) -> list[Sample]:
    """Return rows with each kind of mask, from the stage that masked them."""
    _verify_guard(build)
    found = []
    for table in map(build.table, build.dataset.stages):
        tallies = table.record.total("tallies")
        if kinds := {kind: token for kind, token in MASKS.items() if tallies.get(f"masked_{kind}")}:
            name = build.dataset.texts_among(table.stored_columns)[0]
            text = plain_text(pl.col(name)) if build.dataset.schema[name] == MESSAGES else pl.col(name)
            tokens = text.str.extract_many(list(kinds.values())).alias("token")
            holders = pl.concat(
                rows.select(ROW, tokens).explode("token").drop_nulls() for rows in table.batches(name, size=1 << 14)
            )
            for kind, token in kinds.items():
                own = holders.filter(token=token)[ROW].unique(maintain_order=True)
                rows = _shown(build, table, own.gather(spread(len(own), PER_KIND)))
                found.append(Sample(kind, len(own), [Example.of(build.dataset, row) for row in rows]))
    return found


def _sample(build: Build, before: Table, records: pl.DataFrame) -> Sample:
    some = records[spread(records.height, PER_KIND)]
    partners = iter(_shown(build, before, some[PARTNER].drop_nulls()))
    examples = [
        Example.of(build.dataset, row, None if partner is None else next(partners))
        for row, partner in zip(_shown(build, before, some[ROW], some["why"]), some[PARTNER], strict=True)
    ]
    return Sample(records[KIND][0] or "", records.height, examples)


def _causes(build: Build, before: Table, records: pl.DataFrame) -> list[tuple[str, int]]:
    """A value may quote its row, so it is named only if a row that may be shown has it."""
    counted = records.filter(pl.col(PARTNER).is_null()).drop_nulls("why").group_by("why", maintain_order=True)
    ranked = counted.agg(pl.col(ROW).head(_WITNESSES), rows=pl.len()).sort("rows", descending=True, maintain_order=True)
    ranked = ranked.head(_CAUSES).filter(pl.col("rows") > 1)
    witnesses = ranked.explode(ROW).drop_nulls(ROW)
    public = {row["why"] for row in _shown(build, before, witnesses[ROW], witnesses["why"]) if not is_withheld(row)}
    return [(why, rows) for why, rows in ranked.select("why", "rows").rows() if why in public]


def _shown(build: Build, table: Table, rows: pl.Series, why: pl.Series | None = None) -> list[dict[str, Any]]:
    """All the columns are taken, since the guard may know a private row by any of them."""
    if rows.is_empty():
        return []
    return redacted(build, table.take(rows, table.columns).with_columns([] if why is None else [why])).to_dicts()


def _verify_guard(build: Build) -> None:
    """A guard whose private inputs have changed since the build would let their old text through."""
    for name in Declared.of(build.dataset.redact).parameters if build.dataset.redact else ():
        for pin in build.pins(name):
            pin.verify()
