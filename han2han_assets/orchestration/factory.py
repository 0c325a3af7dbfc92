"""The one factory of Dagster definitions."""

from collections.abc import Mapping

import click
import dagster as dg

from han2han_assets.datasets.catalog import DATASETS
from han2han_assets.errors import UserError
from han2han_assets.orchestration.assets import assets_of, checks_of
from han2han_assets.orchestration.resources import resources_of
from han2han_assets.orchestration.run import Run
from han2han_assets.recipe import Recipe, recipe_from_environment


def definitions(recipe: Recipe, runs: Mapping[str, Run] | None = None) -> dg.Definitions:
    """Of all datasets, or of those whose `runs` the caller has prepared and holds the output folder for."""
    builds = [run.build for run in runs.values()] if runs else [recipe.build(name) for name in DATASETS]
    return dg.Definitions(
        assets=[asset for build in builds for asset in assets_of(build)],
        asset_checks=[checks for build in builds for checks in checks_of(build)],
        jobs=[
            dg.define_asset_job(f"build_{name}", dg.AssetSelection.groups(name), description=f"Build and check {name}.")
            for name in ([] if runs else DATASETS)
        ],
        resources={**(runs or resources_of(recipe)), "io_manager": dg.mem_io_manager},
        # The default executor starts a process for each asset, which takes far longer than most stages.
        executor=dg.in_process_executor,
    )


def definitions_from_environment() -> dg.Definitions:
    try:
        return definitions(recipe_from_environment())
    except UserError as error:
        raise click.ClickException(str(error)) from None
