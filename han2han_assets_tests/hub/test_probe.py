"""Finding a gated or missing source before anything is downloaded."""

import json
import re
import threading

import huggingface_hub
import pytest
import yaml

from han2han_assets.datasets.keural.recipe import CARD_SOURCES
from han2han_assets.errors import UserError
from han2han_assets.inputs.resolver import Resolver
from han2han_assets.inputs.upstreams import REAL_QA
from han2han_assets.storage.files import FileDigest
from han2han_assets_tests.hub.stand_in import DATASETS, GITHUB, TOKEN
from han2han_assets_tests.hub.upstreams import chat_files
from han2han_assets_tests.support import PATIENCE, han2han, shell, write_jsonl

KEY, SET, CODE = "pool.files", "hf://datasets/me/set", "github://me/code"
FILES = {f"data/{number}.jsonl": b'{"number": %d}\n' % number for number in range(4)}
GOOD = [f"{SET}/data/0.jsonl", f"{SET}/data/[1-3].jsonl", *(f"{CODE}/{path}" for path in FILES)]


@pytest.fixture(autouse=True)
def _served(hub):
    hub.add("me/set", FILES)
    hub.add("me/code", FILES, root=GITHUB)
    hub.add("me/gated", FILES, gated=True)
    hub.add("me/private", FILES, private=True)


def refusal(method, *patterns):
    with pytest.raises(UserError) as error:
        method(KEY, patterns)
    return str(error.value)


@pytest.mark.parametrize(
    "address",
    [
        "hf://datasets/me/gated/data/0.jsonl",
        "hf://datasets/me/gated/data/*",
        "hf://datasets/me/private/data/0.jsonl",
        "hf://datasets/me/other/data/0.jsonl",
        *REAL_QA.files("a.jsonl"),
        f"{SET}@v9/data/0.jsonl",
        f"{SET}/b.jsonl",
        f"{SET}/*.parquet",
        SET,
        "github://me/other/a.jsonl",
        f"{CODE}@{'0' * 40}/data/0.jsonl",
        f"{CODE}/b.jsonl",
        f"{CODE}/*.jsonl",
    ],
)
def test_a_remote_fault_is_found_without_a_download(hub, address):
    early = refusal(Resolver().probe, *GOOD, address)
    assert not hub.downloads
    assert early == refusal(Resolver().files, *GOOD, address)


@pytest.mark.parametrize("name", ["missing", "empty", "pointer", "point*", "*.csv", ""])
def test_a_local_fault_is_found(tmp_path, name):
    (tmp_path / "empty").touch()
    (tmp_path / "pointer").write_text("version https://git-lfs.github.com/spec/v1")
    assert refusal(Resolver().probe, str(tmp_path / name)) == refusal(Resolver().files, str(tmp_path / name))


def test_good_sources_cost_one_head_each_and_no_second_look_up(hub, tmp_path, monkeypatch):
    (tmp_path / "local.jsonl").write_text("{}\n")
    resolver = Resolver(update=True)
    with monkeypatch.context() as patch:
        patch.delattr(FileDigest, "of")
        resolver.probe(KEY, [*GOOD, str(tmp_path / "local.jsonl")])
    assert [request.method for request in hub.requests].count("HEAD") == len(GOOD)
    hub.requests.clear()
    assert len(resolver.files(KEY, GOOD)) == 8
    assert [request.path for request in hub.requests if request.method == "GET"] == hub.downloads


def test_files_are_probed_side_by_side(hub, monkeypatch):
    all_there, answer = threading.Barrier(len(GOOD), timeout=PATIENCE), hub.answer

    def answer_together(request):
        if request.method == "HEAD":
            all_there.wait()
        return answer(request)

    monkeypatch.setattr(hub, "answer", answer_together)
    Resolver().probe(KEY, GOOD)
    assert not all_there.broken


