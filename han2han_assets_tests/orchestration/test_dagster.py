"""Through Dagster's own command line and history."""

import json
import os
from pathlib import Path

import dagster as dg
import polars as pl
import pytest

from han2han_assets.orchestration.factory import build_definitions
from han2han_assets.orchestration.home import prepare_home
from han2han_assets.recipe import load_recipe
from han2han_assets_tests.support import RESERVED, SECRET, files_of, shell


@pytest.fixture(autouse=True)
def home(own_environment, tmp_path):
    os.environ["DAGSTER_HOME"] = str(tmp_path / "home")
    return prepare_home()


def latest(key):
    with dg.DagsterInstance.get() as instance:
        event = instance.get_latest_materialization_event(dg.AssetKey(key.split("/")))
    return {name: entry.value for name, entry in event.asset_materialization.metadata.items()}


def test_the_lineage():
    graph = build_definitions(load_recipe()).resolve_asset_graph()
    parents = {
        key.to_user_string(): sorted(parent.path[-1] for parent in graph.get(key).parent_keys)
        for key in graph.get_all_asset_keys()
        if key.path[0] == "pool"
    }
    assert parents == {
        "pool": [],
        "pool/raw_okhc": ["pool"],
        "pool/pd_documents": ["raw_okhc"],
        "pool/sentences": ["pd_documents"],
        "pool/clean": ["sentences"],
        "pool/deduped": ["clean"],
        "pool/tokenizer_checked": ["deduped"],
        "pool/leak_free": ["tokenizer_checked"],
        "pool/eval": ["leak_free"],
        "pool/train": ["eval", "leak_free"],
        "pool/release": ["eval", "train"],
    }


def test_the_sample_builds_from_nothing_at_full_size_with_every_reason(tmp_path):
    module = {"DAGSTER_MODULE_NAME": "han2han_assets.definitions"}
    assert shell("dagster", "asset", "materialize", "--select", "pool*", **module).returncode == 0
    train = pl.read_parquet(tmp_path / "data/sample/han2han-rl-data/pool/train.parquet")
    assert train.columns == ["target", "transcription", "year", "source", "corpus", "okhc_id", "url", "copyright"]
    assert (train.height, train["corpus"].value_counts()["count"].max()) == (40_000, 20_000)
    counts = json.loads((tmp_path / "data/sample/stats/pool.json").read_text())["counts"]
    # The built-in reader always keeps the length, and knows every Hanja of the sample.
    assert {name for name, count in counts.items() if not count} <= {"transcription_length", "unread_hanja"}
    assert latest("pool")["data"] == "synthetic sample"


def test_metadata_has_typed_counts_and_no_private_text(project, home):
    assert project.han2han("build").exit_code == 0
    clean = latest("pool/clean")
    drops = {name: clean[f"dropped/{name}"] for name in ("length", "script", "archive_marks")}
    assert drops == {"length": 1, "script": 1, "archive_marks": 1}
    assert (clean["rows_in"], clean["rows_out"], clean["corpus/B"], clean["archive_marks.lacuna"]) == (505, 502, 150, 1)
    assert [record.data["target"][:2] for record in clean["preview"].records] == ["(w", *["朝鮮"] * 4]
    lineage = latest("pool/tokenizer_checked")["dagster/column_lineage"].deps_by_column
    assert lineage["transcription"] == [dg.TableColumnDep(dg.AssetKey(["pool", "deduped"]), "target")]
    history = b"".join(path.read_bytes() for path in Path(home).rglob("*") if path.is_file())
    for text in (SECRET, RESERVED):
        assert text[:6].encode() not in history
        assert json.dumps(text[:6])[1:-1].encode() not in history


def test_overriding_one_key_changes_only_that_key(built):
    before = built.stats()["recipe"]
    config = {"resources": {"pool": {"config": {"seed": 7}}}}
    assert built.materialize("pool*", "--config-json", json.dumps(config)).returncode == 0
    assert built.stats()["recipe"] == before | {"seed": 7}
    assert (latest("pool/leak_free")["reused"], latest("pool/train")["reused"]) == (True, False)


def test_the_release_alone_cannot_get_past_a_failed_check(built):
    assert built.materialize("pool/release").returncode == 0
    before = files_of(built.out)
    built.corrupt("train", lambda rows: rows.with_columns(year=pl.lit(1800, pl.Int64)))
    result = built.materialize("pool/release")
    assert result.returncode != 0
    assert "year_in_range" in result.stderr
    assert files_of(built.out) == before


def test_a_failed_check_fails_dagsters_command(built):
    built.corrupt("train", lambda rows: rows.head(-1))
    assert built.materialize("pool*").returncode != 0


def test_a_bad_recipe_gets_no_traceback_from_dagster(project):
    project.set(sead=1)
    result = project.materialize("pool*")
    assert result.returncode != 0
    assert "Did you mean pool.seed?" in result.stderr
    assert "Traceback" not in result.stderr


def test_telemetry_is_off():
    with dg.DagsterInstance.get() as instance:
        assert instance.root_directory == os.environ["DAGSTER_HOME"]
        assert not instance.telemetry_enabled
