"""The web UI, in the system's own browser."""

import os
import shutil
import signal
import socket
import subprocess
import time
from contextlib import suppress

import pytest
from playwright.sync_api import expect, sync_playwright

from han2han_assets_tests.support import program

BROWSER = next(filter(None, map(shutil.which, ("google-chrome", "chromium"))), None)
PATIENCE = 120_000


@pytest.fixture
def address(project, tmp_path):
    if not BROWSER and not os.environ.get("HAN2HAN_REQUIRE_BROWSER"):
        pytest.skip("there is no chromium or google-chrome on PATH")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [program("han2han"), "ui", "--port", str(port), "--config", project.config]
    server = subprocess.Popen(
        command, env=os.environ | {"DAGSTER_HOME": str(tmp_path / "home")}, start_new_session=True
    )
    try:
        for _ in range(600):
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}"
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()


@pytest.fixture
def page(address):
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
        browser = playwright.chromium.launch(executable_path=BROWSER, args=quiet)
        page = browser.new_page(base_url=address, viewport={"width": 1500, "height": 1600})
        page.route(lambda url: not url.startswith(address), lambda route: route.abort())
        page.set_default_timeout(PATIENCE)
        expect.set_options(timeout=PATIENCE)
        yield page
        browser.close()


def stale_assets(page):
    query = "{ assetNodes { assetKey { path } staleStatus } }"
    nodes = page.request.post("/graphql", data={"query": query}).json()["data"]["assetNodes"]
    return {"/".join(node["assetKey"]["path"]) for node in nodes if node["staleStatus"] == "STALE"}


def test_materialize_the_pool_then_read_a_count_a_check_and_what_is_stale(project, page):
    page.goto("/locations/han2han_assets.definitions/jobs/build_pool")
    page.get_by_role("button", name="Materialize all").click()
    page.get_by_text("View", exact=True).click()
    expect(page.get_by_text("RUN_SUCCESS")).to_be_visible()
    assert project.split("train").height == 200

    page.goto("/assets/pool/leak_free")
    expect(page.get_by_role("row").filter(has_text="dropped/ledger").get_by_role("cell").last).to_have_text("5")
    page.goto("/assets/pool/train?view=checks&checkDetail=corpus_cap")
    expect(page.get_by_text("No corpus has more than its share of train.")).to_be_visible()
    expect(page.get_by_text("Passed", exact=True)).to_be_visible()

    assert stale_assets(page) == set()
    project.set(min_length=11)
    page.request.post("/graphql", data={"query": "mutation { reloadWorkspace { __typename } }"})
    stale = stale_assets(page)
    assert "pool/clean" in stale
    assert "pool/sentences" not in stale
