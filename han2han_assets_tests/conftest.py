import gc
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers
from playwright.sync_api import sync_playwright

from han2han_assets_tests import support

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck)
settings.load_profile("seeded")
# Or it would also draw the constants of our loaded modules, and its examples would depend on which tests ran before.
assert callable(providers.is_local_module_file)
providers.is_local_module_file = lambda path: False

gc.set_threshold(200_000, 20, 100)  # as the command has it; scanning Dagster's objects again and again slows every test


@pytest.fixture(scope="session", autouse=True)
def _clean_environment(tmp_path_factory):
    """No test or fixture sees the developer's recipe or history."""
    for name in ("HAN2HAN_CONFIG", "HAN2HAN_OUT", "HAN2HAN_HUB"):
        os.environ.pop(name, None)
    home = tmp_path_factory.mktemp("dagster_home")
    # Writing events to SQLite would be most of a small build's time. Tests of the history have a home of their own.
    events = "{module: dagster.core.storage.event_log, class: InMemoryEventLogStorage}"
    (home / "dagster.yaml").write_text(f"telemetry: {{enabled: false}}\nevent_log_storage: {events}\n")
    os.environ.update(DAGSTER_HOME=str(home), HF_HUB_DISABLE_TELEMETRY="1", COLUMNS="200")


@pytest.fixture(autouse=True)
def own_environment(tmp_path, monkeypatch):
    """Each test has a folder of its own, and leaves no variables behind."""
    before = dict(os.environ)
    monkeypatch.chdir(tmp_path)
    yield
    os.environ.clear()
    os.environ.update(before)


@pytest.fixture(scope="session")
def real_data():
    if not (folder := os.environ.get("HAN2HAN_TEST_DATA")):
        pytest.skip("HAN2HAN_TEST_DATA does not name the folder of real text")
    return Path(folder)


@pytest.fixture(scope="session")
def _corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    support.write_corpus(folder)
    return folder


@pytest.fixture
def project(_corpus, tmp_path):
    """A small synthetic corpus with leakage inputs and a recipe, not yet built."""
    shutil.copytree(_corpus, tmp_path / "project")
    return support.Project(tmp_path / "project")


@pytest.fixture
def built(project):
    project.build()
    return project


@pytest.fixture
def browser():
    """The system's own."""
    program = next(filter(None, map(shutil.which, ("google-chrome", "chromium"))), None)
    if not program and not os.environ.get("HAN2HAN_REQUIRE_BROWSER"):
        pytest.skip("there is no chromium or google-chrome on PATH")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=quiet, timeout=support.PATIENCE * 1000)
        yield browser
        browser.close()
