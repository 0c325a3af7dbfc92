import json
import os
import shutil
import subprocess
import sys

import huggingface_hub
import pytest

from han2han_assets.errors import UserError
from han2han_assets.inputs.resolver import Resolver
from han2han_assets.inputs.upstreams import KOMAGPIE, OKHC
from han2han_assets.storage.files import fingerprint, write_text
from han2han_assets_tests.hub.stand_in import CUT, DROP, GARBLED, GITHUB, MODELS, READ_TOKEN, SHORT, STALL, TOKEN
from han2han_assets_tests.support import SECRET, files_of, sentence, shell

SMALL, LARGE = b'{"text": "small"}\n', b'{"text": "large"}\n' * 100
FILES = {"a.jsonl": SMALL, "data/2.jsonl": LARGE, "data/1.jsonl": LARGE, "data/deep/3.jsonl": SMALL, "[x].csv": SMALL}
SET = "hf://datasets/me/set"
ON_HUB, ON_GITHUB = f"{SET}/data/1.jsonl", "github://me/code/data/1.jsonl"


@pytest.fixture
def served(hub):
    hub.add("me/code", FILES, root=GITHUB)
    hub.add("me/model", {"tokenizer.json": SMALL}, root=MODELS)
    return hub.add("me/set", FILES, license="cc-by-4.0")


def pin(*patterns, earlier=(), **options):
    return Resolver(earlier, **options).files("pool.files", patterns)


def pin_every_kind(earlier=(), **options):
    resolver = Resolver(earlier, **options)
    files = resolver.files("pool.files", [f"{SET}/a.jsonl", f"{SET}/data/*", ON_GITHUB])
    return (*files, resolver.tokenizer("pool.tokenizer", "me/model"))


def refusal(*patterns, **options):
    with pytest.raises(UserError, match=r"^pool\.files") as error:
        pin(*patterns, **options)
    assert "\n" not in str(error.value)
    return str(error.value)


def identities(pins):
    return [pin.identity for pin in pins]


def damage(path):
    """Keeps the size, which is all that the client looks at."""
    path.write_bytes(path.read_bytes()[::-1])
    os.utime(path, ns=(0, 0))


def test_pins_name_their_origin(hub, served, tmp_path):
    pins = pin_every_kind()
    assert [(pin.name, pin.repository, pin.license, pin.path.read_bytes()) for pin in pins] == [
        (f"{SET}/a.jsonl", "me/set", "cc-by-4.0", SMALL),
        (f"{SET}/data/1.jsonl", "me/set", "cc-by-4.0", LARGE),
        (f"{SET}/data/2.jsonl", "me/set", "cc-by-4.0", LARGE),
        (ON_GITHUB, "me/code", None, LARGE),
        ("hf://me/model/tokenizer.json", "me/model", None, SMALL),
    ]
    repositories = {name: repository for (_, name), repository in hub.repositories.items()}
    assert all(pin.revision == repositories[pin.repository].branches["main"] for pin in pins)
    assert all(pin.name.endswith(pin.path.name) and pin.path.is_relative_to(tmp_path / "hf") for pin in pins)


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("*.jsonl", ["a.jsonl"]),
        ("data/[2-9].jsonl", ["data/2.jsonl"]),
        ("**/*.jsonl", ["a.jsonl", "data/1.jsonl", "data/2.jsonl", "data/deep/3.jsonl"]),
        ("data/**", ["data/1.jsonl", "data/2.jsonl", "data/deep/3.jsonl"]),
        ("*", ["README.md", "[x].csv", "a.jsonl"]),
        ("[x].csv", ["[x].csv"]),
    ],
)
def test_globs_match_as_on_disk(served, pattern, expected):
    served.commit({".gitattributes": SMALL})
    assert [found.name for found in pin(f"{SET}/{pattern}")] == [f"{SET}/{path}" for path in expected]


@pytest.mark.parametrize("written", ["v1", "refs/convert/parquet", "feature%2Fx"])
def test_revisions(served, written):
    sha = served.commit({"a.jsonl": LARGE}, branch=written.replace("%2F", "/"))
    for revision in (written, sha):
        (found,) = pin(f"{SET}@{revision}/a.jsonl")
        assert (found.name, found.revision, found.path.read_bytes()) == (f"{SET}/a.jsonl", sha, LARGE)


@pytest.mark.parametrize(
    ("declared", "expected"), [(None, None), ("unknown", None), (["mit"], "mit"), (["mit", "cc-by-4.0"], "other")]
)
def test_declared_licences(hub, declared, expected):
    hub.add("me/set", FILES, license=declared)
    assert pin(ON_HUB)[0].license == expected