def test_a_token_opens_gated_and_private_repositories(hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    Resolver().probe(KEY, ["hf://datasets/me/gated/data/*", "hf://datasets/me/private/data/*", GOOD[-1]])
    sent = {(request.path.startswith("/github"), request.token) for request in hub.requests}
    assert sent == {(True, None), (False, TOKEN)}


def test_held_and_cached_files_cost_no_request(hub):
    earlier = Resolver().files(KEY, GOOD)
    hub.requests.clear()
    Resolver(earlier).probe(KEY, GOOD)
    assert not hub.requests
    Resolver().probe(KEY, GOOD)
    assert [request.method for request in hub.requests] == ["GET", "GET"]  # the two branches


def test_a_held_file_that_has_left_the_cache_is_probed(hub):
    earlier = Resolver().files(KEY, GOOD)
    earlier[2].path.unlink()
    hub.repositories[DATASETS, "me/set"].gated = True
    assert "data/2.jsonl. The repository is gated" in refusal(Resolver(earlier).probe, *GOOD)


def test_offline_only_what_is_not_cached_is_refused(go_offline):
    Resolver().files(KEY, GOOD[:-1])
    go_offline()
    Resolver().probe(KEY, GOOD[:-1])
    assert refusal(Resolver().probe, *GOOD) == refusal(Resolver().files, *GOOD)


def test_a_look_up_that_failed_is_not_repeated(hub):
    huggingface_hub.hf_hub_download("me/set", "data/0.jsonl", repo_type="dataset")
    hub.fail("", 503, always=True)
    (resolver := Resolver()).probe(KEY, GOOD[:1])
    hub.requests.clear()
    assert resolver.files(KEY, GOOD[:1])
    assert all(request.path.endswith("README.md") for request in hub.requests)


@pytest.mark.parametrize("address", [GOOD[0], GOOD[-1]])
def test_only_a_lasting_outage_fails_a_probe(hub, address):
    hub.fail("^HEAD", 503, 503, 429)
    Resolver().probe(KEY, [address])
    hub.heal()
    hub.fail("^HEAD", 503, always=True)
    assert "outage" in refusal(Resolver().probe, address)


def test_local_files_are_probed_without_the_client(project):
    code = (
        "import sys; from han2han_assets.inputs.resolver import Resolver;"
        "Resolver().probe('', sys.argv[1:]); assert 'huggingface_hub' not in sys.modules"
    )
    result = shell("python", "-c", code, project.folder / "*.jsonl")
    assert result.returncode == 0, result.stderr


def test_keural_builds_without_its_gated_source_as_the_docs_say(hub, tmp_path):
    hub.serve(chat_files(tmp_path))
    hub.repositories[DATASETS, REAL_QA.repository].gated = True
    assert "leave this source out of the recipe" in refusal(Resolver().probe, *REAL_QA.files("data/*"))

    recipe = han2han("init", "-").output.replace("# keural:", "keural:")
    (sources,) = re.findall(r"^  # sources:\n(?:  # .*\n)+", recipe, re.MULTILINE)
    edited = re.sub(r"  - name: KoAlpaca-RealQA\n(    .*\n)+", "", sources.replace("# ", ""))
    (tmp_path / "recipe.yaml").write_text(recipe.replace(sources, edited), encoding="utf-8")
    result = shell("han2han", "build", "keural", "--config", "recipe.yaml")
    assert result.returncode == 0, result.stderr
    built = json.loads((tmp_path / "data/stats/keural.json").read_text())["facts"]["sources"]
    assert {source.name for source in CARD_SOURCES} - {row["source"] for row in built} == {"KoAlpaca-RealQA"}


@pytest.mark.parametrize("through", ["han2han", "dagster"])
@pytest.mark.parametrize(
    ("keural", "words"),
    [
        (
            {"sources": [{"name": "a", "layout": "alpaca", "lang": "ko", "files": "hf://datasets/me/gated/a.json"}]},
            "gated",
        ),
        ({"benchmarks": "empty.txt"}, "empty.txt"),
        ({"sources": [{"name": "a", "layout": "alpaca", "lang": "ko", "files": "ledger.jsonl"}]}, "instruction"),
    ],
)
def test_a_later_datasets_fault_shows_before_any_download_or_stage(hub, project, through, keural, words):
    hub.add("me/gated", {"a.json": b"[]"}, gated=True)
    hub.add("me/corpus", {"a.jsonl": (project.folder / "a.jsonl").read_bytes()})
    (project.folder / "empty.txt").write_text("\n")
    write_jsonl(project.folder / "chat.jsonl", [{"instruction": "질문", "output": "답"}])
    project.set(files="hf://datasets/me/corpus/a.jsonl")
    sound = {"sources": [{"name": "a", "layout": "alpaca", "lang": "ko", "files": "chat.jsonl"}], "tokenizer": "."}
    with project.config.open("a") as recipe:
        yaml.safe_dump({"keural": sound | keural}, recipe)
    if through == "han2han":
        result = project.han2han("build")
        assert result.exit_code == 1 and words in result.output
    else:
        result = project.materialize("pool*,keural*")
        assert result.returncode == 1 and words in result.stderr
    assert not [request for request in hub.requests if request.method == "GET" and "a.jsonl" in request.path]
    assert not list(project.out.glob(".work/*/raw*"))
