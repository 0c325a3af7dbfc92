"""A build reuses verdicts and previews only while everything behind them is unchanged."""

import pytest

from han2han_assets.errors import UserError
from han2han_assets.orchestration.run import Run
from han2han_assets.pipeline.checks import judge
from han2han_assets.pipeline.dataset import Check
from han2han_assets.pipeline.display import WITHHELD
from han2han_assets.recipe import load_recipe
from han2han_assets_tests.support import first, okhc, sentence, write_jsonl


def rechecked(project):
    run = project.build()
    return [name for name in run.build.dataset.stages if name not in run.recalled]


def test_only_stages_that_changed_are_checked_again(project):
    assert rechecked(project) == list(project.open().dataset.stages)
    assert rechecked(project) == []
    project.set(seed=1)
    assert rechecked(project) == ["eval", "train"]


def test_a_key_that_a_check_reads_counts_even_if_the_rows_stay(built):
    built.set(max_length=99)
    assert {"eval", "train"} <= set(rechecked(built))


def test_a_changed_input_is_checked_again(built):
    write_jsonl(built.folder / "c.jsonl", [okhc("c0", sentence(900, 0), corpus="C")])
    built.set(train_size=100)
    assert rechecked(built) == list(built.open().dataset.stages)


def test_other_rows_under_the_same_fingerprint_fail_on_every_build(built):
    built.corrupt("train", first(year=1700))
    for _ in range(2):
        with pytest.raises(UserError, match="year_in_range"):
            built.build()


def test_checks_that_run_without_their_stage_reuse_verdicts_only_while_all_earlier_files_are_whole(built):
    def run():
        run = Run(load_recipe(built.config).released("pool"))
        return all(verdict.passed for verdict in run.verdicts("train")), bool(run.recalled)

    assert run() == (True, True)
    next(built.out.glob(".work/pool/raw_okhc/*.kept.arrow")).write_bytes(b"damaged")
    assert run() == (False, False)


def test_a_stage_run_alone_reuses_nothing_as_earlier_files_may_be_gone(built):
    for path in built.out.glob(".work/pool/raw_okhc/*.kept.arrow"):
        path.unlink()
    run = Run(built.open())
    run.stage("train")
    assert "no_leakage" in [verdict.name for verdict in run.verdicts("train") if verdict.blocks]


def test_a_warning_that_cannot_read_its_files_blocks(built):
    def reads(rows):
        rows.read()

    for path in built.out.glob(".work/pool/train/*.kept.arrow"):
        path.unlink()
    assert judge(built.open(), Check.of(reads, on="train", blocking=False)).blocks


def test_a_preview_is_withheld_once_its_text_becomes_a_leakage_input(project):
    text = project.build().preview("clean")[-1]["target"]
    assert text != WITHHELD
    with (project.folder / "eval.txt").open("a", encoding="utf-8") as file:
        file.write(text + "\n")
    run = project.build()
    assert run.built["clean"].reused == run.built["clean"].tasks
    assert run.preview("clean")[-1]["target"] == WITHHELD
