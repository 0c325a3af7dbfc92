"""Large files, through the real `hf_xet`."""

import random

import huggingface_hub
import pytest
from huggingface_hub import constants

from han2han_assets.errors import UserError
from han2han_assets.inputs import uploads
from han2han_assets.inputs.resolver import Resolver
from han2han_assets_tests.hub.stand_in import (
    CUT,
    DROP,
    FLIPPED,
    GARBLED,
    SHORT,
    SIGNATURE,
    TOKEN,
    XET_TOKEN,
    Answer,
    StandIn,
)
from han2han_assets_tests.support import shell

CONTENT = random.Random(0).randbytes(1_200_000)
ADDRESS = "hf://datasets/me/set/rows.jsonl"
FAILED = "The transfer failed"

both_versions = pytest.mark.parametrize("version", [1, 2])


@pytest.fixture
def served(hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    return hub.add("me/set", {"rows.jsonl": CONTENT}, xet=1)


def pin(**options):
    (found,) = Resolver(**options).files("pool.files", [ADDRESS])
    return found


def upload():
    uploads.commit("me/set", {"new.parquet": CONTENT}, [], message="Add", parent=None)


def plain_message(call, start=f"pool.files: cannot fetch {ADDRESS}. "):
    with pytest.raises(UserError) as error:
        call()
    message = str(error.value)
    assert message.startswith(start)
    assert not [part for part in ("\n", TOKEN, XET_TOKEN, SIGNATURE, "http://") if part in message]
    return message


@both_versions
def test_a_file_arrives_once_with_progress(hub, served, version):
    served.xet, reports = version, []
    assert pin(progress=lambda *report: reports.append(report)).path.read_bytes() == CONTENT
    assert reports[-1] == ("rows.jsonl (MiB)", 2, 2)
    assert [path.startswith("/xet/") for path in hub.downloads] == [True]
    assert {request.token for request in hub.requests if request.path.startswith("/xet/")} <= {XET_TOKEN, None}


@both_versions
def test_wrong_bytes_that_xet_lets_through_are_caught(hub, served, version):
    served.xet = version
    hub.fail("/chunks/", FLIPPED, always=True)
    assert "cut off or damaged" in plain_message(pin)
    hub.heal()
    assert pin().path.read_bytes() == CONTENT


@both_versions
def test_a_damaged_copy_from_another_program_is_fetched_again(served, tmp_path, version):
    served.xet = version
    path = tmp_path / huggingface_hub.hf_hub_download("me/set", "rows.jsonl", repo_type="dataset")
    path.chmod(0o644)
    path.write_bytes(CONTENT[::-1])
    assert pin().path.read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("requests", "fault", "words"),
    [
        ("xet-read-token", 403, "refuses access (HTTP 403)"),
        ("xet-read-token", 503, "outage at the Hub"),
        ("xet-read-token", DROP, "Cannot reach the Hub"),
        ("xet-read-token", 200, FAILED),
        *(("/reconstructions/", fault, FAILED) for fault in (200, 401, 403, 404, 429, 500, DROP)),
        *(("/chunks/", fault, FAILED) for fault in (403, 503, DROP, CUT, SHORT, GARBLED)),
    ],
)
def test_lasting_faults_are_explained_and_leave_nothing_behind(hub, served, tmp_path, requests, fault, words):
    hub.fail(requests, fault, always=True)
    assert words in plain_message(pin)
    assert not list(tmp_path.rglob("*.incomplete"))
    hub.heal()
    assert pin().path.read_bytes() == CONTENT


@pytest.mark.parametrize("requests", ["xet-read-token", "/reconstructions/", "/chunks/"])
def test_a_passing_fault_is_retried(hub, served, requests):
    hub.fail(requests, 503)
    assert pin().path.read_bytes() == CONTENT


@both_versions
def test_unreachable_storage_is_named_and_the_remedy_works(hub, served, monkeypatch, version):
    served.xet = version
    with StandIn() as storage:
        storage.stop()
        hub.xet_url = storage.url
        message = plain_message(pin)
    assert storage.url.removeprefix("http://") in message
    assert "HF_HUB_DISABLE_XET=1" in message
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", True)
    assert pin().path.read_bytes() == CONTENT


@pytest.mark.parametrize(("without_xet", "remedy"), [(0, "disk space"), (1, "HF_HOME")])
def test_a_disk_that_takes_no_more(served, without_xet, remedy):
    code = (
        "import resource, sys; from han2han_assets.inputs.resolver import Resolver;"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000)); Resolver().files('pool.files', sys.argv[1:])"
    )
    last_line = shell("python", "-c", code, ADDRESS, HF_HUB_DISABLE_XET=without_xet).stderr.splitlines()[-1]
    assert f"UserError: pool.files: cannot fetch {ADDRESS}. " in last_line
    assert "File too large" in last_line
    assert remedy in last_line


def test_the_command_shows_no_traceback(hub, served, project):
    project.set(files=ADDRESS)
    hub.fail("/chunks/", DROP, always=True)
    result = shell("han2han", "build", "--config", project.config)
    output = " ".join((result.stdout + result.stderr).split())
    assert result.returncode == 1
    assert f"pool.files: cannot fetch {ADDRESS}. {FAILED}" in output
    assert not [part for part in ("Traceback", TOKEN, XET_TOKEN, SIGNATURE) if part in output]


def test_a_listing_does_not_hide_that_a_repository_is_gated(served, monkeypatch):
    served.gated = True
    monkeypatch.delenv("HF_TOKEN")
    for method in (Resolver().probe, Resolver().files):
        with pytest.raises(UserError, match="is gated"):
            method("pool.files", ["hf://datasets/me/set/*"])


@pytest.mark.parametrize(
    ("without_xet", "requests", "fault", "words"),
    [
        (False, "xet-write-token", 401, "does not accept the token"),
        (False, "xet-write-token", 503, FAILED),
        (False, "xet-write-token", DROP, "Cannot reach the Hub"),
        (False, "xet-write-token", Answer(403, {"error": "Storage limit reached"}), "Storage limit reached"),
        *((False, "POST /xet/", fault, FAILED) for fault in (403, 500, DROP)),
        (True, "PUT /lfs", 503, "outage at the Hub"),
        (True, "PUT /lfs", DROP, "Cannot reach the Hub"),
        (True, "PUT /lfs", Answer(400, f"<Error>{SIGNATURE}</Error>".encode()), "refuses it (HTTP 400)"),
    ],
)
def test_failed_uploads_are_explained(hub, served, monkeypatch, without_xet, requests, fault, words):
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", without_xet)
    hub.fail(requests, fault, always=True)
    assert words in plain_message(upload, "The commit to me/set did not complete. ")
    assert len(served.commits) == 1
