"""All that the report says of one dataset. A part whose files are damaged is left out, and says why."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import TypeVar

from han2han_assets.errors import UserError, plain_errors
from han2han_assets.inputs.pins import all_pins
from han2han_assets.inspection.report import evidence, funnel
from han2han_assets.inspection.report.examples import Example
from han2han_assets.inspection.report.measures import Config, Groups, measure
from han2han_assets.inspection.report.staleness import overtaken
from han2han_assets.pipeline.build import Build
from han2han_assets.pipeline.checks import Verdict, tally
from han2han_assets.pipeline.dataset import RELEASE, Dataset
from han2han_assets.pipeline.section import Section
from han2han_assets.pipeline.verdict_memo import standing_verdicts
from han2han_assets.release.checks import checks_on, compared_with_recipe
from han2han_assets.release.manifest import Manifest

Part = TypeVar("Part")


class Chapter:
    def __init__(self, build: Build, current: Section | None = None) -> None:
        """`current` is today's recipe, if the user has named one."""
        self._build = build
        self.dataset: Dataset = build.dataset
        self.manifest = Manifest.of(build.out, build.dataset)
        self.name = self.manifest.fingerprint[:12]
        self.notices = overtaken(build, current)
        self.funnel = funnel.sections(self.dataset, self.manifest)
        self.costliest = funnel.costliest(self.funnel)
        self.gaps: dict[str, str] = {}  # why a part is missing, once it has been asked for
        self.verdicts = [
            verdict.model_copy(update={"problem": self._without_paths(verdict.problem or "")})
            for asset in (*build.dataset.stages, RELEASE)
            for verdict in standing_verdicts(build, asset, checks_on(build.dataset, asset))[0]
        ]
        self.tally = tally(self.verdicts)
        self.failed = [verdict for verdict in self.verdicts if verdict.blocks]
        self.warned = [verdict for verdict in self.verdicts if not verdict.blocking and not verdict.passed]

    @property
    def state(self) -> str:
        return "Not sound" if self.failed else "Out of date" if self.notices else "Sound"

    @cached_property
    def configs(self) -> list[Config]:
        return self._attempt("splits", measure) or []

    @cached_property
    def groups(self) -> Groups | None:
        return self._attempt("groups", lambda build: Groups.of(build, self.manifest))

    @cached_property
    def kept(self) -> list[Example]:
        return self._rows("kept", evidence.kept) or []

    @cached_property
    def dropped(self) -> dict[str, evidence.Dropped]:
        return self._rows("dropped", evidence.dropped) or {}

    @cached_property
    def masked(self) -> list[evidence.Sample]:
        return self._rows("masked", evidence.masked) or []

    def offenders(self, verdict: Verdict) -> list[Example]:
        """No rows if the dropped ones could not be shown, since the guard may be at fault."""
        shown = self.dropped or "dropped" not in self.gaps
        return [Example.of(self.dataset, row) for row in verdict.offenders] if shown else []

    def _attempt(self, name: str, work: Callable[[Build], Part]) -> Part | None:
        try:
            with plain_errors():
                return work(self._build)
        except UserError as error:
            self.gaps[name] = self._without_paths(str(error))
            return None

    @cached_property
    def _names(self) -> dict[str, str]:
        """What to call each local path of the build, and of today's recipe, whose names may be private."""
        build = self._build
        names = dict.fromkeys((build.current or build.section).local_paths(), "one of its paths")
        with suppress(UserError):
            names |= {str(pin.path): pin.name for pin in all_pins(build.held_out_now)}
        return names | {str(pin.path): pin.name for pin in all_pins(build.provenance.inputs)}

    def _rows(self, name: str, work: Callable[[Build], Part]) -> Part | None:
        if any(verdict.name == compared_with_recipe.__name__ for verdict in self.failed):
            self.gaps[name] = "The recipe names private text that these rows were not compared with."
            return None
        return self._attempt(name, work)

    def _without_paths(self, message: str) -> str:
        """Inputs by their names, and our own files from the output folder."""
        for path, name in sorted(self._names.items() if message else (), key=lambda pair: -len(pair[0])):
            message = message.replace(path, name)
        return message.replace(f"{self._build.out.absolute()}/", "")
