"""A Dagster asset for each head, stage and release, and one multi-check for each asset."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import dagster as dg

from han2han_assets.errors import printable
from han2han_assets.inputs.pins import all_pins
from han2han_assets.orchestration import metadata
from han2han_assets.orchestration.resources import OUTPUT, OutputFolder, as_failure
from han2han_assets.orchestration.run import Run
from han2han_assets.orchestration.versions import code_versions
from han2han_assets.pipeline.build import Build
from han2han_assets.pipeline.dataset import RELEASE
from han2han_assets.progress import Listener, heard_by
from han2han_assets.release.checks import checks_on
from han2han_assets.release.manifest import labelled
from han2han_assets.release.markdown import escape
from han2han_assets.storage.files import fingerprint

Outcome = tuple[str, metadata.Metadata]  # the data version, and what the UI shows

_LOG_SECONDS = 10  # between two lines on a long step


def assets_of(build: Build) -> list[dg.AssetsDefinition]:
    dataset, versions = build.dataset, code_versions(build)

    def asset(
        name: str, description: str, after: Sequence[str], work: Callable[[Run], Outcome], fixed: metadata.Metadata
    ) -> dg.AssetsDefinition:
        @dg.asset(
            key=_key(dataset.name, name),
            description=labelled(description, build.sample),
            deps=[_key(dataset.name, each) for each in after],
            group_name=dataset.name,
            code_version=versions[name],
            metadata=fixed,
            io_manager_key=OUTPUT,
            required_resource_keys={dataset.name, OUTPUT},
        )
        def materialize(context: dg.AssetExecutionContext) -> dg.MaterializeResult[None]:
            run: Run = getattr(context.resources, dataset.name)
            output: OutputFolder = getattr(context.resources, OUTPUT)
            with as_failure(), heard_by(_now_and_then(context.log.info)):
                if name == dataset.name:
                    output.preflight()
                version, shown = work(run)
            return dg.MaterializeResult(
                data_version=dg.DataVersion(version),
                metadata=metadata.of_any(run, name) | shown,
                # The run's own version: after an override it is not the recipe's, and the asset shows as unsynced.
                tags={"dagster/code_version": run.versions[name]},
            )

        return materialize

    head = f"The inputs of {dataset.name}, pinned by content. One row is an input file."
    stages = [
        asset(
            name,
            stage.description,
            dataset.upstream_of(stage) or [dataset.name],
            partial(_stage, name),
            {"dagster/column_schema": metadata.column_schema(dataset, stage)},
        )
        for name, stage in dataset.stages.items()
    ]
    files = f"The released files, with their card and stats: {', '.join(dataset.files)}."
    # Also after each stage that no file comes of, since the release needs the verdicts on all.
    read = {name for stage in dataset.stages.values() for name in dataset.upstream_of(stage)}
    last = {*(stage.name for stage in dataset.exported), *(dataset.stages.keys() - read)}
    return [asset(dataset.name, head, [], _head, {}), *stages, asset(RELEASE, files, sorted(last), _release, {})]


def checks_of(build: Build) -> list[dg.AssetChecksDefinition]:
    return [_checks(build, name) for name in (*build.dataset.stages, RELEASE)]


def _now_and_then(log: Callable[[str], None]) -> Listener:
    due = time.monotonic() + _LOG_SECONDS

    def listener(name: str, done: int, total: int | None) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _LOG_SECONDS
            log(f"{printable(name)}: {done:,}" + (f" of {total:,}" if total else ""))

    return listener


def _key(dataset: str, name: str) -> dg.AssetKey:
    return dg.AssetKey([dataset] if name == dataset else [dataset, name])


def _head(run: Run) -> Outcome:
    return fingerprint([pin.identity for pin in all_pins(run.pin().inputs)]), metadata.of_head(run.build)


def _stage(name: str, run: Run) -> Outcome:
    record = run.stage(name).table.record
    return fingerprint(record.fingerprint, record.identity), metadata.of_stage(run, name)


def _release(run: Run) -> Outcome:
    run.release()
    identities = [run.build.table(stage.name).record.identity for stage in run.build.dataset.exported]
    return fingerprint(run.build.fingerprints[RELEASE], identities), metadata.of_release(run)


def _checks(build: Build, name: str) -> dg.AssetChecksDefinition:
    key = _key(build.dataset.name, name)
    specs = [
        dg.AssetCheckSpec(check.name, asset=key, description=check.description, blocking=check.blocking)
        for check in checks_on(build.dataset, name)
    ]

    @dg.multi_asset_check(
        name=f"{build.dataset.name}__{name}__checks",
        specs=specs,
        can_subset=True,
        required_resource_keys={build.dataset.name},
    )
    def checks(context: dg.AssetCheckExecutionContext) -> Iterator[dg.AssetCheckResult]:
        run: Run = getattr(context.resources, build.dataset.name)
        with as_failure():
            verdicts = run.verdicts(name)
        for verdict in verdicts:
            if dg.AssetCheckKey(key, verdict.name) in context.selected_asset_check_keys:
                yield dg.AssetCheckResult(
                    asset_key=key,
                    check_name=verdict.name,
                    passed=verdict.passed,
                    severity=dg.AssetCheckSeverity.ERROR if verdict.blocking else dg.AssetCheckSeverity.WARN,
                    description=escape(verdict.outcome),
                    metadata=metadata.of_verdict(verdict) | {"reused": name in run.recalled},
                )

    return checks
