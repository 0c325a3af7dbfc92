"""A Dagster asset for each head, stage and release, and one multi-check for each asset."""

from collections.abc import Callable, Iterator

import dagster as dg

from han2han_assets.inputs.pins import all_pins
from han2han_assets.orchestration import metadata
from han2han_assets.orchestration.resources import as_failure
from han2han_assets.orchestration.run import Run
from han2han_assets.pipeline.build import Build
from han2han_assets.pipeline.checks import checks_on
from han2han_assets.pipeline.code import code_of
from han2han_assets.pipeline.dataset import RELEASE, Declared, Stage
from han2han_assets.release.markdown import escape
from han2han_assets.storage.files import fingerprint

Outcome = tuple[str, metadata.Metadata]  # the data version, and what the UI shows


def assets_of(build: Build) -> list[dg.AssetsDefinition]:
    stages = [_stage(build, stage) for stage in build.dataset.stages.values()]
    return [_head(build), *stages, _release(build)]


def checks_of(build: Build) -> list[dg.AssetChecksDefinition]:
    return [_checks(build, name) for name in (*build.dataset.stages, RELEASE)]


def _head(build: Build) -> dg.AssetsDefinition:
    def materialize(run: Run) -> Outcome:
        for other in run.companions:
            other.preflight()
        return fingerprint([pin.identity for pin in all_pins(run.pin().inputs)]), metadata.of_head(run.build)

    description = f"The inputs of {build.dataset.name}, pinned by content. One row is an input file."
    version = fingerprint(build.section.pinned(), build.sample and code_of(build.dataset))
    return _asset(build, [build.dataset.name], description, [], version, materialize)


def _stage(build: Build, stage: Stage) -> dg.AssetsDefinition:
    def materialize(run: Run) -> Outcome:
        return run.build.fingerprint(stage), metadata.of_stage(run, stage.name)

    schema = {"dagster/column_schema": metadata.column_schema(build.dataset, stage)}
    return _declared(build, stage, materialize, schema)


def _release(build: Build) -> dg.AssetsDefinition:
    def materialize(run: Run) -> Outcome:
        return run.build.fingerprint(build.dataset.release_plan), metadata.of_release(run)

    return _declared(build, build.dataset.release_plan, materialize, {})


def _declared(
    build: Build, declared: Declared, materialize: Callable[[Run], Outcome], fixed: metadata.Metadata
) -> dg.AssetsDefinition:
    name = build.dataset.name
    deps = [[name, stage.name] for stage in build.dataset.upstream_of(declared)] or [[name]]
    # With the recipe's keys in the code version, the UI shows an asset as stale when one of them changes.
    keys = build.section.model_dump(mode="json", include=set(declared.parameters))
    version = fingerprint(code_of(build.dataset, declared), keys)
    return _asset(build, [name, declared.name], declared.description, deps, version, materialize, fixed)


def _asset(
    build: Build,
    key: list[str],
    description: str,
    deps: list[list[str]],
    code_version: str,
    materialize: Callable[[Run], Outcome],
    fixed: metadata.Metadata | None = None,
) -> dg.AssetsDefinition:
    @dg.asset(
        key=key,
        description=description + " (Synthetic sample.)" * build.sample,
        deps=[dg.AssetKey(dep) for dep in deps],
        group_name=build.dataset.name,
        code_version=code_version[:12],
        metadata=fixed,
        required_resource_keys={build.dataset.name},
    )
    def asset(context: dg.AssetExecutionContext) -> dg.MaterializeResult[None]:
        run: Run = getattr(context.resources, build.dataset.name)
        with as_failure():
            version, shown = materialize(run)
        seconds = {"seconds": round(run.seconds[key[-1]], 3)}
        return dg.MaterializeResult(data_version=dg.DataVersion(version), metadata=shown | seconds)

    return asset


def _checks(build: Build, name: str) -> dg.AssetChecksDefinition:
    key = dg.AssetKey([build.dataset.name, name])
    specs = [
        dg.AssetCheckSpec(
            check.name,
            asset=key,
            description=check.description,
            blocking=check.blocking,
        )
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
                    description=verdict.problem and escape(verdict.problem),
                    metadata=metadata.of_verdict(verdict) | {"reused": name in run.recalled},
                )

    return checks
