import hashlib
import json
import shutil

import polars as pl
import pytest

from han2han_assets import open_build
from han2han_assets.evaluation import reward
from han2han_assets.text.tokenizer import Tokenizer
from han2han_assets_tests.support import Project, han2han, write_corpus, write_jsonl

_BOTH = {"terminates": 1, "round_trip": 1, "exact": 1}
_OF_HANJA = ("hanja_recall", "hanja_precision", "hanja_f1")
PERFECT = {
    "hangul_to_hanja": _BOTH | dict.fromkeys(_OF_HANJA, 1) | {"reading_recall": None},
    "hanja_to_hangul": _BOTH | dict.fromkeys(_OF_HANJA) | {"reading_recall": 1},
}


@pytest.fixture(scope="module")
def pool(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("pool"))
    write_corpus(project.folder)
    project.set(readings={"朝鮮": "됴선"})
    project.build()
    return project


def prompts(pool, *options):
    return [json.loads(line) for line in pool.han2han("prompts", "--size", 4, *options).stdout.splitlines()]


@pytest.fixture
def answers(pool):
    return [row | {"output": row["reference"]} for row in prompts(pool)]


def scores(pool, path):
    return json.loads(pool.han2han("score", path, "--size", 4, "--json").stdout)["scores"]


def test_prompts(pool):
    readings = dict(pool.split("eval").select("target", "transcription").rows())
    ids = {hashlib.sha256(target.encode()).hexdigest()[:16]: target for target in readings}
    id_ = min(ids, key=lambda each: hashlib.sha256(f"0:{each}".encode()).digest())
    mixed, hangul = ids[id_], readings[ids[id_]]
    tokenizer = Tokenizer((pool.folder / "tokenizer.json").read_text(encoding="utf-8"))
    ways = [
        ("hangul_to_hanja", "한글을 한자로 전사하시오:", hangul, mixed),
        ("hanja_to_hangul", "한자를 한글로 전사하시오:", mixed, hangul),
    ]
    assert prompts(pool)[:2] == [
        {
            "id": f"{id_}-{way}",
            "direction": way,
            "messages": [{"role": "system", "content": system}, {"role": "user", "content": given}],
            "reference": wanted,
            "max_new_tokens": 2 * tokenizer.count(pl.Series([given])).item() + 8,
        }
        for way, system, given, wanted in ways
    ]
    assert prompts(pool) == prompts(pool, "--size", 22)[:8] != prompts(pool, "--seed", 1)


def test_more_prompts_than_sentences(pool):
    assert "Use --size 22 or less" in pool.han2han("prompts").output


def test_the_table(pool, answers, tmp_path):
    output = pool.han2han("score", write_jsonl(tmp_path / "a.jsonl", answers[::-1]), "--size", 4).output
    assert "Hangul to Hanja terminates 1.000 (1.000, 1.000) hanja_recall 1.000" in " ".join(output.split())


@pytest.mark.parametrize(("format", "field"), [("csv", "answer"), ("parquet", "response"), ("json", "output")])
def test_formats(pool, answers, tmp_path, format, field):
    rows = pl.DataFrame([{"id": row["id"], field: row["output"], "terminated": True} for row in answers])
    getattr(rows, f"write_{format}")(path := tmp_path / f"a.{format}")
    assert scores(pool, path) == PERFECT


@pytest.mark.parametrize(
    ("change", "terminates", "exact"),
    [
        ({"terminated": False, "finish_reason": "stop"}, 0.75, 1),
        ({"finish_reason": "length"}, 0.75, 1),
        ({"output": "가" * 200}, 0.75, 0.75),
        ({"output": "가" * 200, "finish_reason": "stop"}, 1, 0.75),
        ({"output": None}, 1, 0.75),
    ],
)
def test_termination(pool, answers, tmp_path, change, terminates, exact):
    found = scores(pool, write_jsonl(tmp_path / "a.jsonl", [answers[0] | change, *answers[1:]]))["hangul_to_hanja"]
    assert (found["terminates"], found["exact"]) == (terminates, exact)


@pytest.mark.parametrize(
    ("spoil", "parts"),
    [
        (lambda rows: rows[:2] + rows[3:], ["no answer to 1 of the 8", "line 3 of", "--size"]),
        (lambda rows: [*rows, rows[1]], ["line 9:", "in line 2 too"]),
        (lambda rows: [*rows, {"id": "x", "output": ""}], ["line 9: the id x is not among", "--seed"]),
        (lambda rows: [{"output": ""}], ["line 1: there is no `id`"]),
        (lambda rows: [{"id": rows[0]["id"], "text": ""}], ["line 1: no `output`", "id, text"]),
        (lambda rows: [rows[0] | {"output": ["가"]}], ["line 1: `output` is not text"]),
        (lambda rows: [rows[0] | {"messages": [{"role": "user", "content": "딴"}]}], ["its user turn differs"]),
        (lambda rows: [rows[0] | {"messages": None, "prompt": "딴 글"}], ["its prompt differs"]),
        (lambda rows: [rows[0] | {"reference": "딴"}], ["its `reference` differs"]),
        (lambda rows: [rows[0] | {"finish_reason": "odd"}], ["line 1: `finish_reason` is odd"]),
    ],
)
def test_mistakes(pool, answers, tmp_path, spoil, parts):
    result = pool.han2han("score", write_jsonl(tmp_path / "a.jsonl", spoil(answers)), "--size", 4)
    assert result.exit_code == 1
    assert [part for part in parts if part not in result.output] == []