@pytest.mark.parametrize("card", [b"# Title", b"---\n[\n---\n", b"---\n- mit\n---\n", b"\xff"])
def test_a_card_without_readable_metadata_declares_no_licence(hub, card):
    hub.add("me/set", FILES | {"README.md": card})
    assert pin(ON_HUB)[0].license is None


def test_known_repositories_keep_our_own_account_of_their_licence(hub):
    hub.add(KOMAGPIE.repository, FILES, license="mit")
    hub.add(OKHC.repository, FILES, sha=OKHC.revision)
    assert pin(*KOMAGPIE.files("a.jsonl"))[0].license is None
    hub.requests.clear()
    pin(*OKHC.files("a.jsonl"))
    assert [request.method for request in hub.requests] == ["HEAD", "GET"]


def test_a_branch_stays_at_its_commit_until_updated(hub, served):
    first = pin_every_kind()
    for repository in hub.repositories.values():
        repository.commit({"data/9.jsonl": SMALL})
    hub.requests.clear()
    assert pin_every_kind(first) == first
    assert not hub.requests
    assert pin(f"{SET}/data/deep/3.jsonl", earlier=first)[0].revision == first[0].revision
    updated = pin_every_kind(first, update=True)
    assert len(updated) == len(first) + 1
    assert not {pin.revision for pin in updated} & {pin.revision for pin in first}


def test_a_rebuild_keeps_every_leakage_file_of_a_glob(hub, project):
    hub.add("me/set", {"1.txt": SECRET.encode(), "2.txt": sentence(9, 2).encode()})
    project.set(leakage={"eval_sentences": f"{SET}/*.txt"})
    for _ in range(2):
        hub.requests.clear()
        project.build()
        assert project.stats()["counts"]["eval_sentence"] == 2
    assert not hub.requests
    assert not any(b"me/set" in content for content in files_of(project.out).values())
    assert {file["revision"] for file in project.stats()["inputs"]} == {None}


def test_another_branch_is_not_taken_for_the_pinned_one(served):
    first = pin(ON_HUB)
    sha = served.commit({"data/1.jsonl": SMALL}, branch="v2")
    assert pin(f"{SET}@v2/data/1.jsonl", earlier=first)[0].revision == sha


@pytest.mark.parametrize("state", ["online", "offline", "stopped", 503, 429])
def test_a_warm_cache_serves_a_fresh_folder(hub, served, go_offline, state):
    first = pin_every_kind()
    hub.requests.clear()
    {"online": list, "offline": go_offline, "stopped": hub.stop}.get(state, lambda: hub.fail("", state, always=True))()
    assert identities(pin_every_kind()) == identities(first)
    assert not hub.downloads


def test_a_cache_that_another_program_filled_serves_offline(served, go_offline):
    huggingface_hub.hf_hub_download("me/set", "data/1.jsonl", repo_type="dataset")
    go_offline()
    assert pin(ON_HUB)[0].revision == served.branches["main"]
    assert "HF_HUB_OFFLINE" in refusal(f"{SET}/data/*")


def test_another_programs_snapshot_serves_globs_and_licences_offline(served, go_offline):
    huggingface_hub.snapshot_download("me/set", repo_type="dataset")
    go_offline()
    assert [found.license for found in pin(f"{SET}/data/*")] == ["cc-by-4.0"] * 2


def test_a_cache_that_an_earlier_version_filled_serves_offline(served, go_offline, tmp_path):
    def note(kind, subject, **fields):
        write_text(tmp_path / f"hf/assets/han2han/notes/{kind}/{fingerprint(subject)}.json", json.dumps(fields))

    first = pin_every_kind()
    for name in ("refs", "trees", "digests"):
        for folder in list(tmp_path.rglob(name)):
            shutil.rmtree(folder)
    next(tmp_path.rglob("README.md")).unlink()
    for found in first:
        repository = found.asked[0].partition("@")[0]
        for tree in (found.asked[0], f"{repository}@{found.revision}"):
            note("snapshot", tree, commit=found.revision, files=list(FILES), license=found.license)
        note("download", tree + found.name.removeprefix(repository), seal=found.checksum.model_dump())
    go_offline()
    assert identities(pin_every_kind()) == identities(first)


def test_a_licence_out_of_reach_is_unknown_until_updated(hub, served, caplog):
    hub.fail("README", 503, always=True)
    first = pin(ON_HUB)
    assert first[0].license is None and "No licence is known for me/set" in caplog.text
    assert "outage" in refusal(ON_HUB, earlier=first, update=True)
    hub.heal()
    assert pin(ON_HUB, earlier=first, update=True)[0].license == "cc-by-4.0"


