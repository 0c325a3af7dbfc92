"""The work of one dataset's assets and checks in one Dagster run. Dagster decides which of it happens, and when."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

from han2han_assets.errors import TooFewRowsError, UserError, plain_errors
from han2han_assets.inspection.report.files import remove_pages
from han2han_assets.orchestration.versions import code_versions
from han2han_assets.pipeline.build import UNRELEASED, Build
from han2han_assets.pipeline.checks import Verdict
from han2han_assets.pipeline.dataset import RELEASE, Declared
from han2han_assets.pipeline.display import DisplayRows, preview_of
from han2han_assets.pipeline.pinning import Pinning
from han2han_assets.pipeline.provenance import Provenance
from han2han_assets.pipeline.running import Built, Cluster, run_stage
from han2han_assets.pipeline.shortage import where_rows_went
from han2han_assets.pipeline.verdict_memo import Memo, Remembered, standing_verdicts
from han2han_assets.release.checks import checks_on
from han2han_assets.release.manifest import Manifest, refuse_mixing
from han2han_assets.release.restore import build_behind
from han2han_assets.release.write import release

CHECKS, PREVIEWS = "all checks", "all previews"  # keys of `seconds`, beside the assets


@dataclass(eq=False)
class Run:
    build: Build
    cluster: Cluster | None = None
    update: bool = False  # resolve Hub branches afresh
    built: dict[str, Built] = field(default_factory=dict)
    judged: dict[str, list[Verdict]] = field(default_factory=dict)
    recalled: set[str] = field(default_factory=set)  # the stages whose verdicts are an earlier build's
    seconds: dict[str, float] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)  # what downstream assets have found
    unchanged: bool | None = None  # whether the release was there already, once it is made

    @cached_property
    def preflight(self) -> Pinning:
        with self.working_on(self.build.dataset.name):
            refuse_mixing(self.build.out, self.build.dataset.name, self.build.sample)
            if Manifest.expected(self.build.out, self.build.dataset):
                self.build.work.mkdir(parents=True, exist_ok=True)
                (self.build.work / UNRELEASED).touch()
            return Pinning(self.build, update=self.update)

    @cached_property
    def versions(self) -> dict[str, str]:
        return code_versions(self.build)

    def pin(self) -> Provenance:
        pinning = self.preflight
        with self.working_on(self.build.dataset.name):
            return pinning.pin()

    def stage(self, name: str) -> Built:
        build, stage = self.build, self.build.dataset.stages[name]
        with self.working_on(name):
            try:
                self.built[name] = run_stage(build, stage, self.cluster)
            except TooFewRowsError as error:
                raise UserError(f"{error}\n{where_rows_went(build, stage.ancestry[-2].name)}") from None
            released = Manifest.find(build.out, build.dataset)
            kept = [each.fingerprint for each in released.stages] if released else []
            build.store(name).sweep([build.fingerprint(name), *kept])
        return self.built[name]

    def preview(self, stage: str) -> DisplayRows:
        redact = self.build.dataset.redact
        with self.working_on(PREVIEWS):
            memo = Memo.of(self.build, stage, "preview", [Declared.of(redact)] if redact else [])
            if not (self.build.dataset.reuse and (found := memo.recall())):
                memo.keep(found := Remembered(preview=preview_of(self.build, self.build.table(stage))))
        return found.preview

    def verdicts(self, asset: str) -> list[Verdict]:
        """Return an asset's check results. One that this run has not made is judged by the recipe that made it."""
        made_here = asset in self.seconds or self.build.thorough
        with plain_errors():
            build = (
                self.build if made_here else build_behind(self.build.dataset, self.build.out, asset, self.build.section)
            )
            return self._judge(build, asset)

    def release(self) -> None:
        """Write the release. Dagster blocks only within one run, so this asks for every stage's verdicts itself."""
        build = self.build
        with plain_errors():
            stages = [build.table(name).name for name in build.dataset.stages]
        verdicts = [verdict for name in stages for verdict in self._judge(build, name)]
        with self.working_on(RELEASE):
            self.unchanged = release(build, verdicts)
            (build.work / UNRELEASED).unlink(missing_ok=True)
            if not self.unchanged:
                remove_pages(build.out, build.dataset.name, [path.stem for path in build.out.glob("stats/*.json")])

    def _judge(self, build: Build, asset: str) -> list[Verdict]:
        if build is self.build and asset in self.judged:
            return self.judged[asset]
        with self.working_on(CHECKS):
            verdicts, recalled = standing_verdicts(build, asset, checks_on(build.dataset, asset))
        self.recalled |= {asset} if recalled else set()
        if build is self.build:
            self.judged[asset] = verdicts
        return verdicts

    @contextmanager
    def working_on(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        with plain_errors():
            yield
        self.seconds[name] = self.seconds.get(name, 0) + time.perf_counter() - start
