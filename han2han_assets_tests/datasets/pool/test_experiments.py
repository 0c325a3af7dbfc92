"""Draws fit for experiments: a frozen eval, caps by document, all of train, and coverage."""

import json
import shutil

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from han2han_assets import open_build
from han2han_assets.datasets.pool.coverage import most_instructive
from han2han_assets.datasets.sample_tokenizer import write_byte_level
from han2han_assets.errors import UserError
from han2han_assets_tests.support import first, okhc, sentence, write_jsonl

EVAL = "han2han-rl-data/pool/eval.parquet"


@pytest.fixture
def frozen(built):
    shutil.copy(built.out / EVAL, built.folder / "frozen.parquet")
    built.set(eval_from="frozen.parquet", seed=5)
    return built


@pytest.mark.parametrize(
    "keys", [{}, {"filters": {"b": "corpus = 'B'"}, "max_corpus_share": 1}, {"max_per_document": 4}]
)
def test_a_frozen_eval_is_released_as_it_is_under_other_rules(frozen, keys):
    frozen.set(**keys)
    frozen.build()
    assert (frozen.out / EVAL).read_bytes() == (frozen.folder / "frozen.parquet").read_bytes()
    assert not set(frozen.split("train")["okhc_id"]) & set(frozen.split("eval")["okhc_id"])
    for command in (["check"], ["report"], ["rows", "pool/eval", "--dropped"], ["prompts", "--size", 22]):
        assert frozen.han2han(*command).exit_code == 0
    assert [origin["license"] for origin in frozen.stats()["origins"]] == ["cc-by-nc-4.0"]


@pytest.mark.parametrize("column", ["target", "okhc_id"])
@pytest.mark.parametrize("keys", [{}, {"filters": {"all_of_eval": "okhc_id IN ({ids})"}, "train_size": "all"}])
def test_explain_finds_a_row_of_a_frozen_eval_even_if_this_recipe_drops_it(frozen, keys, column):
    ids = ", ".join(f"'{name}'" for name in frozen.split("eval")["okhc_id"].unique())
    frozen.set(**json.loads(json.dumps(keys).replace("{ids}", ids)))
    frozen.build()
    output = frozen.han2han("explain", frozen.split("eval")[column][0]).output
    assert "released in eval" in output and ("dropped at leak_free" in output) == bool(keys)


@pytest.mark.parametrize(
    ("change", "check"),
    [
        (lambda rows: rows.with_columns(transcription=pl.lit("가")), "equal_length"),
        (lambda rows: pl.concat([rows, rows.tail(1)]), "no_duplicates"),
    ],
)
def test_a_frozen_eval_that_no_recipe_releases_is_refused(frozen, change, check):
    change(frozen.split("eval")).write_parquet(frozen.folder / "frozen.parquet")
    with pytest.raises(UserError, match=f"pool/eval: {check}"):
        frozen.build()


def test_the_card_gives_the_copyright_of_a_frozen_eval(frozen):
    frozen.split("eval").with_columns(copyright=pl.lit("CC BY")).write_parquet(frozen.folder / "frozen.parquet")
    frozen.build()
    assert "The `copyright` of eval is CC BY." in (frozen.out / "han2han-rl-data/README.md").read_text()


def test_a_frozen_eval_from_other_files_keeps_its_twins_out_and_borrows_no_licence(frozen):
    held_out = frozen.split("eval")
    rows = [okhc(f"new{n}", f"{text[:-1]}!", corpus="N") for n, text in enumerate(held_out["target"])]
    write_jsonl(
        frozen.folder / "n.jsonl", [*rows, *(okhc(f"o{n}", sentence(600 + n, 0), corpus="N") for n in range(9))]
    )
    write_byte_level(frozen.folder / "bytes.json")
    frozen.set(files="n.jsonl", tokenizer="bytes.json", train_size="all", max_corpus_share=1)
    frozen.build()
    assert frozen.split("eval").equals(held_out)
    assert sorted(frozen.split("train")["okhc_id"]) == [f"o{n}" for n in range(9)]
    assert "no licence is stated for eval_from" in frozen.han2han("publish", "pool", "me/x", "--dry-run").output