def test_a_changed_card_is_fetched_again(served, tmp_path):
    pin(ON_HUB)
    next(tmp_path.rglob("README.md")).write_text("---\nlicense: mit\n---\n")
    assert pin(ON_HUB)[0].license == "cc-by-4.0"


def test_a_file_that_is_no_link_is_verified_online_and_warned_of_offline(served, go_offline, caplog):
    def replace_link(content):
        (path := pin(ON_HUB)[0].path).unlink()
        path.write_bytes(content)

    replace_link(LARGE[::-1])
    assert pin(ON_HUB)[0].path.read_bytes() == LARGE
    replace_link(LARGE)
    go_offline()
    assert pin(ON_HUB) and "unverified" in caplog.text


def test_update_does_not_settle_for_the_cache(hub, served):
    first = pin(ON_HUB)
    hub.stop()
    assert "Cannot reach the Hub" in refusal(ON_HUB, earlier=first, update=True)


def test_an_emptied_cache_is_filled_at_the_pinned_commit(served, tmp_path):
    first = pin_every_kind()
    served.commit({"a.jsonl": LARGE, "data/9.jsonl": SMALL})
    shutil.rmtree(tmp_path / "hf")
    assert identities(pin_every_kind(first)) == identities(first)


@pytest.mark.parametrize("address", [ON_HUB, f"{SET}/a.jsonl", ON_GITHUB])
@pytest.mark.parametrize("same_folder", [True, False])
def test_a_damaged_file_is_fetched_again(served, go_offline, address, same_folder):
    (first,) = pin(address)
    content, earlier = first.path.read_bytes(), [first] * same_folder
    damage(first.path)
    with pytest.raises(UserError, match="The cached copy of"):
        first.verify()
    assert pin(address, earlier=earlier)[0].path.read_bytes() == content
    damage(first.path)
    go_offline()
    assert "is damaged" in refusal(address, earlier=earlier)


@pytest.mark.parametrize("path", ["a.jsonl", "data/1.jsonl"])
def test_damage_shows_by_the_hubs_own_hash(served, tmp_path, path):
    damage(tmp_path / huggingface_hub.hf_hub_download("me/set", path, repo_type="dataset"))
    assert pin(f"{SET}/{path}")[0].path.read_bytes() == FILES[path]


@pytest.mark.parametrize(
    ("requests", "fault"),
    [
        *((requests, fault) for requests in ("GET /api", "HEAD", "GET .*jsonl") for fault in (429, 503, DROP)),
        *(("GET .*jsonl", fault) for fault in (500, CUT)),
        *(("GET /github/repos", fault) for fault in (503, DROP)),
        ("GET /datasets", SHORT),
    ],
)
def test_passing_faults_are_retried(hub, served, requests, fault):
    for address in (ON_HUB, ON_GITHUB):
        hub.heal()
        hub.fail(requests, fault, fault)
        assert pin(address)[0].path.read_bytes() == LARGE


def test_the_partial_file_of_a_killed_download_goes_and_that_of_a_live_one_stays(hub, served, tmp_path):
    def partial_files():
        return list(tmp_path.rglob("*.incomplete"))

    code = (
        "import sys, huggingface_hub.constants as c; from han2han_assets.inputs.resolver import Resolver;"
        "c.DOWNLOAD_CHUNK_SIZE = 100; Resolver(progress=lambda *_: print(flush=True)).files('', sys.argv[1:])"
    )
    hub.fail("GET .*1.jsonl", STALL)
    with subprocess.Popen([sys.executable, "-c", code, ON_HUB], stdout=subprocess.PIPE) as download:
        try:
            assert download.stdout.readline()
            pin(f"{SET}/a.jsonl")
        finally:
            download.kill()
    assert len(partial_files()) == 1
    assert pin(ON_HUB)[0].path.read_bytes() == LARGE
    assert not partial_files()


def test_one_garbled_download_is_made_again(hub, served):
    hub.fail("GET .*jsonl", GARBLED)
    assert pin(ON_HUB)[0].path.read_bytes() == LARGE


