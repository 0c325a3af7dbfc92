"""All that the report says of one dataset. A part whose files are damaged is left out, and says why."""

from collections.abc import Callable
from functools import cached_property
from typing import TypeVar

import polars as pl
from markupsafe import Markup

from han2han_assets.errors import UserError, plain_errors
from han2han_assets.inputs.pins import all_pins
from han2han_assets.inspection.report import charts
from han2han_assets.inspection.report.bins import Bins
from han2han_assets.inspection.report.examples import Example, dropped_examples
from han2han_assets.inspection.report.groups import Groups
from han2han_assets.inspection.report.measures import MeasuredSplit, measure
from han2han_assets.pipeline.build import Build
from han2han_assets.pipeline.checks import Verdict
from han2han_assets.pipeline.dataset import RELEASE, Dataset
from han2han_assets.pipeline.verdict_memo import standing_verdicts
from han2han_assets.release.checks import checks_on
from han2han_assets.release.manifest import Manifest

Part = TypeVar("Part")


class Chapter:
    def __init__(self, build: Build) -> None:
        self._build = build
        self.dataset: Dataset = build.dataset
        self.manifest = Manifest.of(build.out, build.dataset)
        self.gaps: dict[str, str] = {}  # why a part is missing
        self.verdicts = [
            verdict.model_copy(update={"problem": self._without_paths(verdict.problem or "")})
            for asset in (*build.dataset.stages, RELEASE)
            for verdict in standing_verdicts(build, asset, checks_on(build.dataset, asset))[0]
        ]
        self.splits = self._attempt("splits", lambda: measure(build)) or []
        self.groups = self._attempt("groups", lambda: Groups.of(build, self.manifest))
        self.examples = self._attempt("examples", lambda: dropped_examples(build)) or {}

    @property
    def failed(self) -> list[Verdict]:
        return [verdict for verdict in self.verdicts if verdict.blocks]

    @property
    def warned(self) -> list[Verdict]:
        return [verdict for verdict in self.verdicts if not verdict.blocking and not verdict.passed]

    @cached_property
    def configs(self) -> dict[str, list[MeasuredSplit]]:
        names = dict.fromkeys(split.config for split in self.splits)
        return {name: [split for split in self.splits if split.config == name] for name in names}

    def offenders(self, verdict: Verdict) -> list[Example]:
        """No rows if the dropped ones could not be shown, since the guard may be at fault."""
        return [] if "examples" in self.gaps else [Example.of(self.dataset, row) for row in verdict.offenders]

    def distributions(self) -> list[Markup]:
        return [
            charts.distribution(
                f"{name} ({config})" if len(self.configs) > 1 else name,
                {split.split: split.values[name] for split in splits},
                bins,
            )
            for name, bins in self._bins.items()
            for config, splits in self.configs.items()
        ]

    def by_group(self) -> Markup | None:
        groups = [split.groups for split in self.splits if split.groups is not None]
        return charts.by_group(self._values, pl.concat(groups), self._bins) if groups else None

    @cached_property
    def _values(self) -> pl.DataFrame:
        return pl.concat(split.values for split in self.splits)

    @cached_property
    def _bins(self) -> dict[str, Bins]:
        return {column.name: Bins.of(column) for column in self._values} if self.splits else {}

    def _attempt(self, name: str, work: Callable[[], Part]) -> Part | None:
        try:
            with plain_errors():
                return work()
        except UserError as error:
            self.gaps[name] = self._without_paths(str(error))
            return None

    def _without_paths(self, message: str) -> str:
        """Inputs by their names, and our own files from the output folder."""
        for pin in sorted(all_pins(self._build.provenance.inputs), key=lambda pin: -len(str(pin.path))):
            message = message.replace(str(pin.path), pin.name)
        return message.replace(f"{self._build.out.absolute()}/", "")
