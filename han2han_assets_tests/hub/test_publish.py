import shutil

import pytest
import yaml
from filelock import FileLock, Timeout

from han2han_assets.cli import publishing
from han2han_assets.datasets.catalog import DATASETS
from han2han_assets.datasets.replay import sample
from han2han_assets.inputs import uploads
from han2han_assets.recipe import load_recipe
from han2han_assets.release.manifest import Manifest, manifest_path
from han2han_assets_tests.hub.stand_in import DATASETS as ROOT
from han2han_assets_tests.hub.stand_in import DROP, READ_TOKEN, TOKEN
from han2han_assets_tests.support import SECRET, Project, han2han, run_all

FOLDER, REPO = "han2han-rl-data", "me/data"
POOL, REPLAY = {"pool/train.parquet", "pool/eval.parquet"}, {"replay/train.parquet", "replay/validation.parquet"}
SIZES = {"train_size": 20, "validation_size": 5}


@pytest.fixture(scope="module")
def _all_three(_corpus, tmp_path_factory):
    folder = shutil.copytree(_corpus, tmp_path_factory.mktemp("publish") / "project")
    sections = {"replay": sample.write_instructions(folder) | SIZES, "komagpie": sample.write_komagpie(folder) | SIZES}
    with Project(folder).config.open("a") as recipe:
        yaml.safe_dump(sections, recipe)
    for name in ("pool", *sections):
        Project(folder, name).build()
    return folder


@pytest.fixture
def checked(_all_three, hub, tmp_path, monkeypatch):
    """Pool, replay and KoMagpie, built from local files, and a token that may write."""
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    return Project(shutil.copytree(_all_three, tmp_path / "project"))


@pytest.fixture
def ready(checked, monkeypatch):
    """The same without the run of the checks, for speed."""
    monkeypatch.setattr(publishing, "check_runs", lambda *_: None)
    return checked


def publish(project, *options, name="pool", exit_code=0):
    result = project.han2han("publish", name, REPO, *options)
    assert result.exit_code == exit_code, result.output
    return result.output


def published(hub):
    return hub.repositories[ROOT, REPO]


def described(hub):
    header = yaml.safe_load(published(hub).files["README.md"].decode().split("---\n")[1])
    return {file["path"] for config in header["configs"] for file in config["data_files"]}


def test_one_private_commit_of_what_may_be_published(hub, checked):
    output = publish(checked)
    assert "checks passed" in output and "komagpie is left out" in output
    repository = published(hub)
    assert repository.private
    assert len([request for request in hub.writes if "/commit/" in request.path]) == 1
    assert set(repository.files) == POOL | REPLAY | {"README.md", "recipe.yaml", ".gitattributes"}
    assert all(repository.files[path] == (checked.out / FOLDER / path).read_bytes() for path in POOL | REPLAY)
    assert described(hub) == POOL | REPLAY
    sent = b"".join([*repository.files.values(), *(request.body for request in hub.writes)]).lower()
    for private in (TOKEN, SECRET, "komagpie_", "KoMagpie-raw", "ledger.jsonl", str(checked.folder.parent.parent)):
        assert private.encode().lower() not in sent


def test_failed_checks_stop_it(hub, checked):
    (checked.out / FOLDER / "pool/eval.parquet").write_bytes((checked.out / FOLDER / "pool/train.parquet").read_bytes())
    assert "Checks of pool failed" in publish(checked, name="replay", exit_code=1)
    assert not hub.requests


def test_a_file_that_changes_after_the_checks_is_not_sent(hub, ready):
    (ready.out / FOLDER / "replay/train.parquet").write_text("other")
    assert "is not as it was released" in publish(ready, exit_code=1)
    assert not hub.requests


def test_a_manifest_cannot_bring_in_the_files_of_a_dataset_that_is_left_out(hub, ready):
    manifests = Manifest.all_in(ready.out / FOLDER)
    manifests["replay"].files |= manifests["komagpie"].files
    manifests["replay"].save(manifest_path(ready.out / FOLDER, "replay"))
    assert "komagpie_train.parquet is not as it was released" in publish(ready, exit_code=1)
    assert not hub.requests


@pytest.mark.parametrize("name", ["replay", FOLDER])
def test_each_name_of_the_folder_sends_the_same(hub, ready, name):
    (ready.out / FOLDER / "pool/notes.txt").write_text("mine")
    publish(ready, name=name)
    assert set(published(hub).files) == POOL | REPLAY | {"README.md", "recipe.yaml", ".gitattributes"}


@pytest.mark.parametrize(
    ("name", "repository", "words"),
    [
        ("komagpie", REPO, "never published"),
        ("pol", REPO, "Did you mean pool?"),
        ("pool", "data", "owner/name"),
        ("pool", "https://hub.example/me/data", "owner/name"),
    ],
)
def test_refusals(hub, ready, name, repository, words):
    result = ready.han2han("publish", name, repository)
    assert result.exit_code == 1 and words in result.output
    assert not hub.requests