def test_a_missing_file(pool):
    assert "nowhere.jsonl is not a file" in pool.han2han("score", "nowhere.jsonl", "--size", 4).output


def lines(result):
    assert result.exit_code == 0, result.output
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_training_prompts_hold_every_sentence_both_ways_and_fit_the_reward(pool):
    train, rows = pool.split("train"), lines(pool.han2han("prompts", "--split", "train", "--format", "grpo"))
    assert list(rows[0]) == ["prompt", "reference", "direction", "id"]
    pairs = train.select("target", "transcription").rows()
    assert sorted((row["prompt"][1]["content"], row["reference"]) for row in rows) == sorted(
        [*pairs, *(pair[::-1] for pair in pairs)]
    )
    columns = pl.DataFrame(rows).to_dict(as_series=False)
    assert set(reward(columns["reference"], **columns)) == {1}
    whole = [[*row["prompt"], {"role": "assistant", "content": row["reference"]}] for row in rows]
    assert [row["messages"] for row in lines(pool.han2han("prompts", "--split", "train", "--format", "sft"))] == whole


def test_two_files_are_compared_by_decade_with_their_errors_and_one_direction_is_enough(pool, answers, tmp_path):
    copies = [row | {"output": "=" + row["messages"][1]["content"]} for row in answers[::2]]
    files = write_jsonl(tmp_path / "copy.jsonl", copies), write_jsonl(tmp_path / "right.jsonl", answers)
    options = "--size", 4, "--by", "decade", "--errors", tmp_path / "errors.csv"
    found = json.loads(pool.han2han("score", *files, *options, "--json").stdout)
    (compared,) = found["comparisons"]
    assert (compared["file"], list(compared["scores"])) == (str(files[1]), ["hangul_to_hanja"])
    assert compared["scores"]["hangul_to_hanja"]["hanja_f1"] == 1
    assert sum(each["sentences"] for each in found["files"][str(files[0])]["by"].values()) == 4
    assert pl.read_csv(tmp_path / "errors.csv")["output"].str.starts_with("'=").to_list() == [True] * 4
    assert "| Hangul to Hanja | 1.000" in pool.han2han("score", *files, "--size", 4, "--markdown").stdout
    assert "not overwritten" in pool.han2han("score", files[0], "--size", 4, "--errors", files[0]).output


def test_the_baseline_never_reads_the_reference_and_needs_only_the_released_files(pool, tmp_path):
    asked = prompts(pool)
    blind = write_jsonl(tmp_path / "p.jsonl", [row | {"reference": "?"} for row in asked])
    answered = lines(pool.han2han("baseline", blind))
    found = scores(pool, path := write_jsonl(tmp_path / "a.jsonl", answered))
    assert found["hangul_to_hanja"]["hanja_f1"] > 0.5
    assert found["hanja_to_hangul"] == PERFECT["hanja_to_hangul"]

    folder = shutil.copytree(pool.out / "han2han-rl-data", tmp_path / "downloaded")
    assert prompts(pool, "--out", folder) == asked
    assert lines(han2han("baseline", blind, "--out", folder)) == answered
    shutil.rmtree(folder / ".manifests")  # as it is published
    assert json.loads(han2han("score", path, "--size", 4, "--json", "--out", folder).stdout)["scores"]


def test_a_folder_cannot_have_code_imported(pool, answers, tmp_path):
    folder = shutil.copytree(pool.out / "han2han-rl-data", tmp_path / "downloaded")
    manifest = folder / ".manifests/pool.json"
    manifest.write_text(manifest.read_text(encoding="utf-8").replace('"built-in"', '"os:getenv"'), encoding="utf-8")
    result = han2han("score", write_jsonl(tmp_path / "a.jsonl", answers), "--size", 4, "--out", folder)
    assert "This pool was read by os:getenv" in result.output


def test_the_baseline_as_an_asset(project):
    project.set(baseline=True)
    output = project.han2han("build").output
    rows = open_build(project.out).rows("pool/baseline")
    assert rows.height == 2 * project.split("eval").height
    assert f"recall {rows['hanja_recall'].mean():.3f}" in output
