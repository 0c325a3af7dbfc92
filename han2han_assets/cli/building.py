"""`han2han build` and `han2han check`."""

import difflib
import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from pathlib import Path

from han2han_assets.cli.terminal import errors, print_problems, print_table, progress_bars, say
from han2han_assets.datasets.catalog import DATASETS
from han2han_assets.errors import UserError
from han2han_assets.orchestration.run import Run, exclusive
from han2han_assets.pipeline.dataset import RELEASE
from han2han_assets.recipe import Recipe
from han2han_assets.release.manifest import Manifest, Verdict, manifest_path, stats_path


def build(recipe: Recipe, names: Sequence[str], update: bool) -> None:
    runs = {name: Run(recipe.build(name)) for name in known(names) or recipe.datasets()}
    with exclusive(Path(recipe.out), _notify), progress_bars() as progress:
        for run in runs.values():
            run.build.progress, run.build.update = progress, update
        for run in runs.values():
            run.build.preflight()
        with _working_ahead(runs):
            problems = _execute(recipe, runs, checks_only=False)
    for name, run in runs.items():
        if RELEASE in run.seconds:
            _print_funnel(run)
        print_problems(name, run.judged())
    _conclude(runs, problems)


def check(recipe: Recipe, names: Sequence[str]) -> None:
    names = built(recipe, names)
    with exclusive(Path(recipe.out), _notify):
        check_runs(recipe, names)


def check_runs(recipe: Recipe, names: Sequence[str]) -> None:
    """Check released datasets. The caller holds the output folder."""
    runs = {name: Run(recipe.released(name)) for name in names}
    problems = _execute(recipe, runs, checks_only=True)
    for name, run in runs.items():
        # Dagster stops at the first failure, but the user wants to see them all.
        verdicts = [verdict for asset in (*run.build.dataset.stages, RELEASE) for verdict in run.verdicts(asset)]
        print_problems(name, verdicts)
        say(f"{name}{' (synthetic sample)' * run.build.sample}: {_tally(verdicts)}")
        if run.build.sample == recipe.sample and run.build.section.portable() != recipe.section(name).portable():
            _notify(f"Note: {name} was built from another recipe than this one, and was checked against that.")
    _conclude(runs, problems)


def known(names: Sequence[str]) -> list[str]:
    for name in names:
        if name not in DATASETS:
            close = "".join(f" Did you mean {other}?" for other in difflib.get_close_matches(name, DATASETS, n=1))
            raise UserError(f"There is no dataset {name}.{close} The datasets are: {', '.join(DATASETS)}.")
    return [name for name in DATASETS if name in names]


def built(recipe: Recipe, names: Sequence[str]) -> list[str]:
    """The named datasets or, without names, those that have been released."""
    out = Path(recipe.out)
    released = [
        name
        for name, dataset in DATASETS.items()
        if manifest_path(out / dataset.folder, name).exists() or stats_path(out, name).exists()
    ]
    for name in known(names) or released:
        Manifest.of(out, DATASETS[name])
    if not released:
        raise UserError(f"Nothing is built in {out}. Run `han2han build`, or name the folder with --config or --out.")
    return known(names) or released


def _execute(recipe: Recipe, runs: Mapping[str, Run], *, checks_only: bool) -> list[str]:
    from han2han_assets.orchestration.execute import execute  # the slow import of Dagster

    return execute(recipe, runs, checks_only=checks_only)


@contextmanager
def _working_ahead(runs: Mapping[str, Run]) -> Iterator[None]:
    """Start on the stages while Dagster loads. Its assets then find their work done or under way."""
    stop = threading.Event()

    def work() -> None:
        for run in runs.values():
            with suppress(Exception):  # the asset that asks for this work gets the error
                run.pin()
                for name in run.build.dataset.stages:
                    if stop.is_set():
                        return
                    run.stage(name)
                for name in reversed(run.build.dataset.stages):  # the last stages have the slowest checks
                    if not stop.is_set():
                        run.verdicts(name)

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        for run in runs.values():
            run.build.progress = _halt
        thread.join()


def _halt(key: str, done: int, total: int) -> None:
    raise CancelledError


def _print_funnel(run: Run) -> None:
    build = run.build
    manifest = Manifest.of(build.out, build.dataset)

    def how(stage: str) -> str:
        done = run.stage(stage)
        partly = f", {done.reused} of {done.tasks} reused" if done.reused else ""
        return "reused" if done.reused == done.tasks else f"{run.seconds[stage]:.1f} s{partly}"

    rows = [
        (f"  {line.step}", line.dropped, None, None)
        if line.rows is None
        else (build.key(line.stage), None, line.rows, how(line.stage))
        for line in manifest.funnel()
    ]
    print_table(build.dataset.name + " (synthetic sample)" * build.sample, ["", "dropped", "rows", ""], rows)
    state = "Unchanged (reused)" if run.release() else "Released"
    say(f"{_tally(run.judged())} {state}: {build.out / build.dataset.folder}")


def _tally(verdicts: Sequence[Verdict]) -> str:
    passed = sum(verdict.passed for verdict in verdicts)
    failed = sum(verdict.blocks for verdict in verdicts)
    warnings = len(verdicts) - passed - failed
    return f"{passed} checks passed{f', {failed} failed' * bool(failed)}{f', {warnings} warned' * bool(warnings)}."


def _conclude(runs: Mapping[str, Run], problems: list[str]) -> None:
    if not problems:
        return
    messages = []
    for name, run in runs.items():
        if any(verdict.blocks for verdict in run.judged()):
            messages.append(f"Checks of {name} failed.")
        elif isinstance(error := run.failure(), UserError):
            messages.append(str(error))
        elif error and not isinstance(error, CancelledError):
            raise error
    raise UserError("\n".join(messages or problems))


def _notify(message: str) -> None:
    say(message, "yellow", to=errors)
