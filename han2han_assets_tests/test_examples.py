"""The examples run as their headers say."""

import json
import pickle
import shutil
from pathlib import Path

import polars as pl
import pytest

from han2han_assets import open_build
from han2han_assets_tests.support import han2han, shell

EXAMPLES = Path(__file__).parent.parent / "examples"


def enter(name):
    shutil.copytree(EXAMPLES / name, ".", dirs_exist_ok=True, ignore=shutil.ignore_patterns("data", "results"))


def counts(path):
    return json.loads(Path(path).read_text(encoding="utf-8"))["counts"]


def test_a_downstream_asset():
    enter("downstream")
    result = shell("dagster", "asset", "materialize", "-f", "my_definitions.py", "--select", "*")
    assert result.returncode == 0, result.stderr
    decades = pickle.loads(Path("results/sentences_by_decade").read_bytes())
    assert decades["len"].sum() == counts("data/sample/stats/pool.json")["clean"]
    assert pickle.loads(Path("results/commonest_hanja").read_bytes()).height == 100


def test_own_filters_and_exclusions():
    enter("own_rules")
    result = han2han("build", "--config", "recipe.yaml")
    assert result.exit_code == 0 and "warned" not in result.output
    found = counts("data/sample/stats/pool.json")
    assert found["excluded"] == 3 and found["late"] and found["stock_opening"]
    assert open_build("data/sample").rows("pool/release")["year"].max() == 1939


def test_a_whole_dataset():
    enter("own_dataset")
    assert len(Path("proverbs.py").read_text(encoding="utf-8").splitlines()) < 60
    result = shell("han2han", "build", "--config", "recipe.yaml")
    assert result.returncode == 0, result.stderr
    assert counts("data/stats/proverbs.json") == {"lines": 14, "short": 1, "not_korean": 1, "duplicate": 1, "kept": 11}
    assert pl.read_parquet("data/proverbs/train.parquet").row(3) == ("티끌 모아 태산", 3)
    assert open_build("data").dropped("proverbs/clean")["why"].to_list() == [None, None, "line 3"]


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (["check"], "proverbs: 8 checks passed"),
        (["explain", "그림의 떡"], "under 7 characters"),
        (["report"], "Wrote"),
        (["rows", "proverbs/release", "--where", "words = 3"], "티끌 모아 태산"),
        (["build", "--set", "proverbs.filters.long=words > 5"], "long: words > 5"),
        (["diff", "data", "data"], "proverbs: nothing differs"),
    ],
)
def test_every_command_knows_a_dataset_from_outside(command, words):
    enter("own_dataset")
    assert han2han("build", "--config", "recipe.yaml").exit_code == 0
    result = han2han(*command, "--config", "recipe.yaml")
    assert result.exit_code == 0 and words in result.output
