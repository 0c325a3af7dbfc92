"""Runs prepared builds through Dagster in this process, recorded in the shared history."""

import uuid
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import dagster as dg
from filelock import FileLock

from han2han_assets.cli.interrupts import on_interrupt
from han2han_assets.orchestration.factory import definitions
from han2han_assets.orchestration.home import prepare_home
from han2han_assets.orchestration.run import Run
from han2han_assets.recipe import Recipe

_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
# Capturing would start four processes, and take the terminal from the progress bars.
_UNCAPTURED = {
    "compute_logs": {"module": "dagster._core.storage.noop_compute_log_manager", "class": "NoOpComputeLogManager"}
}


def execute(recipe: Recipe, runs: Mapping[str, Run], *, checks_only: bool = False) -> list[str]:
    """Returns what went wrong: nothing if the run succeeded."""
    selection = dg.AssetSelection.all_asset_checks() if checks_only else dg.AssetSelection.all()
    job = dg.define_asset_job("han2han_check" if checks_only else "han2han_build", selection)
    defs = dg.Definitions.merge(definitions(recipe, runs), dg.Definitions(jobs=[job]))
    home, run_id = prepare_home(), str(uuid.uuid4())
    # Two processes that create the history's tables at once would trip over each other.
    with FileLock(home / "han2han.lock"):
        instance = dg.DagsterInstance.local_temp(str(home), overrides=_UNCAPTURED)
    run = partial(defs.resolve_job_def(job.name).execute_in_process, instance=instance, run_id=run_id)
    # On the main thread, Dagster would replace the handler for Ctrl-C.
    with instance, on_interrupt(partial(_cancel, instance, run_id)), ThreadPoolExecutor(1) as aside:
        result = aside.submit(run, _QUIET, raise_on_error=False).result()
    failures = [event for event in result.all_events if event.is_failure]
    errors = [error.to_string() for event in failures if (error := getattr(event.event_specific_data, "error", None))]
    return [] if result.success else errors or ["The run was cancelled."]


def _cancel(instance: dg.DagsterInstance, run_id: str) -> None:
    """Or the UI would show the run as under way for ever."""
    if (run := instance.get_run_by_id(run_id)) and not run.is_finished:
        instance.report_run_canceled(run)
