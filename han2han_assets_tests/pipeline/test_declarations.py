"""Datasets from outside the package: wrong declarations, reuse, and results that ignore batches."""

from pathlib import Path

import polars as pl
import pytest

from han2han_assets import Column, Dataset, Draw, Export, Filter, Section, SomeFiles, UserError
from han2han_assets.datasets.catalog import DATASETS
from han2han_assets.once import once
from han2han_assets.pipeline import code, tasks
from han2han_assets.pipeline.steps import is_batchable
from han2han_assets.recipe import load_recipe
from han2han_assets_tests.support import Project

DATASET = """
import polars as pl
from han2han_assets import *
class Keys(Section):
    files: SomeFiles
WORDS = Dataset("words", title="Words", section=Keys, columns={{"text": Column(pl.String, "A word")}}, reuse={reuse})
@WORDS.source(columns=["text"])
def raw(file):
    yield pl.DataFrame({{"text": file.path.read_text().split()}}).with_columns(line=pl.int_range(pl.len()))
from elsewhere import declare
WORDS.release({{"train.parquet": Export(declare(WORDS, raw), "words")}})
"""
STAGE = """
import polars as pl
from han2han_assets import *
import limits
text = pl.col("text")
def declare(dataset, raw):
    @dataset.stage(raw)
    def clean():
        return [{steps}]
    return clean
"""
SHORT = 'Filter("short", "short", text.str.len_chars() < limits.shortest())'


def words(folder, steps=SHORT, reuse=True):
    (folder / "words.py").write_text(DATASET.format(reuse=reuse))
    (folder / "elsewhere.py").write_text(STAGE.format(steps=steps))
    (folder / "limits.py").write_text("LEAST = 2\ndef shortest():\n    return LEAST\ndef unused():\n    return 0\n")
    (folder / "a.txt").write_text("a bb ccc")
    (folder / "b.txt").write_text("bb dddd")
    (folder / "recipe.yaml").write_text("{out: out, datasets: 'words:WORDS', words: {files: '?.txt'}}")
    return Project(folder, "words")


def edit(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new))


@pytest.mark.parametrize(
    ("name", "old", "new", "kept"),
    [
        ("elsewhere.py", "< limits", "<= limits", 2),
        ("limits.py", "return LEAST", "return LEAST + 2", 1),
        ("limits.py", "LEAST = 2", "LEAST = 1", 5),
        ("limits.py", "LEAST = 2\n", "LEAST = 2\nLEAST += 1\n", 2),
    ],
)
def test_a_stage_is_redone_when_code_that_it_reaches_changes(tmp_path, name, old, new, kept):
    (project := words(tmp_path)).build()
    edit(name, old, new)
    assert project.redone() == ["clean", "release"]
    assert project.split("train").height == kept


@pytest.mark.parametrize(
    ("old", "new"), [("return 0", "return 1"), ("    return LEAST", '    """Why."""\n    # how\n    return (LEAST)')]
)
def test_comments_and_unreached_code_redo_nothing(tmp_path, old, new):
    (project := words(tmp_path)).build()
    edit("limits.py", old, new)
    assert project.redone() == []


def test_without_the_promise_nothing_is_reused(tmp_path):
    (project := words(tmp_path, reuse=False)).build()
    assert project.redone() == ["raw", "clean", "release"]


def test_no_stage_of_the_pool_reaches_its_card_and_the_readings_reach_their_dictionary(monkeypatch):
    build = load_recipe().build("pool")
    before = {name: build.code(stage) for name, stage in build.dataset.stages.items()}

    def changed_with(module):
        real = code._Statement.digest.func
        with monkeypatch.context() as patch:
            patch.setattr(code._Statement, "digest", property(lambda s: real(s) + "x" * (s.module.name == module)))
            code.code_of.cache_clear()
            after = {name: build.code(stage) for name, stage in build.dataset.stages.items()}
        code.code_of.cache_clear()
        return [name for name in before if before[name] != after[name]]

    assert changed_with("han2han_assets.datasets.pool.card") == []
    assert changed_with("han2han_assets.datasets.pool.rules") == ["clean", "tokenizer_checked", "leak_free"]
    assert "tokenizer_checked" in changed_with("han2han_assets.korean.reading.lattice")
    assert changed_with("han2han_assets.pipeline.batch") == list(before)
    assert len(code._module("han2han_assets.korean.reading.dictionary").data) > 1


@pytest.mark.parametrize(
    "drops",
    [
        "text.is_duplicated()",
        "text.str.len_chars() < text.str.len_chars().max()",
        "Call(lambda texts: ~texts.is_first_distinct(), 'text')",
    ],
)
def test_a_filter_that_looks_across_rows_sees_them_all(tmp_path, monkeypatch, drops):
    steps = f"Add('n', Map(lambda texts: texts.str.len_chars(), 'text')), Filter('x', 'x', {drops}), "
    steps += "Tally('kinds', text.n_unique()), Tally('letters', pl.col('n'))"
    results = []
    for size in (1, tasks.PART_BYTES):
        monkeypatch.setattr(tasks, "PART_BYTES", size)
        (project := words(tmp_path, steps, reuse=False)).build()
        results.append((project.split("train")["text"].to_list(), project.stats()["counts"]))
    assert results[0] == results[1]
    assert results[0][1]["x"] and results[0][1]["letters"] == len("".join(results[0][0]))


@pytest.mark.parametrize("places", ["[0, 5]", "[1, 1]", "[-1]"])
def test_a_draw_of_rows_that_are_not_there_is_refused(tmp_path, places):
    project = words(tmp_path, f"Draw(lambda: pl.Series({places}))")
    edit("elsewhere.py", "    @dataset.stage(raw)", "    raw = dataset.stage(raw)(lambda: [])\n    @dataset.stage(raw)")
    with pytest.raises(UserError, match="distinct places among the 5"):
        project.build()


def test_the_built_in_stages_run_in_batches_unless_they_draw():
    for dataset in DATASETS.values():
        for name, steps in filter(lambda item: item[1], dataset.drafts.items()):
            assert is_batchable(steps, dataset.schema) != isinstance(steps[0], Draw), name


class Keys(Section):
    files: SomeFiles


SAME = Filter("same", "same", pl.lit(True))


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda min_lenght: [], "needs `min_lenght`"),
        (lambda: [SAME, SAME], "two counts named `same`"),
        (lambda: [Filter("rows", "rows", pl.lit(True))], "two counts named `rows`"),
        (lambda: [pl.col("text") == ""], "not a step"),
        (lambda: [SAME, Draw(pl.Series)], "not its first step"),
    ],
)
def test_a_wrong_stage_is_refused_as_it_is_declared(function, message):
    dataset = Dataset("words", title="Words", section=Keys, columns={"text": Column(pl.String, "A word")})

    @dataset.source(columns=["text"], counted_as="rows")
    def raw(file):
        yield from ()

    with pytest.raises(UserError, match=message):
        dataset.stage(raw)(function)
    with pytest.raises(UserError, match="cannot release"):
        dataset.release({"../train.parquet": Export(raw, "words")})


def test_once_passes_keywords_on():
    calls = []
    add = once(lambda one, other=0: calls.append(one) or one + other)
    assert (add(1, other=2), add(1, other=3), add(1, other=2), len(calls)) == (3, 4, 3, 2)