@pytest.mark.parametrize(
    ("address", "requests", "fault", "words"),
    [
        *((ON_HUB, requests, 429, "rate limit of the Hub") for requests in ("/api", "HEAD", "GET .*jsonl")),
        *((ON_HUB, requests, 502, "outage at the Hub (HTTP 502)") for requests in ("/api", "HEAD", "GET .*jsonl")),
        *((ON_HUB, requests, DROP, "Cannot reach the Hub") for requests in ("/api", "HEAD", "GET .*jsonl")),
        (ON_HUB, "GET .*jsonl", SHORT, "should be of size 1800 but has size 900"),
        (ON_HUB, "GET .*jsonl", GARBLED, "cut off or damaged"),
        (f"{SET}/data/*", "/tree/", 503, "outage at the Hub"),
        (ON_HUB, "HEAD", 403, "refuses access (HTTP 403)"),
        (ON_HUB, "/api", 200, "is not JSON"),
        (ON_GITHUB, "jsonl", 429, "rate limit of GitHub"),
        (ON_GITHUB, "jsonl", 500, "outage at GitHub"),
        (ON_GITHUB, "jsonl", CUT, "Cannot reach GitHub"),
        (ON_GITHUB, "repos", 403, "GitHub refuses access"),
    ],
)
def test_lasting_faults_are_explained_and_leave_nothing_behind(hub, served, address, requests, fault, words):
    hub.fail(requests, fault, always=True)
    assert words in refusal(address)
    assert len(hub.requests) < 12
    hub.heal()
    assert pin(address)[0].path.read_bytes() == LARGE


@pytest.mark.parametrize(
    ("address", "words"),
    [
        ("hf://datasets/me/other/a.jsonl", "has no dataset me/other"),
        (f"{SET}@v9/a.jsonl", "no revision v9"),
        (f"{SET}/b.jsonl", "no such file"),
        (f"{SET}/*.parquet", "no file matches"),
        ("github://me/other/a.jsonl", "GitHub has no such"),
        ("github://me/code/b.jsonl", "GitHub has no such"),
        ("github://me/code/*.jsonl", "Name each file"),
        ("github://me/code/../a.jsonl", "not the address of a file"),
        ("hf://me/set/a.jsonl", "not the address of a file"),
        (SET, "not the address of a file"),
    ],
)
def test_mistaken_addresses(served, address, words):
    assert words in refusal(address)


def test_a_file_is_named_once(served):
    assert f"lists {ON_HUB} twice" in refusal(ON_HUB, f"{SET}/data/*")


def test_a_missing_tokenizer(hub):
    with pytest.raises(UserError, match=r"pool\.tokenizer: .* has no model me/none"):
        Resolver().tokenizer("pool.tokenizer", "me/none")


def test_a_gated_repository_needs_the_right_token(hub, served, monkeypatch):
    served.gated = True
    assert f"gated. Accept its terms at {hub.url}/datasets/me/set, then log in" in refusal(ON_HUB)
    monkeypatch.setenv("HF_TOKEN", READ_TOKEN)
    assert "that account's token" in refusal(ON_HUB)
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    assert pin(ON_HUB)


def test_github_never_gets_the_token(hub, served, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    pin_every_kind()
    sent = {(request.path.startswith("/github"), request.token) for request in hub.requests}
    assert sent == {(True, None), (False, TOKEN)}


@pytest.mark.parametrize("address", [ON_HUB, ON_GITHUB])
def test_progress_is_reported(served, address):
    reports = []
    pin(address, progress=lambda *report: reports.append(report))
    assert reports[-1] == ("data/1.jsonl (MiB)", 1, 1)


def test_local_input_does_not_import_the_client(project):
    code = (
        "import pathlib, sys; from han2han_assets.recipe import load_recipe;"
        "from han2han_assets.orchestration.run import Run;"
        "Run(load_recipe(pathlib.Path(sys.argv[1])).build('pool')).pin(); assert 'huggingface_hub' not in sys.modules"
    )
    result = shell("python", "-c", code, project.config)
    assert result.returncode == 0, result.stderr


def test_a_real_tokenizer_by_name(tmp_path):
    code = """
import polars as pl
from han2han_assets.inputs.resolver import Resolver
from han2han_assets.text.tokenizer import load_tokenizer
pin = Resolver().tokenizer("pool.tokenizer", "HuggingFaceTB/SmolLM2-135M-Instruct")
print(len(pin.revision), load_tokenizer(pin).round_trip_loss(pl.Series(["朝鮮의 新聞"])).is_null().item())
"""
    result = shell("python", "-c", code, HF_HOME=tmp_path / "hf")
    if "UserError: pool.tokenizer: cannot fetch" in result.stderr:
        pytest.skip(result.stderr.splitlines()[-1])
    assert result.stdout.split() == ["40", "True"], result.stderr
