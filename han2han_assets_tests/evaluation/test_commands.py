import hashlib
import json

import polars as pl
import pytest

from han2han_assets.text.tokenizer import Tokenizer
from han2han_assets_tests.support import Project, write_corpus, write_jsonl

PERFECT = {
    "hangul_to_hanja": {"terminates": 1, "hanja_recall": 1, "reading_recall": None, "round_trip": 1, "exact": 1},
    "hanja_to_hangul": {"terminates": 1, "hanja_recall": None, "reading_recall": 1, "round_trip": 1, "exact": 1},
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
    assert "Hangul to Hanja 1.000 1.000 - 1.000 1.000 Hanja to Hangul 1.000 - 1.000" in " ".join(output.split())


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
        (lambda rows: [rows[0] | {"finish_reason": "odd"}], ["line 1: `finish_reason` is odd"]),
    ],
)
def test_mistakes(pool, answers, tmp_path, spoil, parts):
    result = pool.han2han("score", write_jsonl(tmp_path / "a.jsonl", spoil(answers)), "--size", 4)
    assert result.exit_code == 1
    assert [part for part in parts if part not in result.output] == []


def test_a_missing_file(pool):
    assert "nowhere.jsonl is not a file" in pool.han2han("score", "nowhere.jsonl", "--size", 4).output
