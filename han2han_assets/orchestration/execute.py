"""Launches a job in this process, recorded in the shared history."""

import uuid
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import partial

import dagster as dg

from han2han_assets.orchestration.factory import job_of
from han2han_assets.orchestration.home import prepared_home
from han2han_assets.orchestration.run import Run
from han2han_assets.recipe import Recipe

_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
_OVERRIDES = {
    "telemetry": {"enabled": False},
    # Capturing would start four processes, and take the terminal from the progress bars.
    "compute_logs": {"module": "dagster.core.storage.noop_compute_log_manager", "class": "NoOpComputeLogManager"},
}


def execute(
    recipe: Recipe,
    runs: Mapping[str, Run],
    on_interrupt: Callable[[Callable[[], object]], AbstractContextManager[None]],
    *,
    checks_only: bool = False,
) -> list[str]:
    """Return what went wrong, other than failed checks: nothing if no step failed for another reason."""
    if checks_only:
        job = job_of(recipe, runs, "han2han_check", dg.AssetSelection.all_asset_checks())
    else:
        job = job_of(recipe, runs, "han2han_build", dg.AssetSelection.all())
    run_id = str(uuid.uuid4())
    with prepared_home() as home:
        instance = dg.DagsterInstance.local_temp(str(home), overrides=_OVERRIDES)
    run = partial(job.execute_in_process, _QUIET, instance=instance, run_id=run_id, raise_on_error=False)
    # On the main thread, Dagster would replace the handler for Ctrl-C.
    with instance, on_interrupt(partial(_cancel, instance, run_id)), ThreadPoolExecutor(1) as aside:
        result = aside.submit(run).result()
    if result.success:
        return []
    problems = []
    for event in (event for event in result.all_events if event.is_step_failure):
        data = event.step_failure_data
        if data.user_failure_data:
            problems.append(data.user_failure_data.description or "")
        elif data.error and data.error.cls_name != "DagsterAssetCheckFailedError":
            problems.append((data.error.cause or data.error).to_string())
    failed_checks = any(not check.passed for check in result.get_asset_check_evaluations())
    return list(dict.fromkeys(problems)) or ([] if failed_checks else ["The run was cancelled."])


def _cancel(instance: dg.DagsterInstance, run_id: str) -> None:
    """Or the UI would show the run as under way for ever."""
    if (run := instance.get_run_by_id(run_id)) and not run.is_finished:
        instance.report_run_canceled(run)
