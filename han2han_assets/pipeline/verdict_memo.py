"""Keeps a stage's verdicts and preview for as long as its files, and all else that they read, stay the same."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import Field

from han2han_assets.pipeline.build import Build
from han2han_assets.pipeline.checks import Verdict, judge
from han2han_assets.pipeline.code import code_of
from han2han_assets.pipeline.dataset import Declared
from han2han_assets.pipeline.display import DisplayRows, preview_of
from han2han_assets.storage.files import fingerprint
from han2han_assets.storage.records import Record


class Remembered(Record):
    key: str = ""
    verdicts: list[Verdict] = Field(default_factory=list)
    preview: DisplayRows = Field(default_factory=list)


@dataclass(frozen=True)
class Memo:
    path: Path
    key: str

    @classmethod
    def of(cls, build: Build, stage: str, name: str, functions: Sequence[Declared]) -> Self:
        stages = {stage, *(other for function in functions for other in build.dataset.upstream_of(function))}
        records = [build.table(other).record.model_dump_json() for other in sorted(stages)]
        declared = [(build.signature(function), function.description) for function in functions]
        code = code_of(judge), code_of(preview_of), str(build.dataset.columns), build.dataset.stages[stage].nullable
        return cls(build.work / f"{stage}.{name}.json", fingerprint(records, declared, code))

    def recall(self) -> Remembered | None:
        found = Remembered.load(self.path)
        return found if found and found.key == self.key else None

    def keep(self, found: Remembered) -> None:
        found.model_copy(update={"key": self.key}).save(self.path)
