"""One pass over a dataset's assets, in which each piece of work happens once, whoever asks first."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock, Timeout

from han2han_assets.errors import plain_errors
from han2han_assets.pipeline.build import Build, Built
from han2han_assets.pipeline.checks import checks_on, judge
from han2han_assets.pipeline.dataset import RELEASE, Declared
from han2han_assets.pipeline.display import DisplayRows, preview_of
from han2han_assets.pipeline.memo import Findings, Memo
from han2han_assets.pipeline.workers import run_in_threads
from han2han_assets.release.manifest import Verdict
from han2han_assets.release.write import release
from han2han_assets.storage.records import Provenance
from han2han_assets.storage.store import WORK

Result = TypeVar("Result")


class Run:
    def __init__(self, build: Build, companions: Sequence["Run"] = ()) -> None:
        self.build = build
        self.companions = companions  # of one Dagster run
        self.seconds: dict[str, float] = {}
        self.recalled: set[str] = set()  # the stages whose verdicts are an earlier build's
        self._outcomes: dict[str, Future[Any]] = {}
        self._lock = threading.Lock()

    def preflight(self) -> None:
        self._once("preflight", self.build.preflight)

    def pin(self) -> Provenance:
        return self._once(self.build.dataset.name, self.build.pin)

    def stage(self, name: str) -> Built:
        return self._once(name, lambda: self.build.run(self.build.dataset.stages[name]))

    def verdicts(self, asset: str) -> list[Verdict]:
        """Those of an earlier build stand, if they passed and this run has found all their files unchanged."""

        def work() -> list[Verdict]:
            checks = checks_on(self.build.dataset, asset)
            stage = self.build.dataset.stages.get(asset)
            just_built = stage and all(map(self._has_built_upstream, [stage, *checks])) and asset in self.seconds
            memo = Memo.of(self.build, asset, "checks", checks) if just_built else None
            if memo and (findings := memo.recall()):
                self.recalled.add(asset)
                return findings.verdicts
            verdicts = list(run_in_threads([partial(judge, self.build, check) for check in checks]))
            if memo and not any(verdict.blocks or verdict.offenders for verdict in verdicts):
                memo.keep(Findings(verdicts=verdicts))
            return verdicts

        return self._once(f"{asset} checks", work)

    def preview(self, stage: str) -> DisplayRows:
        def work() -> DisplayRows:
            guard = self.build.dataset.shown
            memo = Memo.of(self.build, stage, "preview", [Declared(guard)] if guard else [])
            if not (findings := memo.recall()):
                memo.keep(findings := Findings(preview=preview_of(self.build, self.build.table(stage))))
            return findings.preview

        return self._once(f"{stage} preview", work)

    def release(self) -> bool:
        """Dagster blocks only within one run, so the release asks for every stage's verdicts itself."""

        def work() -> bool:
            stages = [self.build.table(name).stage.name for name in self.build.dataset.stages]
            return release(self.build, [verdict for name in stages for verdict in self.verdicts(name)])

        return self._once(RELEASE, work)

    def failure(self) -> BaseException | None:
        """The first error that any piece of work has raised."""
        return next(
            (error for done in list(self._outcomes.values()) if done.done() and (error := done.exception())), None
        )

    def judged(self) -> list[Verdict]:
        """The verdicts reached so far."""
        finished = [done for name, done in list(self._outcomes.items()) if name.endswith(" checks") and done.done()]
        return [verdict for done in finished if not done.exception() for verdict in done.result()]

    def _has_built_upstream(self, declared: Declared) -> bool:
        upstream = self.build.dataset.upstream_of(declared)
        return all(stage.name in self.seconds and self._has_built_upstream(stage) for stage in upstream)

    def _once(self, name: str, work: Callable[[], Result]) -> Result:
        mine: Future[Result] = Future()
        with self._lock:
            outcome: Future[Result] = self._outcomes.setdefault(name, mine)
        if outcome is mine:
            start = time.perf_counter()
            try:
                with plain_errors():
                    result = work()
                self.seconds[name] = time.perf_counter() - start
                mine.set_result(result)
            except BaseException as error:
                mine.set_exception(error)
        return outcome.result()


@contextmanager
def exclusive(out: Path, on_wait: Callable[[str], object]) -> Iterator[None]:
    """Hold the output folder. The lock goes with the process, so a killed build leaves none behind."""
    lock = FileLock(out / WORK / "lock")
    with plain_errors():
        (out / WORK).mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            on_wait(f"Another build is using {out}. Waiting for it.")
            lock.acquire()
    try:
        yield
    finally:
        lock.release()
