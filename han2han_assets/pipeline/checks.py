"""Runs checks on the stored files, and holds the two checks that every stage gets."""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from han2han_assets.errors import UserError
from han2han_assets.pipeline.build import Build
from han2han_assets.pipeline.dataset import RELEASE, Check, Dataset, Finding
from han2han_assets.pipeline.display import show
from han2han_assets.pipeline.steps import ROW, Explode
from han2han_assets.release.checks import (
    compared_with_recipe,
    files_match_manifest,
    files_match_stages,
    terms_hold,
)
from han2han_assets.release.counts import counts_as_published
from han2han_assets.release.manifest import Verdict
from han2han_assets.storage.store import SIDES
from han2han_assets.storage.table import Table

_OFFENDERS_SHOWN = 10


def rows_add_up(rows: Table, build: Build) -> Finding:
    """Rows in = kept + dropped: the stored files hold each incoming row once, and the counts agree with them."""
    if rows.parent is not None and rows.starts_in[-1] != len(rows.parent):
        return f"{len(rows.parent):,} rows came in, but {rows.starts_in[-1]:,} are accounted for."
    splits_rows = any(isinstance(step, Explode) for step in build.steps(rows.stage))
    for part in rows.record.parts:
        for side in SIDES:
            rows.store.verify(part, side, reread=build.thorough)
        kept, dropped = rows.store.read(part, "kept", [ROW])[ROW], rows.store.read(part, "dropped", [ROW, "reason"])
        accounted = pl.concat([kept.unique() if splits_rows else kept, dropped[ROW]])
        times = np.bincount(accounted.to_numpy(), minlength=part.rows_in)
        if len(kept) != part.rows or len(times) != part.rows_in or (times != 1).any():
            return f"Of {part.rows_in:,} rows in, the files hold {len(kept):,} kept and {dropped.height:,} dropped."
        counted = {reason: count for reason in rows.record.reasons if (count := part.tallies.get(reason))}
        if (found := dict(dropped["reason"].value_counts().rows())) != counted:
            return f"The stage counted the drops {counted}, but its files hold {found}."
    return None


def schema_holds(rows: Table, build: Build) -> Finding:
    """The columns have their declared types, and no nulls where none are allowed."""
    stage = rows.stage
    declared = {name: build.dataset.columns[name].dtype for name in stage.columns}
    for part in rows.record.parts:
        for name, dtype in rows.store.read(part, "kept").drop(ROW).schema.items():
            if dtype != declared.get(name):
                return f"`{name}` is {dtype}, not {declared.get(name)}."
    # An inherited column that the stage before holds free of nulls was checked there.
    unproven = {*rows.stored_columns, *(stage.after.nullable if stage.after else ())}
    if names := [name for name in stage.columns if name in unproven and name not in stage.nullable]:
        for batch in rows.batches(*names, size=1 << 18):
            if any(batch.null_count().row(0)):
                return rows.take(batch.filter(pl.any_horizontal(pl.all().is_null()))[ROW], stage.columns)
    return None


def checks_on(dataset: Dataset, asset: str) -> list[Check]:
    general: Sequence[Callable[..., Finding]] = [rows_add_up, schema_holds]
    if asset == RELEASE:
        compared = [compared_with_recipe] if dataset.pin_held_out else []
        general = [files_match_manifest, files_match_stages, terms_hold, *compared]
    return [
        *(Check(function, asset) for function in general),
        *([Check(counts_as_published, asset, blocking=False)] if asset == RELEASE else []),
        *(check for check in dataset.checks if check.on == asset),
    ]


def judge(build: Build, check: Check) -> Verdict:
    """A check fails when it finds offenders. If it cannot read its files, it fails and blocks, even a warning."""
    verdict = Verdict(
        asset=check.on, name=check.name, description=check.description, blocking=check.blocking, passed=False
    )
    try:
        given = {"rows": build.table(check.on)} if "rows" in check.parameters else {}
        finding = check.function(**build.arguments(check, build=build, thorough=build.thorough, **given))
        if not isinstance(finding, pl.DataFrame):
            verdict.problem = finding
        elif finding.height:
            verdict.problem = f"{finding.height:,} offending row{'s' * (finding.height > 1)}{_limits(build, check)}."
            verdict.offenders = show(build, finding.head(_OFFENDERS_SHOWN))
    except UserError as error:
        verdict.problem, verdict.blocking = str(error), True
    verdict.passed = verdict.problem is None
    return verdict


def _limits(build: Build, check: Check) -> str:
    """The recipe's numbers that the check holds the rows to."""
    keys = build.section.model_dump(include=set(check.parameters))
    numbers = ", ".join(f"{key} is {value}" for key, value in keys.items() if isinstance(value, int | float))
    return f" ({numbers})" if numbers else ""
