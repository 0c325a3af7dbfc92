"""A real Dask scheduler and two worker processes, on loopback."""

import json
import os
import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
import yaml
from distributed import Client

from han2han_assets.errors import UserError
from han2han_assets.pipeline import cluster as cluster_module
from han2han_assets_tests.support import PATIENCE, Project, files_of, program, shell

# The first worker to find the file `kill` takes it and dies.
READER = """
import os, pathlib, signal, sys
def read(text):
    flag = pathlib.Path(__file__).with_name("kill")
    if "worker" in sys.argv and flag.exists():
        flag.unlink()
        os.kill(os.getpid(), signal.SIGKILL)
    return text
"""


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", PATIENCE)


@pytest.fixture(scope="module")
def _cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    # Dask's own memory limit is the machine's divided by its cores, at which a worker may pause for good.
    worker = ["worker", "--no-nanny", "--nthreads", "1", "--memory-limit", "0", "--local-directory", folder]
    common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    common += ["--scheduler-file", folder / "scheduler.json"]
    with ExitStack() as stack:

        def start(*arguments):
            patient = os.environ | {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": f"{PATIENCE}s"}
            command = [program("dask"), *arguments, *common]
            process = stack.enter_context(subprocess.Popen(command, cwd=folder, env=patient))
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        with Client(scheduler_file=str(folder / "scheduler.json"), timeout=PATIENCE, set_as_default=False) as client:
            yield SimpleNamespace(address=client.scheduler.address, client=client, add_worker=lambda: start(*worker))


@pytest.fixture
def cluster(_cluster):
    """With two workers, whichever test has killed one."""
    for _ in range(2 - len(_cluster.client.nthreads())):
        _cluster.add_worker()
    _cluster.client.wait_for_workers(2, timeout=PATIENCE)
    return _cluster


def on_cluster(project, folder, address):
    copy = Project(shutil.copytree(project.folder, folder, ignore=shutil.ignore_patterns("out")))
    copy.config.write_text(yaml.safe_dump(yaml.safe_load(copy.config.read_text()) | {"cluster": address}))
    return copy


def tasks_run(cluster):
    return sum(cluster.client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_two_builds_share_the_cluster_and_give_the_local_bytes(built, cluster, tmp_path):
    copies = [on_cluster(built, tmp_path / name, cluster.address) for name in ("one", "two")]
    before = tasks_run(cluster)
    with ThreadPoolExecutor() as threads:
        list(threads.map(Project.build, copies))
    assert tasks_run(cluster) - before == 2 * (3 + 4)  # three files, then four stages of one batch
    assert [files_of(copy.out) for copy in copies] == [files_of(built.out)] * 2


def test_many_files_are_shipped_several_at_a_time(built, cluster, tmp_path, monkeypatch):
    monkeypatch.setattr("han2han_assets.pipeline.running._MOST_SHIPMENTS", 2)
    copy, before = on_cluster(built, tmp_path / "copy", cluster.address), tasks_run(cluster)
    copy.build()
    assert tasks_run(cluster) - before == 2 + 4
    assert files_of(copy.out) == files_of(built.out)


def test_bad_input_on_a_worker_gets_the_usual_message(project, cluster, tmp_path):
    (project.folder / "b.jsonl").write_text(json.dumps({"id": "b"})[:-1])
    with pytest.raises(UserError, match=r"b\.jsonl, line 1: not valid JSON"):
        on_cluster(project, tmp_path / "copy", cluster.address).build()


def test_a_scheduler_that_is_not_there_is_named(project, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(UserError, match="no Dask scheduler answers"):
            on_cluster(project, tmp_path / "copy", f"tcp://127.0.0.1:{closed.getsockname()[1]}").build()


def test_a_worker_killed_in_mid_task_changes_no_byte(project, cluster, tmp_path):
    (project.folder / "fragile_reader.py").write_text(READER, encoding="utf-8")
    project.set(reader="fragile_reader:read")
    copy = on_cluster(project, tmp_path / "copy", cluster.address)
    (copy.folder / "kill").touch()
    copy.build()
    assert len(cluster.client.nthreads()) == 1
    assert shell("han2han", "build", "--config", project.config).returncode == 0
    assert files_of(copy.out) == files_of(project.out)
