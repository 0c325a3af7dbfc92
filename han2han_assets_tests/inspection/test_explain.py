import json
from collections import Counter

import pytest

from han2han_assets.korean.reading import transcribe
from han2han_assets.recipe import load_recipe
from han2han_assets_tests.support import RESERVED, SECRET, han2han, okhc, run_all, sentence, write_jsonl


def outcomes(project, query):
    result = project.han2han("explain", query, "--json", "--limit", 999)
    return [row for found in json.loads(result.stdout) for row in found["rows"]]


def test_a_document_by_id_url_or_place_gives_each_sentence_with_its_deciding_value(built):
    expected = [
        ("clean", "length", "length 3"),
        ("clean", "archive_marks", "□"),
        ("deduped", "duplicate", "of a sentence in a0"),
        ("clean", "script", "ratio 0.0 < 0.15"),
    ]
    for query in ("debris", "http://archive.example/debris", "a.jsonl:64"):
        assert [(row["stage"], row["reason"], row["why"]) for row in outcomes(built, query)] == expected
    assert [(row["passed"], row["why"]) for row in outcomes(built, "early")] == [(["raw_okhc"], "1889 < 1890")]


@pytest.mark.parametrize("form", [str, transcribe, lambda text: text.replace(" ", ""), lambda text: text[2:-2]])
def test_text_finds_its_sentence_and_split(built, form):
    target = built.split("eval")["target"][1]
    (row,) = outcomes(built, form(target))
    assert (row["row"]["target"], row["outcome"], row["split"]) == (target, "released", "eval")


def test_text_that_spans_sentences_finds_them(built):
    assert [row["row"]["target"] for row in outcomes(built, f"{sentence(5, 1)} {sentence(5, 2)}")] == [
        sentence(5, 1),
        sentence(5, 2),
    ]


def test_the_outcomes_agree_with_the_stats(built):
    found = Counter(row["split"] or row["reason"] or row["outcome"] for row in outcomes(built, "朝鮮"))
    counts = built.stats()["counts"]
    assert (found["train"], found["eval"], found["ledger"]) == (counts["train"], counts["eval"], counts["ledger"])
    assert found["not_drawn"] == counts["leak_free"] - counts["train"] - counts["eval"]


def test_private_text_is_explained_but_not_shown(built):
    for query, reason in [
        (SECRET, "evaluation sentence"),
        ("secret", "evaluation sentence"),
        ("reserved", "not Public Domain"),
    ]:
        output = built.han2han("explain", query).output
        assert reason in output
        assert not [text for text in (SECRET, transcribe(SECRET), RESERVED) if text[:5] in output]
    assert built.han2han("explain", RESERVED).exit_code == 1


def test_data_cannot_steer_the_terminal(project):
    write_jsonl(project.folder / "c.jsonl", [okhc("c", "[red]朝鮮\x1b[2J:smile:")])
    project.build()
    assert r"[red]朝鮮\x1b[2J:smile:" in project.han2han("explain", "c").output


def test_every_chat_dataset_explains_its_rows():
    for name in ("replay", "rlhf", "keural"):
        run_all(load_recipe().build(name))
    assert "2 <usr>, 2 <bot> and 0 <sys>" in han2han("explain", "천만에요", "-d", "replay").output
    assert "duplicate (of synthetic_rlhf.jsonl, line 1)" in han2han("explain", "100", "-d", "rlhf").output
    assert "with synthetic_chat:0:1400" in han2han("explain", "synthetic_chat:0:1402").output
    output = han2han("explain", "help@example.com").output
    assert "[EMAIL]" in output
    assert "help@" not in output
