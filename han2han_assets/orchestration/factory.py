"""The one factory of Dagster definitions."""

import re
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import click
import dagster as dg

from han2han_assets.errors import UserError
from han2han_assets.orchestration.assets import assets_of, checks_of
from han2han_assets.orchestration.baseline import baseline_of
from han2han_assets.orchestration.resources import OUTPUT, OutputFolder, resources_of
from han2han_assets.orchestration.run import Run
from han2han_assets.pipeline.build import Build
from han2han_assets.recipe import Recipe, load_recipe, recipe_from_environment


def build_definitions(recipe: str | PathLike[str] | Recipe, also: Sequence[str] = ()) -> dg.Definitions:
    """Return the definitions of a recipe's datasets, and of those `also` named.

    They set no executor and no default IO manager, so they merge with any others.
    """
    recipe = recipe if isinstance(recipe, Recipe) else load_recipe(Path(recipe))
    names = recipe.known([*recipe.selected(), *also])
    jobs = [
        dg.define_asset_job(
            f"build_{name}",
            dg.AssetSelection.groups(name),
            description=f"Build and check {name}.",
            executor_def=dg.in_process_executor,
        )
        for name in names
    ]
    return _definitions(list(map(recipe.build, names)), resources_of(recipe, names), jobs)


def standalone_definitions() -> dg.Definitions:
    """Return the code location of the recipe that the environment names."""
    try:
        recipe = recipe_from_environment()
        definitions = build_definitions(recipe, _named_on_the_command_line(recipe))
    except UserError as error:
        raise click.ClickException(str(error)) from None
    # The default executor starts a process for each asset, which takes far longer than most stages.
    return dg.Definitions.merge(definitions, dg.Definitions(executor=dg.in_process_executor))


def job_of(recipe: Recipe, runs: Mapping[str, Run], name: str, selection: dg.AssetSelection) -> dg.JobDefinition:
    """Return a job of runs that the caller has prepared, and holds the output folder for."""
    resources = {**runs, OUTPUT: OutputFolder(recipe, list(runs.values()))}
    job = dg.define_asset_job(name, selection)
    return _definitions([run.build for run in runs.values()], resources, [job]).resolve_job_def(name)


def _definitions(builds: Sequence[Build], resources: Mapping[str, object], jobs: Sequence[Any]) -> dg.Definitions:
    return dg.Definitions(
        assets=[asset for build in builds for asset in (*assets_of(build), *baseline_of(build))],
        asset_checks=[checks for build in builds for checks in checks_of(build)],
        jobs=jobs,
        resources=resources,
    )


def _named_on_the_command_line(recipe: Recipe) -> list[str]:
    """Return the datasets that the Dagster command which is loading us selects, as in `--select 'rlhf*'`."""
    command = click.get_current_context(silent=True)
    options = [command.params.get(name) for name in ("select", "assets", "job_name", "job")] if command else []
    words = re.findall(r"(?<![\w/])(?:build_)?(\w+)", " ".join(filter(None, options)))
    return [name for name in recipe.catalog if name in words]
