"""Runs those of a stage's tasks whose output is not stored yet, here or on a cluster."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from han2han_assets.errors import UserError, plain_errors
from han2han_assets.pipeline.build import Build
from han2han_assets.pipeline.cluster import run_on_cluster
from han2han_assets.pipeline.dataset import Stage
from han2han_assets.pipeline.provenance import Provenance, latest_path
from han2han_assets.pipeline.steps import Steps, is_batchable, is_reusable, reasons_of
from han2han_assets.pipeline.tasks import ReadFiles, RunSteps, Task, bundles_of, spans_of
from han2han_assets.pipeline.user_code import import_object
from han2han_assets.progress import tracked
from han2han_assets.storage.files import fingerprint
from han2han_assets.storage.records import Part, StageRecord, identity_of
from han2han_assets.storage.table import Table
from han2han_assets.workers import run_in_threads

_MOST_SHIPMENTS = 256  # of one stage to a cluster, since a worker plans the whole stage for each


@dataclass(frozen=True)
class Built:
    table: Table
    tasks: int
    reused: int


@dataclass(frozen=True)
class Cluster:
    address: str  # of a Dask scheduler
    dataset: str  # the import path by which a worker finds its own copy of the code


def run_stage(build: Build, stage: Stage, cluster: Cluster | None = None) -> Built:
    store, steps, layout = build.store(stage.name), build.steps(stage), build.dataset.layout_of(stage)
    tasks = _tasks(build, stage, steps)
    reusable = build.dataset.reuse and is_reusable(steps)
    done = {task.key: parts for task in tasks if reusable and (parts := store.finished(task.key))}
    missing = [task for task in tasks if task.key not in done]
    # A stage that looks at whole tables stays on this machine.
    if cluster and missing and not set(stage.parameters) & set(build.dataset.stages):
        results = _run_elsewhere(build, stage, missing, cluster)
    else:
        results = run_in_threads(missing)
    for task, parts in zip(missing, tracked(build.key(stage.name), results, len(missing)), strict=True):
        done[task.key] = parts
    StageRecord(
        fingerprint=build.fingerprint(stage.name),
        upstream=build.tables.identity_of(layout.upstream),
        reasons=reasons_of(steps),
        layout=layout,
        parts=[part for task in tasks for part in done[task.key]],
    ).save(store.record_path(build.fingerprint(stage.name)))
    build.snapshot().save(latest_path(build.work, stage.name))
    build.tables.opened.pop(stage.name, None)
    return Built(build.table(stage.name), len(tasks), len(tasks) - len(missing))


def _tasks(build: Build, stage: Stage, steps: Steps) -> list[Task]:
    common, signature = (build.store(stage.name), stage.columns, build.dataset.group), build.signature(stage)
    if not stage.after:
        keys = {name: value for name, value in build.arguments(stage, file=None).items() if name != "file"}
        readers = partial(stage.function, **keys), stage.together and partial(stage.together, **keys)
        bundles = bundles_of(build.pins("files"))
        return [
            ReadFiles(fingerprint(signature, [pin.identity for pin in each]), *common, each, *readers)
            for each in bundles
        ]
    parent = build.table(stage.after.name)
    parts = parent.record.parts
    # A stage that looks at whole tables depends on all their rows; any other, on its own batch alone.
    whole = [build.table(name).record.identity for name in stage.parameters if name in build.dataset.stages]

    def task(span: range) -> Task:
        rows = (
            (whole, parent.record.identity, span.start, span.stop)
            if whole
            else identity_of(parts[span.start : span.stop])
        )
        return RunSteps(fingerprint(signature, rows), *common, steps, parent, span)

    return list(map(task, spans_of(parts) if is_batchable(steps, build.dataset.schema) else [range(len(parts))]))


def _run_elsewhere(build: Build, stage: Stage, tasks: list[Task], cluster: Cluster) -> Iterator[list[Part]]:
    size = math.ceil(len(tasks) / _MOST_SHIPMENTS)
    shipments = [tasks[start : start + size] for start in range(0, len(tasks), size)]
    run = partial(_run_on_worker, cluster.dataset, build.out, build.snapshot(), stage.name)
    remote = [partial(run, [task.key for task in some]) for some in shipments]
    for some, _ in zip(shipments, run_on_cluster(cluster.address, remote), strict=True):
        for task in some:
            if not (parts := task.store.finished(task.key)):
                raise UserError(f"cluster: what a worker wrote is not in {task.store.folder}. Share that folder.")
            yield parts


def _run_on_worker(import_path: str, out: Path, provenance: Provenance, name: str, keys: list[str]) -> None:
    """Plan the stage afresh, so that the tasks are found only with the same code and files."""
    dataset = import_object("datasets", import_path)
    build = Build(
        dataset, dataset.section.model_validate(provenance.section), out, provenance.sample, pinned=provenance
    )
    if not build.work.is_dir():
        raise UserError(f"cluster: a worker cannot see {out}. Share it, and the inputs, under the same paths.")
    try:
        tasks = {task.key: task for task in _tasks(build, dataset.stages[name], build.steps(dataset.stages[name]))}
    except UserError as error:
        raise UserError(
            f"cluster: a worker has other versions of the code, or a stale view of the folder. It says: {error}"
        ) from None
    if not tasks.keys() >= set(keys):
        raise UserError("cluster: a worker has other versions of han2han-assets or its libraries.")
    with plain_errors():
        for key in keys:
            tasks[key]()
