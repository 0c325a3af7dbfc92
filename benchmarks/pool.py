"""Measure the pool's build beside datatrove and a plain script, on a synthetic twin: python benchmarks/pool.py

Every run is a fresh process, and must give the twin's planted counts. The baselines run under --datatrove-python,
which needs datatrove 0.10, orjson, xxhash, tokenizers 1.0 and hanja.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median

import pool_cases
import twin
import vocabulary
from pool_cases import Case, Input
from processes import Usage, run_measured

# Creates Dagster's databases, and compiles the modules that a build imports.
PREPARE_HOME = """
from han2han_assets.orchestration.home import prepare_home
prepare_home()
import dagster, han2han_assets.cli, han2han_assets.orchestration.factory
dagster.DagsterInstance.get()
"""
STOCK_SETTINGS = "telemetry: {enabled: false}\n"


def twins(folder: Path, scale: float, seeds: range) -> list[Path]:
    """Made in other processes, since a child's peak memory starts at its parent's. Finished twins are reused."""
    words = "magazine" if vocabulary.magazines() else "made-up"
    folders = {seed: folder / f"twin-{words}-{scale:g}-{seed}" for seed in seeds}
    with ProcessPoolExecutor() as workers:
        missing = {seed: out for seed, out in folders.items() if not (out / "expected.json").exists()}
        for job in [workers.submit(twin.write_twin, out, scale, seed) for seed, out in missing.items()]:
            job.result()
    return list(folders.values())


def prepared_home(scratch: Path, stock: bool) -> Path:
    home = scratch / ("stock-home" if stock else "home")
    if not home.exists():
        if stock:
            home.mkdir()
            (home / "dagster.yaml").write_text(STOCK_SETTINGS)
        run_measured([sys.executable, "-c", PREPARE_HOME], scratch / "log", {"DAGSTER_HOME": str(home)}, scratch)
    return home


def read_into_page_cache(case: Case) -> None:
    for path in [*case.pool.get("files", ()), *case.pool.get("leakage", {}).values()]:
        with Path(path).open("rb", buffering=0) as file:
            while file.read(1 << 20):
                pass


def confirm_counts(case: Case, out: Path) -> None:
    found = json.loads((out / case.counts_file).read_text("utf-8"))["counts"]
    totals = {key: sum(found.get(part, 0) for part in key.split(" + ")) for key in case.counts}
    if wrong := [f"{key} is {totals[key]:,}, not {due:,}" for key, due in case.counts.items() if totals[key] != due]:
        sys.exit(f"The counts disagree ({case.label}): {'; '.join(wrong)}")


def run(case: Case, scratch: Path) -> Usage:
    folder = scratch / "run"
    if not case.after:
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(prepared_home(scratch, case.stock_dagster), folder / "home")
        (folder / "out").mkdir()
    (folder / "recipe.yaml").write_text(json.dumps({"out": "out", "pool": case.pool}, ensure_ascii=False), "utf-8")
    read_into_page_cache(case)
    os.sync()  # so that no run pays for the writes of the one before
    env = {"DAGSTER_HOME": str(folder / "home"), "HAN2HAN_CONFIG": str(folder / "recipe.yaml")}
    usage = run_measured(case.command, folder / "log", env, folder)
    if case.counts:
        confirm_counts(case, folder / "out")
    return usage


def measure(cases: dict[str, Case], chosen: list[str], runs: int, scratch: Path) -> dict[str, list[Usage]]:
    """The cases take turns, so a change in the machine's load falls on all of them."""
    needed = set(chosen)
    for name, case in reversed(cases.items()):
        if name in needed and case.after:
            needed.add(case.after)
    usages = defaultdict(list)
    for turn in range(1, runs + 1):
        for name in filter(needed.__contains__, cases):
            usages[name].append(usage := run(cases[name], scratch))
            print(f"run {turn} of {runs}, {name}: {usage.wall:.1f} s", file=sys.stderr)
    return {name: each for name, each in usages.items() if name in chosen}


def print_table(cases: dict[str, Case], usages: dict[str, list[Usage]]) -> None:
    medians = {name: Usage(*map(median, zip(*each, strict=True))) for name, each in usages.items()}
    rows = [["run", "wall (s)", "range (s)", "CPU (s)", "peak memory (MiB)"]]
    rows[0] += ["speed against datatrove"] if "datatrove" in medians else []
    rows[0] += ["time against one", "memory against one"] if "one" in medians else []
    rows.append(["---"] + ["---:"] * (len(rows[0]) - 1))
    for name, usage in medians.items():
        walls = [each.wall for each in usages[name]]
        spread = f"{min(walls):.1f} to {max(walls):.1f}"
        row = [cases[name].label, f"{usage.wall:.1f}", spread, f"{usage.cpu:.1f}", f"{usage.tree_mib:,.0f}"]
        if theirs := medians.get("datatrove"):
            from_nothing = cases[name].counts and not cases[name].after
            row.append(f"{theirs.wall / usage.wall:.1f}x" if from_nothing else "")
        if one := medians.get("one"):
            row += [f"{usage.wall / one.wall:.1f}x", f"{usage.tree_mib / one.tree_mib:.1f}x"]
        rows.append(row)
    for row in rows:
        print("|", " | ".join(row), "|")


def describe(source: Input) -> str:
    files = source.pool["files"]
    size = sum(Path(file).stat().st_size for file in files)
    return f"{source.counts['documents']:,} documents in {len(files)} files, {size / 1e9:.2f} GB"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=twin.scale, default=1.0, help="of each twin that is made; 1 is 1.7 GB")
    parser.add_argument("--folder", type=Path, help="where to work, and to keep the twins for next time")
    parser.add_argument("--corpus", type=Path, help="an existing twin of seed 0, which is only read")
    parser.add_argument("--datatrove-python", help="the baselines' interpreter; without it they are left out")
    parser.add_argument("--runs", type=int, default=3)
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--only", nargs="+", choices=pool_cases.NAMES, default=[])
    which.add_argument("--times", type=int, default=1, help="instead, build this many twins as one corpus")
    options = parser.parse_args()
    if min(options.runs, options.times) < 1:
        parser.error("--runs and --times should be 1 or more")
    if options.corpus and not all((options.corpus / name).is_file() for name in ("recipe.yaml", "expected.json")):
        parser.error(f"{options.corpus} needs recipe.yaml and expected.json, as twin.py writes them")
    if options.datatrove_python:
        found = shutil.which(options.datatrove_python) or parser.error(f"cannot run {options.datatrove_python}")
        options.datatrove_python = str(Path(found).absolute())
    elif {"datatrove", "plain"} & set(options.only):
        parser.error("the baselines need --datatrove-python")
    return options


def main() -> None:
    options = parse_arguments()
    if options.folder:
        options.folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=options.folder) as temporary:
        scratch = Path(temporary).absolute()
        given = [options.corpus] if options.corpus else []
        made = twins(options.folder or scratch, options.scale, range(len(given), options.times))
        sources = [pool_cases.load(folder.absolute()) for folder in given + made]
        if options.times > 1:
            cases = pool_cases.growth(sources)
        else:
            cases = pool_cases.side_by_side(sources[0], scratch, options.datatrove_python)
        usages = measure(cases, options.only or list(cases), options.runs, scratch)
        print(f"Synthetic input: {describe(pool_cases.together(sources))}.")
        print(f"Cores: {len(os.sched_getaffinity(0))}. Runs: {options.runs}, medians shown. All counts agree.\n")
        print_table(cases, usages)


if __name__ == "__main__":
    main()
