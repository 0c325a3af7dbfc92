"""Runs prepared builds through Dagster in this process, recorded in the shared history."""

from collections.abc import Mapping

import dagster as dg
from filelock import FileLock

from han2han_assets.recipe import Recipe
from han2han_assets.stages.run import Run
from han2han_assets.wiring.factory import definitions
from han2han_assets.wiring.home import prepare_home

_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def execute(recipe: Recipe, runs: Mapping[str, Run], *, checks_only: bool = False) -> list[str]:
    """Returns what went wrong: nothing if the run succeeded."""
    selection = dg.AssetSelection.all_asset_checks() if checks_only else dg.AssetSelection.all()
    job = dg.define_asset_job("han2han_check" if checks_only else "han2han_build", selection)
    defs = dg.Definitions.merge(definitions(recipe, runs), dg.Definitions(jobs=[job]))
    # Two processes that create the history's tables at once would trip over each other.
    with FileLock(prepare_home() / "han2han.lock"):
        instance = dg.DagsterInstance.get()
    with instance:
        result = defs.resolve_job_def(job.name).execute_in_process(_QUIET, instance=instance, raise_on_error=False)
    failures = [event for event in result.all_events if event.is_failure]
    errors = [error.to_string() for event in failures if (error := getattr(event.event_specific_data, "error", None))]
    return [] if result.success else errors or ["The run was interrupted."]
