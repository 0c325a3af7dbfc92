"""The work of one dataset's assets and checks in one Dagster run. Dagster decides which of it happens, and when."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial

from han2han_assets.errors import TooFewRowsError, UserError, plain_errors
from han2han_assets.orchestration.versions import code_versions
from han2han_assets.pipeline.build import Build, Progress
from han2han_assets.pipeline.checks import Verdict, judge
from han2han_assets.pipeline.dataset import RELEASE, Declared
from han2han_assets.pipeline.display import DisplayRows, preview_of
from han2han_assets.pipeline.pinning import Pinning
from han2han_assets.pipeline.provenance import Provenance
from han2han_assets.pipeline.running import Built, Cluster, run_stage
from han2han_assets.pipeline.shortage import where_rows_went
from han2han_assets.pipeline.verdict_memo import Memo, Remembered
from han2han_assets.pipeline.workers import run_in_threads
from han2han_assets.release.checks import checks_on
from han2han_assets.release.manifest import Manifest, refuse_mixing
from han2han_assets.release.restore import build_behind
from han2han_assets.release.write import release


@dataclass(eq=False)
class Run:
    build: Build
    cluster: Cluster | None = None
    progress: Progress = lambda key, done, total: None
    update: bool = False  # resolve Hub branches afresh
    built: dict[str, Built] = field(default_factory=dict)
    judged: dict[str, list[Verdict]] = field(default_factory=dict)
    recalled: set[str] = field(default_factory=set)  # the stages whose verdicts are an earlier build's
    seconds: dict[str, float] = field(default_factory=dict)
    unchanged: bool | None = None  # whether the release was there already, once it is made

    @cached_property
    def preflight(self) -> Pinning:
        with plain_errors():
            refuse_mixing(self.build.out, self.build.dataset.name, self.build.sample)
            return Pinning(self.build, self.progress, update=self.update)

    @cached_property
    def versions(self) -> dict[str, str]:
        return code_versions(self.build)

    def pin(self) -> Provenance:
        with self._working_on(self.build.dataset.name):
            return self.preflight.pin()

    def stage(self, name: str) -> Built:
        build, stage = self.build, self.build.dataset.stages[name]
        with self._working_on(name):
            try:
                self.built[name] = run_stage(build, stage, self.progress, self.cluster)
            except TooFewRowsError as error:
                raise UserError(f"{error}\n{where_rows_went(build, stage.ancestry[-2].name)}") from None
            released = Manifest.find(build.out, build.dataset)
            kept = [each.fingerprint for each in released.stages] if released else []
            build.store(name).sweep([build.fingerprint(name), *kept])
        return self.built[name]

    def preview(self, stage: str) -> DisplayRows:
        redact = self.build.dataset.redact
        with plain_errors():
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

    def release(self) -> bool:
        """Write the release. Dagster blocks only within one run, so this asks for every stage's verdicts itself."""
        build = self.build
        with self._working_on(RELEASE):
            stages = [build.table(name).name for name in build.dataset.stages]
            self.unchanged = release(build, [verdict for name in stages for verdict in self._judge(build, name)])
        return self.unchanged

    def _judge(self, build: Build, asset: str) -> list[Verdict]:
        """Run the checks, unless an earlier build's verdicts stand: this run has found all their files unchanged."""
        if build is self.build and asset in self.judged:
            return self.judged[asset]
        checks = checks_on(build.dataset, asset)
        read = {asset, *(name for check in checks for name in build.dataset.upstream_of(check))}
        verified = build is self.build and build.dataset.reuse and all(map(self._has_built, read))
        memo = Memo.of(build, asset, "checks", checks) if verified else None
        if memo and (found := memo.recall()):
            self.recalled.add(asset)
            verdicts = found.verdicts
        else:
            with self._working_on(f"{asset} checks"):
                verdicts = list(run_in_threads([partial(judge, build, check) for check in checks]))
            if memo and not any(verdict.blocks or verdict.offenders for verdict in verdicts):
                memo.keep(Remembered(verdicts=verdicts))
        if build is self.build:
            self.judged[asset] = verdicts
        return verdicts

    def _has_built(self, name: str) -> bool:
        dataset = self.build.dataset
        return name in self.built and all(map(self._has_built, dataset.upstream_of(dataset.stages[name])))

    @contextmanager
    def _working_on(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        with plain_errors():
            yield
        self.seconds[name] = time.perf_counter() - start