def test_a_frozen_eval_may_not_hold_private_text(frozen):
    (frozen.folder / "eval.txt").write_text(frozen.split("eval")["target"][0], encoding="utf-8")
    with pytest.raises(UserError, match="pool/eval: no_leakage"):
        frozen.build()


def test_damage_to_a_frozen_eval_or_a_document_cap_fails(frozen):
    frozen.set(max_per_document=4)
    frozen.build()
    frozen.corrupt("train", lambda rows: first(okhc_id=rows["okhc_id"][4])(rows))
    frozen.assert_check_fails("document_cap")
    frozen.corrupt("eval", first(year=1999))
    frozen.assert_check_fails("frozen_as_given")


@pytest.mark.parametrize("draw", ["documents", "coverage"])
def test_no_document_gives_more_than_its_cap_and_the_sizes_are_exact(project, draw):
    project.set(max_per_document=2, train_size=100, draw=draw)
    project.build()
    for name, size in (("train", 100), ("eval", 22)):
        assert (project.split(name).height, project.split(name)["okhc_id"].value_counts()["count"].max()) == (size, 2)


@pytest.mark.parametrize("draw", ["documents", "coverage"])
@pytest.mark.parametrize("share", [0.5, 1])
def test_all_is_as_many_as_the_cap_allows(project, share, draw):
    project.set(train_size="all", max_corpus_share=share, draw=draw)
    project.build()
    usable = open_build(project.out).rows("pool/leak_free").join(project.split("eval"), on="okhc_id", how="anti")
    assert project.split("train").height == (usable.height if share == 1 else 2 * (usable["corpus"] != "A").sum())


def test_all_can_be_set_in_the_launchpad(project):
    config = {"resources": {"pool": {"config": {"train_size": "all", "max_per_document": 1}}}}
    assert project.materialize("pool*", "--config-json", json.dumps(config)).returncode == 0
    assert project.stats()["recipe"]["train_size"] == "all"


def test_coverage_prefers_widely_used_pairs_that_are_new():
    targets = [
        "朝鮮과 新聞",
        "朝鮮과 新聞은",
        "朝鮮과 學校",
        "學校와 新聞",
        "稀貴 稀貴 稀貴",
        "農民과 社會",
        "農民의 社會",
    ]
    rows = pl.DataFrame({"okhc_id": list("abcdefg"), "corpus": "A", "target": targets})
    assert most_instructive(rows, {"A": 3}, None).tolist() == [0, 5, 2]


@given(
    st.lists(
        st.tuples(st.sampled_from("abcdef"), st.text("朝鮮新聞가 ", min_size=1, max_size=9)), min_size=1, max_size=30
    ),
    st.integers(0, 9),
    st.sampled_from([None, 1, 3]),
)
def test_coverage_fills_each_quota_within_the_caps(sentences, quota, cap):
    rows = pl.DataFrame(sentences, ["okhc_id", "target"], orient="row")
    rows = rows.with_columns(corpus=pl.when(pl.col("okhc_id") < "d").then(pl.lit("A")).otherwise(pl.lit("B")))
    places = most_instructive(rows, {"A": quota, "B": 2}, cap)
    assert len(set(places)) == len(places)
    for corpus, wanted in (("A", quota), ("B", 2)):
        sizes = rows.filter(corpus=corpus)["okhc_id"].value_counts()["count"].clip(upper_bound=cap or 99)
        picked = rows[places].filter(corpus=corpus)["okhc_id"]
        assert len(picked) == min(wanted, sizes.sum()) and (picked.value_counts()["count"] <= (cap or 99)).all()


def test_coverage_changes_no_eval_row_and_ignores_its_words(project):
    write_byte_level(project.folder / "bytes.json")
    project.set(tokenizer="bytes.json")
    project.build()
    held_out = project.split("eval")
    project.set(draw="coverage")
    project.build()
    before = project.split("train")
    assert project.split("eval").equals(held_out)
    for path in project.folder.glob("[abc].jsonl"):
        rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
        for row in (row for row in rows if row["id"] in held_out["okhc_id"]):
            row["content"]["body"] = row["content"]["body"].replace("新聞", "學校")
        write_jsonl(path, rows)
    project.build()
    assert project.split("train").equals(before) and not project.split("eval").equals(held_out)
