"""Keeps what was worked out from a stage's stored rows, for as long as those very files stay."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import Field

from han2han_assets.pipeline.build import Build
from han2han_assets.pipeline.dataset import Declared
from han2han_assets.pipeline.display import DisplayRows
from han2han_assets.release.manifest import Verdict
from han2han_assets.storage.files import fingerprint
from han2han_assets.storage.records import Record


class Findings(Record):
    key: str = ""
    verdicts: list[Verdict] = Field(default_factory=list)
    preview: DisplayRows = Field(default_factory=list)


@dataclass(frozen=True)
class Memo:
    path: Path
    key: str

    @classmethod
    def of(cls, build: Build, stage: str, name: str, functions: Sequence[Declared]) -> Self:
        """For the results of `functions` on a stage. It lapses with their code, or with anything that they read."""
        stages = {stage, *(other.name for function in functions for other in build.dataset.upstream_of(function))}
        records = [build.table(other).record.model_dump_json() for other in sorted(stages)]
        key = fingerprint(records, [build.signature(function) for function in functions])
        return cls(build.work / f"{stage}.{name}.json", key)

    def recall(self) -> Findings | None:
        findings = Findings.load(self.path)
        return findings if findings and findings.key == self.key else None

    def keep(self, findings: Findings) -> None:
        findings.model_copy(update={"key": self.key}).save(self.path)
