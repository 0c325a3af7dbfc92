"""After any fault the last good release is whole, and the next build gives the bytes of an undisturbed one."""

import random
import resource
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import dagster as dg
import pytest

from han2han_assets.errors import UserError
from han2han_assets.orchestration.home import prepare_home
from han2han_assets.release import switch
from han2han_assets_tests.support import PATIENCE, Project, files_of, program

# Builds without Dagster, and dies at the nth change to the file system. With n = 0 it prints those changes.
KILLED_BUILD = """
import os, pathlib, signal, sys
from han2han_assets.recipe import load_recipe
from han2han_assets.orchestration.run import Run
run, changes = Run(load_recipe(pathlib.Path(sys.argv[1])).build("pool")), []
def watch(event, arguments):
    if event in ("os.rename", "os.link", "os.remove", "os.rmdir", "ctypes.dlsym"):
        changes.append(event)
        if len(changes) == int(sys.argv[2]):
            os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(watch)
run.pin(), [run.stage(name) for name in run.build.dataset.stages], run.release()
print(*changes)
"""
# Says when it is reading, and then waits where Python would drop a KeyboardInterrupt: in a finalizer.
STUCK_READER = """
import pathlib, time
class Stuck:
    def __del__(self):
        pathlib.Path("reading").touch()
        time.sleep(600)
def read(text):
    Stuck()
"""


def release_of(project):
    return files_of(project.out / "han2han-rl-data")


def everything_in(project):
    """But for the lock, and the notes of which released files have been compared with their stages."""
    paths = (path for path in project.out.rglob("*") if not path.name.endswith(("lock", ".parquet.json")))
    return sorted(path.relative_to(project.out) for path in paths)


def copy_of(project, folder):
    shutil.rmtree(folder, ignore_errors=True)
    return Project(shutil.copytree(project.folder, folder))


@pytest.fixture
def changed(built):
    """A built project whose recipe has changed since."""
    built.set(min_year=1800, seed=1)
    return built


@pytest.fixture
def undisturbed(changed, tmp_path):
    project = copy_of(changed, tmp_path / "undisturbed")
    project.build()
    return project


@contextmanager
def started(project, *arguments):
    """The real command, as if at a terminal: a background job would ignore Ctrl-C."""
    with subprocess.Popen(
        [program("han2han"), *arguments, "--config", project.config],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def test_sigkill_at_any_moment(changed, undisturbed, tmp_path):
    def build_killed_at(moment):
        project = copy_of(changed, tmp_path / "killed")
        command = [sys.executable, "-c", KILLED_BUILD, project.config, str(moment)]
        return project, subprocess.run(command, capture_output=True, text=True, check=False)

    changes = build_killed_at(0)[1].stdout.split()
    switch_at = len(changes) - changes[::-1].index("ctypes.dlsym")
    moments = {*random.Random(0).sample(range(1, len(changes)), 6), *range(switch_at - 2, switch_at + 4)}
    seen = []
    for moment in sorted(moments):
        project, result = build_killed_at(moment)
        assert result.returncode == -signal.SIGKILL
        seen.append([release_of(changed), release_of(undisturbed)].index(release_of(project)))
        assert (project.out / "stats/pool.json").read_bytes() == release_of(project)[".manifests/pool.json"]
        project.build()
        assert not (project.out / "stats/pool.json").is_symlink()
        assert files_of(project.out) == files_of(undisturbed.out)
        assert everything_in(project) == everything_in(undisturbed)
    assert set(seen) == {0, 1}


def test_a_file_system_that_cannot_swap_folders(changed, undisturbed, monkeypatch):
    monkeypatch.setattr(switch, "exchange", lambda *folders: False)
    folder = changed.out / "han2han-rl-data"
    (folder / "notes.txt").write_text("mine")
    folder.rename(folder.with_name(f".{folder.name}.previous"))  # as if killed between the two renames
    changed.build()
    assert release_of(changed) == release_of(undisturbed) | {"notes.txt": b"mine"}


def wait_until(condition, process):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        assert process.poll() is None, process.stdout.read()
        time.sleep(0.02)


def statuses():
    with dg.DagsterInstance.get() as instance:
        return [run.status.value for run in instance.get_runs()]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_ends_the_build_and_cancels_its_run(changed, undisturbed, tmp_path, monkeypatch, number):
    monkeypatch.setenv("DAGSTER_HOME", str(tmp_path / "home"))
    prepare_home()
    assert statuses() == []
    before = files_of(changed.out)
    (changed.folder / "stuck_reader.py").write_text(STUCK_READER)
    changed.set(reader="stuck_reader:read")
    with started(changed, "build") as process:
        wait_until(Path("reading").exists, process)
        wait_until(lambda: statuses() == ["STARTED"], process)
        process.send_signal(number)
        assert (process.communicate(timeout=PATIENCE)[0].strip(), process.returncode) == ("Interrupted.", -number)
    assert statuses() == ["CANCELED"]
    assert files_of(changed.out) == before
    changed.set(reader="built-in")
    changed.build()
    assert files_of(changed.out) == files_of(undisturbed.out)


def test_ctrl_c_in_a_finalizer_of_the_main_thread(project):
    (project.folder / "stuck_reader.py").write_text(STUCK_READER)
    project.set(reader="stuck_reader:read")
    Path("text.txt").write_text("朝鮮\n")
    with started(project, "transcribe", "text.txt") as process:
        wait_until(Path("reading").exists, process)
        process.send_signal(signal.SIGINT)
        assert (process.communicate(timeout=PATIENCE)[0].strip(), process.returncode) == (
            "Interrupted.",
            -signal.SIGINT,
        )


def test_ctrl_c_while_waiting_for_input(project):
    with started(project, "transcribe") as process:
        print("朝鮮", file=process.stdin, flush=True)
        assert process.stdout.readline() == "조선\n"
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == -signal.SIGINT


@pytest.mark.parametrize("room", [3000, 20_000])
def test_a_write_that_finds_no_room(changed, undisturbed, room):
    before = files_of(changed.out)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(UserError, match=r"Cannot read or write.*too large"):
            changed.build()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert files_of(changed.out) == before
    changed.build()
    assert files_of(changed.out) == files_of(undisturbed.out)


def test_two_builds_of_one_folder_take_turns(changed, undisturbed):
    with started(changed, "build") as one, started(changed, "build") as other:
        processes = one, other
        outputs = [process.communicate(timeout=PATIENCE)[0] for process in processes]
    assert [process.returncode for process in processes] == [0, 0]
    assert sorted("Unchanged (reused)" in output for output in outputs) == [False, True]
    assert files_of(changed.out) == files_of(undisturbed.out)


def test_git_ignores_the_unmasked_intermediate_files(built):
    assert built.han2han("check").exit_code == 0
    subprocess.run(["git", "init", "--quiet"], cwd=built.folder, check=True)
    untracked = subprocess.check_output(["git", "ls-files", "--others", "--exclude-standard"], cwd=built.folder)
    assert b"train.parquet" in untracked and b".work" not in untracked