def test_a_source_without_a_licence_is_refused_or_left_out(hub, ready):
    hub.add("me/turns", {"turns.json": next(ready.folder.glob("*instructions.json")).read_bytes()})
    replay = Project(ready.folder, "replay")
    replay.set(files="hf://datasets/me/turns/turns.json")
    replay.build()
    assert "no licence is stated for me/turns" in publish(ready, name="replay", exit_code=1)
    assert not hub.writes
    assert "replay is left out: no licence is stated for me/turns" in publish(ready)
    assert described(hub) == POOL


def test_the_sample_is_refused(hub):
    run_all(load_recipe().build("replay"))
    for name in ("replay", FOLDER):
        result = han2han("publish", name, REPO)
        assert result.exit_code == 1 and "synthetic sample" in result.output
    assert not hub.requests


def test_only_our_own_stale_files_are_deleted(hub, ready):
    theirs = {"LICENSE", "pool/mine.parquet"}
    hub.add(REPO, dict.fromkeys({*theirs, *REPLAY, "replay/komagpie_train.parquet"}, b"old"), private=True)
    shutil.rmtree(ready.out)
    ready.build()
    output = publish(ready)
    assert "replay is left out: it is not built" in output and "other files stay" in output
    assert set(published(hub).files) == POOL | theirs | {"README.md", "recipe.yaml"}
    assert described(hub) == POOL


@pytest.mark.parametrize(
    ("private", "options", "exit_code", "words"),
    [
        (False, [], 1, "is public. Add --public"),
        (False, ["--dry-run"], 1, "is public. Add --public"),
        (False, ["--public"], 0, "is public"),
        (True, [], 0, "is private"),
        (True, ["--public"], 0, "is private and stays so"),
        (None, [], 1, "does not say whether"),
    ],
)
def test_an_existing_repository_keeps_its_visibility(hub, ready, private, options, exit_code, words):
    repository = hub.add(REPO, {}, private=private)
    assert words in publish(ready, *options, exit_code=exit_code)
    assert repository.private is private
    assert bool(hub.writes) == bool(repository.files) == (not exit_code)


def test_a_new_repository_is_public_on_request(hub, ready):
    publish(ready, "--public")
    assert published(hub).private is False


def test_a_repository_that_appears_meanwhile_is_not_written_to(hub, ready, monkeypatch):
    repository = hub.add(REPO, {}, private=False)
    monkeypatch.setattr(uploads, "find", lambda _: None)
    assert "exists already" in publish(ready, exit_code=1)
    assert not repository.files


def test_a_commit_by_someone_else_meanwhile_stops_it(hub, ready, monkeypatch):
    repository = hub.add(REPO, {}, private=True)
    before = uploads.find(REPO)
    repository.commit({"LICENSE": b"theirs"})
    monkeypatch.setattr(uploads, "find", lambda _: before)
    assert "just changed the repository" in publish(ready, exit_code=1)
    assert set(repository.files) == {"LICENSE"}


@pytest.mark.parametrize("offline", [False, True])
def test_a_dry_run_writes_nothing(hub, ready, go_offline, monkeypatch, offline):
    if offline:
        go_offline()
        monkeypatch.delenv("HF_TOKEN")
    output = publish(ready, "--dry-run")
    assert all(path in output for path in POOL | REPLAY) and "nothing was sent" in output
    assert ("are not known" in output) == offline
    assert not hub.writes


def test_a_dry_run_without_a_token_does_not_call_a_private_repository_new(hub, ready, monkeypatch):
    hub.add(REPO, {}, private=True)
    monkeypatch.delenv("HF_TOKEN")
    assert "is new or private" in publish(ready, "--dry-run")


@pytest.mark.parametrize(
    ("token", "words"), [("", "needs a Hub token"), ("hf_old", "does not accept"), (READ_TOKEN, "no permission")]
)
def test_tokens_that_cannot_write(hub, ready, monkeypatch, token, words):
    monkeypatch.setenv("HF_TOKEN", token)
    output = publish(ready, exit_code=1)
    assert words in output and "hf_" not in output
    assert not hub.repositories


@pytest.mark.parametrize(
    ("requests", "fault", "words"),
    [
        ("GET", 503, "outage at the Hub"),
        ("create", 429, "rate limit"),
        ("validate-yaml", 502, "as in an outage"),
        ("preupload", 500, "outage at the Hub"),
        ("/commit/", DROP, "did not complete. Cannot reach"),
    ],
)
def test_outages(hub, ready, requests, fault, words):
    hub.fail(requests, fault, always=True)
    assert words in publish(ready, exit_code=1)
    hub.heal()
    publish(ready)


def test_the_folder_is_held_from_the_checks_to_the_commit(ready, monkeypatch):
    steps = []

    def find_it_held(*_, **__):
        with pytest.raises(Timeout):
            FileLock(ready.out / ".work/lock").acquire(blocking=False)
        steps.append(True)

    monkeypatch.setattr(publishing, "check_runs", find_it_held)
    monkeypatch.setattr(uploads, "commit", find_it_held)
    publish(ready)
    assert len(steps) == 2


def test_every_dataset_names_its_files_without_a_build(_all_three):
    named = {name: list(dataset.files) for name, dataset in DATASETS.items()}
    for name in ("pool", "replay", "komagpie"):
        assert named[name] == list(Project(_all_three, name).stats()["files"])
