"""One dataset under one recipe: pins its inputs, fingerprints its stages, and runs or reuses them."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from han2han_assets.errors import UserError, plain_errors
from han2han_assets.inputs.pins import Inputs, Pin, all_pins, pins_of
from han2han_assets.inputs.resolver import Resolver
from han2han_assets.once import once
from han2han_assets.pipeline.cluster import run_on_cluster
from han2han_assets.pipeline.code import code_of
from han2han_assets.pipeline.dataset import Dataset, Declared, Stage
from han2han_assets.pipeline.preflight import Rehearsal, try_inputs
from han2han_assets.pipeline.sample import with_sample
from han2han_assets.pipeline.section import Section
from han2han_assets.pipeline.steps import Draw, Steps, Survey, is_reusable, reasons_of
from han2han_assets.pipeline.tasks import ReadFile, RunSteps, Task, spans_of
from han2han_assets.pipeline.workers import run_in_threads
from han2han_assets.release.manifest import Manifest, refuse_mixing
from han2han_assets.storage.files import clear_leftovers, fingerprint
from han2han_assets.storage.records import Part, Provenance, StageRecord, identity_of
from han2han_assets.storage.store import WORK, Store
from han2han_assets.storage.table import Table

Progress = Callable[[str, int, int], None]  # an asset's key, its tasks done, and its tasks in all

_MOST_SHIPMENTS = 256  # of one stage to a cluster, since a worker plans the whole stage for each


@dataclass(frozen=True)
class Built:
    table: Table
    tasks: int
    reused: int


@dataclass(eq=False)
class Build:
    dataset: Dataset
    section: Section
    out: Path
    sample: bool
    cluster: str | None = None  # a Dask scheduler's address
    progress: Progress = lambda key, done, total: None
    update: bool = False  # resolve Hub branches afresh
    thorough: bool = False  # checks take no shortcut
    current: Section | None = None  # the recipe's section, where `section` is that of an earlier release
    _pinned: tuple[Section, list[Pin], Inputs] | None = None
    _head: Provenance | None = None
    _fingerprints: dict[str, str] = field(default_factory=dict)
    _tables: dict[str, Table] = field(default_factory=dict)

    @classmethod
    def released(
        cls, dataset: Dataset, out: Path, section_type: type[Section], current: Section | None = None
    ) -> "Build":
        """The build behind the current release, whatever has happened to the recipe since."""
        manifest = Manifest.of(out, dataset)
        head = Provenance.load(Store(out / WORK / dataset.name / "release").record_path(manifest.fingerprint))
        if head is None:
            raise UserError(f"The stages of {dataset.name} are gone from {out / WORK}. Run `han2han build` again.")
        fingerprints = {stage.name: stage.fingerprint for stage in manifest.stages} | {"release": manifest.fingerprint}
        section = section_type.model_validate(head.section)
        head = head.moved_to(out)
        build = cls(dataset, section, out, head.sample, thorough=True, current=current, _head=head)
        build._fingerprints = fingerprints
        if not all(
            pin.checksum.holds(pin.path)
            for role in head.inputs.keys() - {"files"}
            for pin in pins_of(head.inputs[role])
        ):
            with suppress(UserError):  # the checks that need the files say so
                build._head = head.found_among(all_pins(build.held_out_now))
        return build

    @property
    def work(self) -> Path:
        return self.out / WORK / self.dataset.name

    def key(self, name: str) -> str:
        return f"{self.dataset.name}/{name}"

    def store(self, name: str) -> Store:
        return Store(self.work / name)

    def preflight(self) -> None:
        """Raise what would stop the build, without a large download."""
        if self._pinned is not None:
            return
        clear_leftovers(self.work, "*.json")
        refuse_mixing(self.out, self.dataset.name, self.sample)
        earlier = Provenance.load(self.work / "head.json")
        named = with_sample(self.dataset, self.section, self.work / "sample") if self.sample else self.section
        known = all_pins(earlier.inputs) if earlier else []
        inputs = self.dataset.pin(named, Rehearsal(known, update=self.update, progress=self.progress))
        held_out = self._pin_held_out(named, Resolver(known, update=self.update, progress=self.progress))
        pins = all_pins(inputs | held_out)
        unchanged = earlier and earlier.section == self.section.model_dump(mode="json")
        if not self.sample and not (unchanged and {pin.identity for pin in pins} <= {pin.identity for pin in known}):
            try_inputs(self, inputs | held_out)
        self._pinned = named, [*known, *pins], held_out

    def pin(self) -> Provenance:
        """Find the inputs and fix them by their content."""
        self.preflight()
        assert self._pinned is not None
        (named, known, held_out), self._pinned = self._pinned, None
        inputs = self.dataset.pin(named, Resolver(known, update=self.update, progress=self.progress)) | held_out
        self._head = Provenance(
            sample=self.sample, section=self.section.model_dump(mode="json"), inputs=inputs, out=self.out
        )
        self._head.save(self.work / "head.json")
        return self._head

    @cached_property
    def held_out_now(self) -> Inputs:
        """The leakage or benchmark files that the recipe names now, which a release may not have seen."""
        return self._pin_held_out(self.current or self.section, Resolver(all_pins(self.head.inputs)))

    def _pin_held_out(self, section: Section, resolver: Resolver) -> Inputs:
        return self.dataset.pin_held_out(section, resolver) if self.dataset.pin_held_out else {}

    @property
    def head(self) -> Provenance:
        if self._head is None:
            head = Provenance.load(self.work / "head.json")
            sources = self.section.pinned()
            if not head or head.sample != self.sample or sources != {key: head.section.get(key) for key in sources}:
                raise self._not_built(self.dataset.name)
            for pin in all_pins(head.inputs):
                pin.verify()
            self._head = head
        return self._head

    def arguments(self, declared: Declared, **given: object) -> dict[str, Any]:
        """What a declared function's parameters name."""

        def value(name: str) -> object:
            if name in self.dataset.stages:
                return self.table(name)
            return self.head.inputs[name] if name in self.head.inputs else getattr(self.section, name)

        return {name: given[name] if name in given else value(name) for name in declared.parameters}

    def fingerprint(self, declared: Declared) -> str:
        """Stands for everything that decides an asset's content. It is the asset's data version."""
        if declared.name not in self._fingerprints:
            upstream = [self.fingerprint(stage) for stage in self.dataset.upstream_of(declared)]
            whole = None if isinstance(declared, Stage) else (self.sample, self.section.portable(self.sample))
            files = [] if upstream else [pin.identity for pin in pins_of(self.head.inputs["files"])]
            self._fingerprints[declared.name] = fingerprint(self.signature(declared), upstream, files, whole)
        return self._fingerprints[declared.name]

    def table(self, name: str) -> Table:
        """A stage's stored rows. Refuses any that were not built from this recipe, these inputs and this code."""
        if name not in self._tables:
            stage = self.dataset.stages[name]
            upstream = self._upstream_identity(stage)
            record = StageRecord.load(self.store(name).record_path(self.fingerprint(stage)))
            if record is None or record.upstream != upstream:
                raise self._not_built(self.key(name))
            parent = self.table(stage.after.name) if stage.after else None
            self._tables[name] = Table(stage, self.store(name), record, parent)
        return self._tables[name]

    def run(self, stage: Stage) -> Built:
        """Run those of a stage's tasks whose output is not stored yet."""
        store = self.store(stage.name)
        tasks = self.tasks(stage)
        reusable = is_reusable(self.steps(stage))
        done = {task.key: parts for task in tasks if reusable and (parts := store.finished(task.key))}
        reused = len(done)
        missing = [task for task in tasks if task.key not in done]
        self.progress(self.key(stage.name), reused, len(tasks))
        for task, parts in zip(missing, self._execute(stage, missing), strict=True):
            done[task.key] = parts
            self.progress(self.key(stage.name), len(done), len(tasks))
        StageRecord(
            fingerprint=self.fingerprint(stage),
            upstream=self._upstream_identity(stage),
            reasons=reasons_of(self.steps(stage)),
            parts=[part for task in tasks for part in done[task.key]],
        ).save(store.record_path(self.fingerprint(stage)))
        released = Manifest.find(self.out, self.dataset)
        store.sweep([self.fingerprint(stage), *(past.fingerprint for past in (released.stages if released else ()))])
        self._tables.pop(stage.name, None)
        return Built(self.table(stage.name), len(tasks), len(tasks) - len(missing))

    def tasks(self, stage: Stage) -> list[Task]:
        return self._steps_tasks(stage, stage.after, self.steps(stage)) if stage.after else self._file_tasks(stage)

    def _execute(self, stage: Stage, tasks: list[Task]) -> Iterator[list[Part]]:
        # A stage that looks at whole tables stays on this machine.
        if not self.cluster or not tasks or set(stage.parameters) & set(self.dataset.stages):
            yield from run_in_threads(tasks)
            return
        elsewhere = Build(self.dataset, self.section, self.out, self.sample, _head=self.head)
        size = math.ceil(len(tasks) / _MOST_SHIPMENTS)
        shipments = [tasks[start : start + size] for start in range(0, len(tasks), size)]
        remote = [partial(_run_on_worker, elsewhere, stage.name, [task.key for task in some]) for some in shipments]
        for some, _ in zip(shipments, run_on_cluster(self.cluster, remote), strict=True):
            for task in some:
                if not (parts := task.store.finished(task.key)):
                    raise UserError(f"cluster: what a worker wrote is not in {task.store.folder}. Share that folder.")
                yield parts

    def steps(self, stage: Stage) -> Steps:
        steps: Steps = stage.function(**self.arguments(stage)) if stage.after else []
        return [replace(step, facts=once(step.facts)) if isinstance(step, Survey) else step for step in steps]

    def _file_tasks(self, stage: Stage) -> list[Task]:
        read = partial(stage.function, **self.arguments(stage, file=None))
        common = self.store(stage.name), stage.columns, self.dataset.group
        signature = self.signature(stage)
        files = pins_of(self.head.inputs["files"])
        return [ReadFile(fingerprint(signature, file.identity), *common, file, read) for file in files]

    def _steps_tasks(self, stage: Stage, after: Stage, steps: Steps) -> list[Task]:
        parent = self.table(after.name)
        parts = parent.record.parts
        spans = [range(len(parts))] if steps and isinstance(steps[0], Draw) else list(spans_of(parts))
        # A stage that looks at whole tables depends on all their rows; any other, on its own batch alone.
        whole = [self.table(name).record.identity for name in stage.parameters if name in self.dataset.stages]
        common = self.store(stage.name), stage.columns, self.dataset.group, steps, parent
        signature = self.signature(stage)
        input_digest = [
            (whole, parent.record.identity, span.start, span.stop)
            if whole
            else identity_of(parts[span.start : span.stop])
            for span in spans
        ]
        return [
            RunSteps(fingerprint(signature, rows), *common, span)
            for rows, span in zip(input_digest, spans, strict=True)
        ]

    def signature(self, declared: Declared) -> str:
        """A function's code, and the recipe keys and inputs that it reads."""
        inputs = self.head.inputs
        keys = {
            key: value
            for key, value in self.section.portable().items()
            if key in declared.parameters and key not in inputs
        }
        pins = {name: [pin.identity for pin in pins_of(inputs[name])] for name in declared.parameters if name in inputs}
        return fingerprint(code_of(self.dataset, declared), keys, pins)

    def _upstream_identity(self, stage: Stage) -> str:
        return fingerprint([self.table(other.name).record.identity for other in self.dataset.upstream_of(stage)])

    def _not_built(self, key: str) -> UserError:
        return UserError(
            f"{key} has not been built from this recipe, these inputs and this code. "
            f"Build it first: materialize `{self.dataset.name}*`, or run `han2han build {self.dataset.name}`."
        )


def _run_on_worker(build: Build, stage: str, keys: list[str]) -> None:
    """The worker plans the stage for itself, so it finds the tasks only if it has the same code and files."""
    if not build.work.is_dir():
        raise UserError(f"cluster: a worker cannot see {build.out}. Share it, and the inputs, under the same paths.")
    try:
        tasks = {task.key: task for task in build.tasks(build.dataset.stages[stage])}
    except UserError as error:
        raise UserError(
            f"cluster: a worker has other versions of the code, or a stale view of the folder. It says: {error}"
        ) from None
    if not tasks.keys() >= set(keys):
        raise UserError("cluster: a worker has other versions of han2han-assets or its libraries.")
    with plain_errors():
        for key in keys:
            tasks[key]()
