"""Time and memory of a command run as a fresh process. Linux, standard library only."""

import os
import subprocess
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

Command = Sequence[str | Path]

_SAMPLE_SECONDS = 0.25


class Usage(NamedTuple):
    wall: float  # seconds
    cpu: float  # seconds, with those of the children that were waited for
    largest_mib: float  # the exact peak of the largest process
    tree_mib: float  # the sampled peak of all processes together, and never less than the largest


def run_measured(command: Command, log: Path, env: Mapping[str, str], cwd: Path | None = None) -> Usage:
    """`env` adds to the environment. Exits with the end of the log if the command fails."""
    done = threading.Event()
    with log.open("w") as file, ThreadPoolExecutor(1) as watcher:
        began = time.perf_counter()
        process = subprocess.Popen(command, stdout=file, stderr=file, env={**os.environ, **env}, cwd=cwd)
        tree_kib = watcher.submit(_watch, process.pid, done)
        try:
            _, status, usage = os.wait4(process.pid, 0)
            wall = time.perf_counter() - began
        finally:
            done.set()
    if status:
        sys.exit(f"{log.read_text(errors='replace')[-3000:]}\nFailed: {' '.join(map(str, command))}")
    peak_kib = max(usage.ru_maxrss, tree_kib.result())
    return Usage(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, peak_kib / 1024)


def _watch(root: int, done: threading.Event) -> int:
    peak = 0
    while not done.wait(_SAMPLE_SECONDS):
        if len(tree := _tree(root)) > 1:  # the kernel already keeps a lone process's peak
            peak = max(peak, sum(map(_proportional_kib, tree)))
    return peak


def _tree(root: int) -> list[int]:
    children = defaultdict(list)
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):  # it has just ended
            parent = (folder / "stat").read_bytes().rpartition(b")")[2].split()[1]
            children[int(parent)].append(int(folder.name))
    tree = [root]
    for pid in tree:
        tree.extend(children[pid])
    return tree


def _proportional_kib(pid: int) -> int:
    """Pages that forked workers share count once in the sum."""
    with suppress(OSError, IndexError):
        return int(Path(f"/proc/{pid}/smaps_rollup").read_text().partition("\nPss:")[2].split()[0])
    return 0
