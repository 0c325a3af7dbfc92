import re

import pytest

from han2han_assets.errors import UserError
from han2han_assets.recipe import load_recipe
from han2han_assets_tests.support import files_of, han2han


def load(tmp_path, text):
    (tmp_path / "recipe.yaml").write_text(text, encoding="utf-8")
    return load_recipe(tmp_path / "recipe.yaml")


def test_no_recipe_is_the_sample_and_an_empty_one_is_real(tmp_path):
    assert (load_recipe().sample, load_recipe().out) == (True, str(tmp_path / "data/sample"))
    for real in (load(tmp_path, ""), load_recipe(hub=True)):
        assert (real.sample, real.out) == (False, str(tmp_path / "data"))
        assert len(real.pool.files) == 14


def test_paths_start_at_the_recipe(project):
    recipe = load_recipe(project.config)
    assert recipe.pool.tokenizer == str(project.folder / "tokenizer.json")
    assert recipe.pool.leakage.ledger == [str(project.folder / "ledger.jsonl")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("pool: {sead: 1}", "unknown key pool.sead. Did you mean pool.seed?"),
        ("min_year: 1", "Did you mean pool.min_year?"),
        ("pool: {train_size: -1}", "pool.train_size: should be greater than or equal to"),
        ("pool: {train_size: yes}", "pool.train_size: should be a number"),
        ("pool: {max_corpus_share: 50}", "pool.max_corpus_share: should be less than or equal to 1"),
        ("pool: {min_length: 200}", "min_length (200) is above max_length (120)"),
        ("keural: {min_repeated_share: 0}", "keural.min_repeated_share: should be greater than 0"),
        ("keural: {min_repeats: 1}", "keural.min_repeats: should be greater"),
        ("pool: {files: []}", "pool.files"),
        ("pool:\n  seed: 1\n  seed: 2", "line 3: not valid YAML: `seed` is given twice"),
        ("pool:\n\tseed: 1", "line 2: not valid YAML"),
        ("pool: {seed: 010}", "without leading zeros"),
        ("- pool", "should hold keys"),
        ("sample: true\npool: {tokenizer: a/b}", "pool.tokenizer cannot be set with `sample: true`"),
    ],
)
def test_a_bad_recipe_names_the_key_or_line(tmp_path, text, message):
    with pytest.raises(UserError, match=re.escape(message)):
        load(tmp_path, text)


def test_init_writes_the_defaults_and_overwrites_nothing(tmp_path):
    assert han2han("init").exit_code == 0
    text = (tmp_path / "recipe.yaml").read_text(encoding="utf-8")
    defaults = load_recipe(hub=True).model_dump()
    assert load(tmp_path, text).model_dump() == defaults
    uncommented = re.sub(r"(?m)^( *)# (?=[ -]|\w+:)", r"\1", text)
    assert load(tmp_path, uncommented).model_fields_set == set(type(load_recipe()).model_fields)
    assert load(tmp_path, uncommented).model_dump() == defaults
    assert han2han("init").exit_code == 1


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"files": "missing.jsonl"}, "missing.jsonl does not exist"),
        ({"files": "z*.jsonl"}, "no file matches"),
        ({"files": ["a.jsonl", "*.jsonl"]}, "a.jsonl twice"),
        ({"files": "eval.txt"}, "go under pool.sources"),
        ({"text_field": "body"}, "there is no `body` column"),
        ({"tokenizer": "ledger.jsonl"}, "not a usable tokenizer.json"),
        ({"train_size": 9999}, "lower pool.train_size to"),
    ],
)
def test_bad_input_fails_plainly_and_leaves_the_release(built, keys, message):
    before = files_of(built.out)
    built.set(**keys)
    result = built.han2han("build")
    assert (result.exit_code, files_of(built.out)) == (1, before)
    assert message in result.output
    assert "Traceback" not in result.output
    assert built.han2han("check").exit_code == 0


def test_the_sample_never_replaces_real_data(built):
    result = han2han("build", "--out", built.out)
    assert result.exit_code == 1
    assert "built from real data" in result.output
