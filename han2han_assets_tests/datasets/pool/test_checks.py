"""Each check fails when the data is damaged, and so does the exit status."""

import polars as pl
import pytest

from han2han_assets.datasets.catalog import DATASETS
from han2han_assets.release.checks import checks_on
from han2han_assets_tests.support import SECRET, files_of, first


def sentence(text):
    return first(target=text, transcription="가" * len(text))


DAMAGE = {
    "rows_add_up": ("clean", lambda rows: rows.head(-1), "dropped"),
    "schema_holds": ("train", first(url=None)),
    "unique_ids": ("pd_documents", first(okhc_id="b1")),
    "lines_unbroken": None,  # in test_your_own_data.py
    "eval_size": ("eval", lambda rows: rows.head(-1)),
    "train_size": ("train", lambda rows: rows.head(-1)),
    "corpus_cap": ("train", lambda rows: rows.with_columns(corpus=pl.lit("A"))),
    "splits_disjoint": None,
    "no_eval_twins": None,
    **dict.fromkeys(("frozen_as_given", "document_cap")),  # in test_experiments.py
    "documents_together": ("train", lambda rows: pl.concat([rows.slice(1), rows.head(1)])),
    "public_domain": ("train", first(copyright="All Rights Reserved")),
    "year_in_range": ("eval", first(year=1889)),
    "length_in_range": ("train", sentence("朝鮮의 新聞이다.")),
    "mixed_script": ("train", sentence("朝의 가나다라마바사")),
    "no_archive_marks": ("train", sentence("朝鮮□의 新聞 記事이다.")),
    "whole_sentences": None,  # in test_curation.py
    "no_duplicates": ("train", lambda rows: sentence(rows["target"][1].replace(" ", "", 1))(rows)),
    "equal_length": ("train", first(transcription="짧다")),
    "round_trip": ("train", sentence("朝鮮의  新聞 記事이다.")),
    "no_leakage": ("train", sentence(SECRET)),
}


def test_every_blocking_check_has_a_damage_test():
    pool = DATASETS["pool"]
    assert {check.name for stage in pool.stages for check in checks_on(pool, stage) if check.blocking} == set(DAMAGE)


def test_undamaged_data_passes(built):
    built.corrupt("train", lambda rows: rows)
    assert built.han2han("check").exit_code == 0


@pytest.mark.parametrize("check", [name for name, damage in DAMAGE.items() if damage])
def test_damage_fails_its_check(built, check):
    built.corrupt(*DAMAGE[check])
    assert SECRET not in built.assert_check_fails(check).output


@pytest.mark.parametrize("column", ["okhc_id", "target"])
def test_overlap_between_the_splits_fails(built, column):
    value = built.split("eval")[column][0]
    built.corrupt("train", first(**{column: value.replace(" ", "")}))
    built.assert_check_fails("splits_disjoint")


def test_the_reading_of_an_eval_sentence_in_train_fails(built):
    pair = built.split("eval").row(0, named=True)
    built.corrupt("train", first(target=pair["target"].replace("新聞", "신문"), transcription=pair["transcription"]))
    built.assert_check_fails("no_eval_twins")


def test_a_failure_gives_the_limit_and_the_deciding_column(built):
    built.corrupt("train", first(year=1700))
    output = built.assert_check_fails("year_in_range").output
    assert "1 offending row (min_year is 1890)." in output
    assert "year=1700" in output


def test_a_wrong_column_type_fails(built):
    built.corrupt("train", lambda rows: rows.cast({"year": pl.Int32}))
    built.assert_check_fails("schema_holds")


@pytest.mark.parametrize("name", ["han2han-rl-data/pool/train.parquet", "han2han-rl-data/README.md", "stats/pool.json"])
def test_an_edited_file_fails_and_a_build_restores_it(built, name):
    before = files_of(built.out)
    with (built.out / name).open("ab") as file:
        file.write(b" ")
    assert name in built.assert_check_fails("files_match_manifest").output
    built.build()
    assert files_of(built.out) == before


@pytest.mark.parametrize("change", [first(year=1999), lambda rows: rows.head(-1), lambda rows: rows.vstack(rows[:1])])
def test_a_replaced_file_fails(built, change):
    change(built.split("train")).write_parquet(built.out / "han2han-rl-data/pool/train.parquet")
    built.assert_check_fails("files_match_stages")


def test_a_failed_check_stops_the_build_and_keeps_the_release(built):
    before = files_of(built.out)
    built.corrupt("pd_documents", first(okhc_id="b7"))
    result = built.han2han("build")
    assert result.exit_code == 1
    assert "'b7' is repeated: a.jsonl, line 1 and b.jsonl, line 8" in result.output
    assert files_of(built.out) == before


def test_no_leakage_inputs_is_a_warning_in_the_output_stats_and_card(project):
    project.set(leakage={})
    result = project.han2han("build")
    assert result.exit_code == 0
    assert "not checked" in result.output
    assert set(project.stats()["facts"]["leakage"].values()) == {"not checked"}
    assert "not checked" in (project.out / "han2han-rl-data/README.md").read_text()
