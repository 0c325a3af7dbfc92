"""Runs checks on the stored files, and holds the checks that stages get unasked."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
import polars as pl
from pydantic import Field

from han2han_assets.errors import UserError
from han2han_assets.inputs.pins import Pins
from han2han_assets.pipeline.build import Build
from han2han_assets.pipeline.dataset import EXCLUDED, Check, Dataset
from han2han_assets.pipeline.display import DisplayRows, display
from han2han_assets.pipeline.exclusions import SEPARATOR, load_exclusions
from han2han_assets.pipeline.findings import Finding, Measured, NotApplicable, counted
from han2han_assets.pipeline.own_rules import columns_at_hand
from han2han_assets.pipeline.steps import Explode
from han2han_assets.storage.records import Description, Stored
from han2han_assets.storage.store import SIDES
from han2han_assets.storage.table import ROW, Table

_OFFENDERS_SHOWN = 10


class Verdict(Stored):
    asset: str
    name: str
    description: Description
    blocking: bool
    passed: bool
    applies: bool = True
    summary: str | None = None  # what was measured beside its limit, or why the check does not apply
    figures: dict[str, int | float] = Field(default_factory=dict)
    problem: str | None = None
    offenders: DisplayRows = Field(default_factory=list)

    @property
    def blocks(self) -> bool:
        return self.blocking and not self.passed

    @property
    def outcome(self) -> str | None:
        """The result in words."""
        return self.problem or (self.summary if self.applies else f"Does not apply: {self.summary}.")


def tally(verdicts: Iterable[Verdict]) -> dict[str, int]:
    """Return how many passed, and how many came out in each other way, if any did."""
    found = Counter(
        ("passed" if each.applies else "did not apply") if each.passed else "failed" if each.blocking else "warned"
        for each in verdicts
    )
    return {"passed": found["passed"]} | {
        way: found[way] for way in ("failed", "warned", "did not apply") if found[way]
    }


def rows_add_up(rows: Table, build: Build) -> Finding:
    """Rows in = kept + dropped: the stored files hold each incoming row once, and the counts agree with them."""
    steps = build.steps(build.dataset.stages[rows.name], own_rules=())
    splits_rows = any(isinstance(step, Explode) for step in steps)
    for part in rows.record.parts:
        for side in SIDES:
            rows.store.verify(part, side, reread=build.thorough)
        kept, dropped = rows.store.read(part, "kept", [ROW])[ROW], rows.store.read(part, "dropped", [ROW, "reason"])
        accounted = pl.concat([kept.unique() if splits_rows else kept.drop_nulls(), dropped[ROW]])
        times = np.bincount(accounted.to_numpy(), minlength=part.rows_in)
        if len(kept) != part.rows or len(times) != part.rows_in or (times != 1).any():
            return f"Of {part.rows_in:,} rows in, the files hold {len(kept):,} kept and {dropped.height:,} dropped."
        tallied = {reason: count for reason in rows.record.reasons if (count := part.tallies.get(reason))}
        if (found := dict(dropped["reason"].value_counts().rows())) != tallied:
            return f"The stage counted the drops {tallied}, but its files hold {found}."
    return counted(int(rows.starts_in[-1]), len(rows.parent or rows), "incoming rows accounted for")


def schema_holds(rows: Table, build: Build) -> Finding:
    """The columns have their declared types, and no nulls where none are allowed."""
    stage = build.dataset.stages[rows.name]
    declared = build.dataset.schema
    for part in rows.record.parts:
        for name, dtype in rows.store.read(part, "kept").drop(ROW).schema.items():
            if dtype != declared.get(name):
                return f"`{name}` is {dtype}, not {declared.get(name)}."
    # An inherited column that the stage before holds free of nulls was checked there.
    unproven = {*rows.stored_columns, *(stage.after.nullable if stage.after else ())}
    if names := [name for name in rows.columns if name in unproven and name not in stage.nullable]:
        for batch in rows.batches(*names, size=1 << 18):
            if any(batch.null_count().row(0)):
                return rows.take(batch.filter(pl.any_horizontal(pl.all().is_null()))[ROW], rows.columns)
    return None


def exclusions_match(rows: Table, exclude: Pins, build: Build) -> Finding:
    """Each row that is listed under `exclude` matches a row."""
    if not exclude:
        return NotApplicable("the recipe names nothing under `exclude`")
    listed = load_exclusions(build.dataset, exclude, columns_at_hand(build.dataset)).places
    matched = set(pl.concat(rows.dropped()).filter(reason=EXCLUDED)["why"].str.split(SEPARATOR).explode())
    missed = [place for place in listed if place not in matched]
    places = SEPARATOR.join(missed[:_OFFENDERS_SHOWN]) + ("; …" if missed[_OFFENDERS_SHOWN:] else "")
    problem = f"{len(missed):,} of {len(listed):,} excluded rows match nothing that reaches this stage: {places}."
    return counted(len(listed) - len(missed), len(listed), "listed rows match", problem if missed else None)


def checks_on_stage(dataset: Dataset, stage: str) -> list[Check]:
    general = [Check.of(function, on=stage) for function in (rows_add_up, schema_holds)]
    general += [Check.of(exclusions_match, on=stage, blocking=False)] if stage == dataset.host.name else []
    return general + [check for check in dataset.checks if check.on == stage]


def judge(build: Build, check: Check) -> Verdict:
    """Return a check's verdict. If it cannot read its files, it fails and blocks, even a warning."""
    verdict = Verdict(
        asset=check.on, name=check.name, description=check.description, blocking=check.blocking, passed=False
    )
    try:
        rows = build.table(check.on) if check.on in build.dataset.stages else None
        waived = check.unless and getattr(build.section, check.unless)
        finding = (
            NotApplicable(f"`{check.unless}` is set")
            if waived
            else check.function(**build.arguments(check, build=build, thorough=build.thorough, rows=rows))
        )
        if isinstance(finding, NotApplicable):
            return verdict.model_copy(update={"passed": True, "applies": False, "summary": finding.why})
        keys = build.section.model_dump(include=set(check.parameters))
        limits = {key: value for key, value in keys.items() if isinstance(value, int | float)}
        stated = f" ({', '.join(f'{key} is {value}' for key, value in limits.items())})" if limits else ""
        problem = finding.problem if isinstance(finding, Measured) else finding
        if isinstance(problem, pl.DataFrame):
            count = problem.height
            verdict.offenders = display(build, problem.head(_OFFENDERS_SHOWN)) if count else []
            verdict.problem = f"{count:,} offending {'row' if count == 1 else 'rows'}{stated}." if count else None
        else:
            count, verdict.problem = 0, problem
        if isinstance(finding, Measured):
            verdict.summary, verdict.figures = finding.summary, {"measured": finding.value, "limit": finding.limit}
        elif rows and not isinstance(problem, str):
            verdict.summary = f"{count:,} of {len(rows):,} rows offend{stated}"
            verdict.figures = {"offending_rows": count, "limit": 0, "rows_checked": len(rows)}
        verdict.figures |= limits
    except UserError as error:
        verdict.problem, verdict.blocking = str(error), True
    verdict.passed = verdict.problem is None
    return verdict
