import json
import shutil
from collections import Counter

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from han2han_assets.datasets.sample_tokenizer import write_unigram
from han2han_assets.release import exports
from han2han_assets.release.manifest import Manifest, manifest_path
from han2han_assets_tests.support import SYLLABLES, Project, han2han, shell, write_corpus, write_jsonl

TRAIN, EVAL = "pool/train.parquet", "pool/eval.parquet"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("original"))
    write_corpus(project.folder)
    project.build()
    return project


@pytest.fixture
def copy(original, tmp_path):
    return Project(shutil.copytree(original.folder, tmp_path / "copy"))


def compared(a, b, *options):
    result = han2han("diff", a.out, b.out, "--json", *options)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)["datasets"][b.dataset]


def printed(a, b):
    result = han2han("diff", a.out, b.out, "--limit", 1000)
    assert result.exit_code == 0, result.output
    return result.output


def tally(split):
    return {kind: rows["rows"] for kind, rows in split["changes"].items()}


def small(folder, dataset, rows, **keys):
    folder.mkdir()
    write_jsonl(folder / "rows.jsonl", rows)
    write_unigram(folder / "tokenizer.json", SYLLABLES[:50])
    project = Project.of(folder, dataset, tokenizer="tokenizer.json", **keys)
    project.build()
    return project


def rlhf(folder, outputs):
    rows = [{"instruction": "다음 문장을 읽고 알맞은 답을 쓰시오.", "output": f"답은 {each}"} for each in outputs]
    return small(folder, "rlhf", rows, files="rows.jsonl", min_length=5)


def test_equal_builds(original, copy):
    assert "pool: nothing differs." in printed(original, copy)


def test_only_the_code_differs(original, copy):
    path = manifest_path(copy.out / "han2han-rl-data", "pool")
    Manifest.load(path).model_copy(update={"fingerprint": "other"}).save(path)
    assert "only the code differs" in printed(original, copy)


def test_a_key_that_changes_no_row(original, copy):
    copy.set(max_length=119)
    copy.build()
    found = compared(original, copy)
    assert (found["outcome"], found["recipe"]) == ("same_rows", [{"key": "pool.max_length", "a": 120, "b": 119}])


def test_another_seed_moves_rows(original, copy):
    copy.set(seed=1, train_size=190)
    copy.build()
    found = compared(original, copy, "--limit", 2)
    assert {"key": "train", "a": 200, "b": 190} in found["counts"]
    old, new = ({name: set(each.split(name)["target"]) for name in ("train", "eval")} for each in (original, copy))
    expected = {
        "left": len(old["train"] - new["train"] - new["eval"]),
        "entered": len(new["train"] - old["train"] - old["eval"]),
        "moved_out": len(old["train"] & new["eval"]),
        "moved_in": len(new["train"] & old["eval"]),
    }
    train = found["splits"][TRAIN]
    assert tally(train) == {kind: count for kind, count in expected.items() if count}
    assert [row["target"] in old["train"] - new["train"] for row in train["changes"]["left"]["a"]] == [True, True]
    assert "-10" in printed(original, copy)


def test_a_new_reading_changes_rows(original, copy):
    copy.set(readings={"朝鮮": "됴선"})
    copy.build()
    found = compared(original, copy, "--limit", 1)
    assert found["recipe"] == [{"key": "pool.readings.朝鮮", "a": None, "b": "됴선"}]
    assert tally(found["splits"][EVAL]) == {"changed": 22}
    changed = found["splits"][EVAL]["changes"]["changed"]
    assert changed["columns"] == {"transcription": 22}
    assert [changed[side][0]["transcription"][:2] for side in "ab"] == ["조선", "됴선"]


@pytest.mark.parametrize("gone", [None, "out/.work"])
def test_a_row_dropped_as_leakage_is_never_printed(original, copy, gone):
    leaked = original.split("train").row(0, named=True)
    (copy.folder / "eval.txt").write_text(leaked["target"], encoding="utf-8")
    copy.build()
    if gone:
        (copy.folder / gone).rename(copy.folder / "elsewhere")
    found = compared(original, copy, "--limit", 1000)
    assert [(each["change"], each["b"]["role"]) for each in found["inputs"]] == [("changed", "eval_sentences")]
    assert bool(found["notes"]) == bool(gone)
    for output in (json.dumps(found, ensure_ascii=False), printed(original, copy), printed(copy, original)):
        assert "(withheld)" in output
        assert leaked["target"] not in output and leaked["transcription"] not in output


