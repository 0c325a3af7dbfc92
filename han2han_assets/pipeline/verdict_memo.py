"""Keeps a stage's verdicts and preview for as long as its files, and all else that they read, stay the same."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import Self

from pydantic import Field

from han2han_assets.errors import UserError
from han2han_assets.pipeline.build import Build
from han2han_assets.pipeline.checks import Verdict, judge
from han2han_assets.pipeline.code import code_of
from han2han_assets.pipeline.dataset import Check, Declared
from han2han_assets.pipeline.display import DisplayRows, preview_of
from han2han_assets.progress import tracked
from han2han_assets.storage.files import fingerprint
from han2han_assets.storage.records import Record
from han2han_assets.storage.store import SIDES
from han2han_assets.workers import run_in_threads


class Remembered(Record):
    key: str = ""
    verdicts: list[Verdict] = Field(default_factory=list)
    preview: DisplayRows = Field(default_factory=list)


@dataclass(frozen=True)
class Memo:
    path: Path
    key: str

    @classmethod
    def of(cls, build: Build, stage: str, name: str, functions: Sequence[Declared], *more: object) -> Self:
        stages = {stage, *(other for function in functions for other in build.dataset.upstream_of(function))}
        records = [build.table(other).record.model_dump_json() for other in sorted(stages)]
        declared = [(build.signature(function), function.description) for function in functions]
        code = code_of(judge), code_of(preview_of), str(build.dataset.columns), build.dataset.stages[stage].nullable
        return cls(build.work / f"{stage}.{name}.json", fingerprint(records, declared, code, more))

    def recall(self) -> Remembered | None:
        found = Remembered.load(self.path)
        return found if found and found.key == self.key else None

    def keep(self, found: Remembered) -> None:
        with suppress(OSError):  # a folder may be read-only
            found.model_copy(update={"key": self.key}).save(self.path)


def standing_verdicts(build: Build, stage: str, checks: Sequence[Check]) -> tuple[list[Verdict], bool]:
    """Return a stage's verdicts, and whether they are earlier ones: those stand while no file behind them changes."""
    memo = None
    if build.dataset.reuse and not build.thorough and stage in build.dataset.stages and _intact(build, stage, checks):
        memo = Memo.of(build, stage, "checks", checks)
        if found := memo.recall():
            return found.verdicts, True
    results = run_in_threads([partial(judge, build, check) for check in checks])
    verdicts = list(tracked(f"checks of {build.key(stage)}", results, len(checks)))
    if memo and not any(verdict.blocks or verdict.offenders for verdict in verdicts):
        memo.keep(Remembered(verdicts=verdicts))
    return verdicts, False


def _intact(build: Build, stage: str, checks: Sequence[Check]) -> bool:
    dataset = build.dataset
    stages = {stage, *(name for check in checks for name in dataset.upstream_of(check))}
    for name in reversed(dataset.stages):
        stages.update(dataset.upstream_of(dataset.stages[name]) if name in stages else ())
    try:
        for table in map(build.table, stages):
            for part, side in product(table.record.parts, SIDES):
                table.store.verify(part, side)
        for pin in (pin for check in checks for name in build.reads(check) for pin in build.pins(name)):
            pin.verify()
    except UserError:
        return False
    return True
