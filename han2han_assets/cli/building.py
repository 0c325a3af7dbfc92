"""`han2han build` and `han2han check`: each launches a job, and says how it went."""

import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from han2han_assets.cli.interrupts import on_interrupt
from han2han_assets.cli.terminal import notify, print_problems, print_table, progress_bars, say
from han2han_assets.cli.tuning import STARTED
from han2han_assets.errors import UserError
from han2han_assets.orchestration.execute import execute
from han2han_assets.orchestration.run import CHECKS, PREVIEWS, Run
from han2han_assets.pipeline.checks import Verdict, tally
from han2han_assets.pipeline.dataset import RELEASE
from han2han_assets.recipe import Recipe
from han2han_assets.release.manifest import Manifest, labelled
from han2han_assets.storage.store import exclusive


def build(recipe: Recipe, names: Sequence[str], update: bool) -> None:
    names = recipe.known(names) or recipe.selected()
    with exclusive(Path(recipe.out), notify), progress_bars():
        runs = {name: Run(recipe.build(name), recipe.cluster_for(name), update) for name in names}
        launched = time.perf_counter()
        problems = execute(recipe, runs, on_interrupt)
    for name, run in runs.items():
        if run.unchanged is not None:
            _print_funnel(run)
        for remark in run.remarks:
            say(remark)
        print_problems(name, _verdicts(run))
    _print_time(runs, launched)
    _conclude(runs, problems)


def check(recipe: Recipe, names: Sequence[str]) -> None:
    names = recipe.built(names)
    with exclusive(Path(recipe.out), notify):
        check_runs(recipe, names)


def check_runs(recipe: Recipe, names: Sequence[str]) -> None:
    """Check released datasets. The caller holds the output folder."""
    runs = {name: Run(recipe.released(name)) for name in names}
    for run in runs.values():
        run.build.thorough = True
    with progress_bars():
        problems = execute(recipe, runs, on_interrupt, checks_only=True)
        for run in runs.values():  # Dagster stops at the first failure, but the user wants to see them all
            for asset in (*run.build.dataset.stages, RELEASE):
                run.verdicts(asset)
    for name, run in runs.items():
        verdicts = _verdicts(run)
        print_problems(name, verdicts)
        say(f"{labelled(name, run.build.sample)}: {_tally(verdicts)}")
        if run.build.sample == recipe.sample and run.build.section.portable() != recipe.section(name).portable():
            notify(f"Note: {name} was built from another recipe than this one, and was checked against that.")
    _conclude(runs, problems)


def _print_funnel(run: Run) -> None:
    build = run.build
    manifest = Manifest.of(build.out, build.dataset)

    def took(*parts: str) -> str:
        return f"{sum(run.seconds.get(part, 0) for part in parts):.1f} s"

    def how(stage: str) -> str:
        done = run.built[stage]
        partly = f", {done.reused} of {done.tasks} reused" if done.reused else ""
        return "reused" if done.reused == done.tasks else took(stage) + partly

    rows: list[Sequence[object]] = [("finding and reading the inputs", None, None, took(build.dataset.name))]
    rows += [
        (f"  {line.step}", line.dropped, None, None)
        if line.rows is None
        else (build.key(line.stage), None, line.rows, how(line.stage))
        for line in manifest.funnel()
    ]
    others = {"checks": [CHECKS], "writing the release": [RELEASE], "previews": [PREVIEWS]}
    known = {build.dataset.name, CHECKS, RELEASE, PREVIEWS, *build.dataset.stages}
    others |= {build.key(name): [name] for name in run.seconds if name not in known} | {"in all": list(run.seconds)}
    rows += [(label, None, None, took(*parts)) for label, parts in others.items()]
    print_table(labelled(build.dataset.name, build.sample), ["", "dropped", "rows", ""], rows)
    state = "Unchanged (reused)" if run.unchanged else "Released"
    say(f"{_tally(_verdicts(run))} {state}: {build.out / build.dataset.folder}")


def _print_time(runs: Mapping[str, Run], launched: float) -> None:
    ended, work = time.perf_counter(), sum(sum(run.seconds.values()) for run in runs.values())
    parts = {"to start": launched - STARTED, "on the data": work, "on Dagster's records": ended - launched - work}
    say(f"Took {ended - STARTED:.1f} s: {', '.join(f'{seconds:.1f} s {part}' for part, seconds in parts.items())}.")


def _verdicts(run: Run) -> list[Verdict]:
    return [verdict for verdicts in run.judged.values() for verdict in verdicts]


def _tally(verdicts: Sequence[Verdict]) -> str:
    counts = (f"{count} {state}" for state, count in tally(verdicts).items())
    return ", ".join(counts).replace(" passed", " checks passed") + "."


def _conclude(runs: Mapping[str, Run], problems: list[str]) -> None:
    failed = [f"Checks of {name} failed." for name, run in runs.items() if any(each.blocks for each in _verdicts(run))]
    if failed or problems:
        raise UserError("\n".join([*failed, *problems]))