def test_no_text_is_printed_once_a_leakage_input_is_gone(original, copy):
    (copy.folder / "eval.txt").write_text(original.split("train")["target"][0], encoding="utf-8")
    copy.build()
    (copy.folder / "eval.txt").unlink()
    result = shell("han2han", "diff", original.out, copy.out)  # this process has the input cached
    assert result.returncode == 0
    assert "Text is withheld" in result.stdout and "新聞" not in result.stdout


def test_builds_with_nothing_private_show_text_without_their_stages(copy, tmp_path):
    copy.set(leakage={})
    copy.build()
    other = Project(shutil.copytree(copy.folder, tmp_path / "other"))
    other.set(train_size=199)
    other.build()
    for each in (copy, other):
        shutil.rmtree(each.out / ".work")
    assert "朝鮮" in printed(copy, other)


def test_text_that_one_build_masks_is_never_printed(tmp_path):
    turns = [("user", "서버 주소를 알려 주세요."), ("assistant", "주소는 203.0.113.7 입니다.")]
    rows = [{"messages": [{"role": role, "content": content} for role, content in turns]}]
    source = {"name": "mine", "files": ["rows.jsonl"], "layout": "messages", "lang": "ko", "license": "MIT"}
    a, b = (small(tmp_path / str(ip), "keural", rows, sources=[source], mask={"ip": ip}) for ip in (False, True))
    assert compared(a, b)["recipe"] == [{"key": "keural.mask.ip", "a": False, "b": True}]
    assert "203.0" not in printed(a, b) + printed(b, a) + json.dumps(compared(a, b))
    assert "서버 주소" in printed(a, b)
    shutil.rmtree(b.out / ".work")
    assert "서버 주소" not in printed(a, b)


def test_shifted_positions_are_no_new_rows(tmp_path):
    a, b = rlhf(tmp_path / "a", ["하나", "둘", "셋"]), rlhf(tmp_path / "b", ["[red]영[/red]", "하나", "둘", "셋"])
    split = compared(a, b)["splits"]["train.jsonl"]
    assert tally(split) == {"entered": 1, "renamed": 3}
    assert split["changes"]["renamed"]["columns"] == {"row_index": 3}
    assert "\\n답은 [red]영[/red]" in printed(a, b)


def test_only_the_order_differs(original, copy):
    copy.split("eval").reverse().write_parquet(copy.out / "han2han-rl-data" / EVAL)
    output = printed(original, copy)
    assert "only their order differs" in output
    assert "eval.parquet was edited after its release" in output


def test_a_dataset_on_one_side(original, tmp_path):
    other = rlhf(tmp_path / "b", ["하나"])
    assert tally(compared(original, other)["splits"]["train.jsonl"]) == {"entered": 1}
    assert "pool: built only in A." in printed(original, other)


def test_mistakes(original, copy):
    (copy.out / "han2han-rl-data" / EVAL).unlink()
    for path, message in [("nowhere", "is not a folder"), (copy.folder, "Nothing is built"), (copy.out, "is missing")]:
        result = han2han("diff", original.out, path)
        assert result.exit_code == 1 and message in result.output


def test_rows_are_compared_as_multisets_across_batches(original, copy, tmp_path, monkeypatch):
    monkeypatch.setattr(exports, "_ROW_GROUP", 3)
    other, rows = Project(shutil.copytree(copy.folder, tmp_path / "other")), original.split("eval")
    picks = st.lists(st.integers(0, 4), max_size=8)

    @settings(max_examples=20)
    @given(picks, picks)
    def holds(old, new):
        for project, numbers in ((copy, old), (other, new)):
            rows[pl.Series(numbers, dtype=pl.UInt32)].write_parquet(project.out / "han2han-rl-data" / EVAL)
        split = compared(copy, other, "--limit", 0)["splits"][EVAL]
        expected = Counter(left=(Counter(old) - Counter(new)).total(), entered=(Counter(new) - Counter(old)).total())
        assert tally(split) == +expected
        assert split["reordered"] == (old != new and sorted(old) == sorted(new))

    holds()
