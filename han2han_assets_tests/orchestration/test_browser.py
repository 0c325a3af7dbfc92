"""The web UI, in the system's own browser."""

import os
import signal
import socket
import subprocess
import time
from contextlib import suppress

import pytest
from playwright.sync_api import expect

from han2han_assets_tests.support import PATIENCE, program

MILLISECONDS = PATIENCE * 1000


def reserved_port():
    """After a connection, the system gives the port to nobody for a while, but a server may still ask for it."""
    with socket.create_server(("127.0.0.1", 0)) as listener, socket.create_connection(listener.getsockname()):
        listener.accept()[0].close()
        return listener.getsockname()[1]


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return found


@pytest.fixture
def address(project, tmp_path):
    port = reserved_port()
    command = [program("han2han"), "ui", "--port", str(port), "--config", project.config]
    server = subprocess.Popen(
        command, env=os.environ | {"DAGSTER_HOME": str(tmp_path / "home")}, start_new_session=True
    )

    def is_up():
        assert server.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        wait_until(is_up)
        yield f"http://127.0.0.1:{port}"
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()


@pytest.fixture
def page(browser, address):
    page = browser.new_page(base_url=address, viewport={"width": 1500, "height": 1600})
    page.route(lambda url: not url.startswith(address), lambda route: route.abort())
    page.set_default_timeout(MILLISECONDS)
    expect.set_options(timeout=MILLISECONDS)
    return page


def ask(page, query):
    # A connection that is kept open could be closed by the server just as it is used again.
    answer = page.request.post("/graphql", data={"query": query}, headers={"Connection": "close"}, timeout=MILLISECONDS)
    return answer.json()["data"]


def ended_runs(page):
    runs = ask(page, "{ runsOrError { ... on Runs { results { id status } } } }")["runsOrError"]["results"]
    return [run for run in runs if run["status"] in ("SUCCESS", "FAILURE", "CANCELED")]


def stale_assets(page):
    nodes = ask(page, "{ assetNodes { assetKey { path } staleStatus } }")["assetNodes"]
    return {"/".join(node["assetKey"]["path"]) for node in nodes if node["staleStatus"] == "STALE"}


def test_materialize_the_pool_read_a_check_then_edit_the_recipe_and_catch_up(project, page):
    page.goto("/locations/han2han_assets.definitions/jobs/build_pool")
    page.get_by_role("button", name="Materialize all").click()
    (run,) = wait_until(lambda: ended_runs(page))  # the page's own link to the run shows for a few seconds only
    assert run["status"] == "SUCCESS"
    page.goto(f"/runs/{run['id']}")
    expect(page.get_by_text("Success", exact=True).first).to_be_visible()
    assert project.split("train").height == 200

    page.goto("/assets/pool/leak_free")
    expect(page.get_by_role("row").filter(has_text="dropped/ledger").get_by_role("cell").last).to_have_text("5")
    page.goto("/assets/pool/train?view=checks&checkDetail=corpus_cap")
    expect(page.get_by_text("No corpus has more than its share of train.").first).to_be_visible()
    expect(page.get_by_text("Passed", exact=True).first).to_be_visible()

    expect(page.get_by_text("largest corpus 50.0%, cap 50%").first).to_be_visible()

    assert stale_assets(page) == set()
    project.set(min_hanja_ratio=0.1, seed=1)
    ask(page, "mutation { reloadWorkspace { __typename } }")
    later = ("clean", "deduped", "tokenizer_checked", "leak_free", "eval", "train", "release")
    assert stale_assets(page) == {f"pool/{name}" for name in later}

    page.goto("/asset-groups")
    page.get_by_role("button", name="Materialize all").locator("xpath=following::button[1]").click()
    page.get_by_text("Materialize unsynced").click()
    page.get_by_role("dialog").get_by_role("button", name="Materialize 7 assets").click()
    wait_until(lambda: len(ended_runs(page)) == 2)
    assert stale_assets(page) == set()
    assert project.stats()["recipe"].items() >= {"min_hanja_ratio": 0.1, "seed": 1}.items()
