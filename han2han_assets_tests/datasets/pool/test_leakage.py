import textwrap
import unicodedata

import polars as pl
import pytest

from han2han_assets.errors import UserError
from han2han_assets.korean.reading import transcribe
from han2han_assets.pipeline.display import display
from han2han_assets_tests.support import RESERVED, SECRET, okhc, sentence, write_jsonl

ROLES = {"eval_sentences": "eval_sentence", "articles": "article_sentence", "demo_article": "demo_article"}


def ledger_holds(project, rows):
    write_jsonl(project.folder / "ledger.jsonl", rows)
    table = project.build().build.table("leak_free")
    dropped = pl.concat(table.dropped()).filter(reason="ledger")
    return set(table.parent.take(dropped["_row"], ["okhc_id"])["okhc_id"])


def test_urls_match_however_they_are_spelt_but_with_path_and_fragment(project):
    urls = [
        "http://ARCHIVE.example/a3",
        " archive.example/a4 ",
        "https://archive.example/A5",
        "https://archive.example/a6#p",
        "https://www.archive.example:443/a7/",
        "https://archive.example/%618?utm_source=mail",
        "https://archive.example/a9?page=2",
    ]
    assert ledger_holds(project, [{"url": url} for url in urls]) == {"a3", "a4", "a7", "a8"}


def test_a_retyped_copy_matches_and_a_shared_phrase_does_not(project):
    copy = "轉載 " + "\n".join(sentence(7, number).replace(" ", "") for number in range(4))
    phrase = sentence(8, 0) + " " + " ".join(sentence(500, number) for number in range(9))
    assert ledger_holds(project, [{"text": unicodedata.normalize("NFD", copy)}, {"text": phrase}]) == {"a7"}


def test_a_short_document_is_held_when_it_stands_whole_in_a_ledger_text(project):
    assert ledger_holds(project, [{"text": f"머리말. {SECRET} 꼬리말."}]) == {"secret"}


@pytest.mark.parametrize("role", ROLES)
@pytest.mark.parametrize(
    "form",
    [
        str,
        transcribe,
        lambda text: f"\ufeff{text[:3]}\u200b{text[3:]}",
        lambda text: unicodedata.normalize("NFD", text.replace(" ", "")),
        lambda text: f"\n7) 「{text[:-1]}」\n",
        lambda text: text.replace("記", "记"),
        lambda text: f"듣건대 {text[:-1]} 하더라.",
        lambda text: f"{text[:4]}\n{text[4:11]}\n{text[11:]}",
    ],
)
def test_a_sentence_is_caught_in_any_form(project, role, form):
    text = f"앞 문장이다. {form(sentence(9, 2))} 뒤 문장이다."
    if role == "articles":
        path = write_jsonl(project.folder / "private.jsonl", [{"text": text}])
    else:
        path = project.folder / "private.txt"
        path.write_text(f"\ufeff{text}\r\n", encoding="utf-8")
    project.set(leakage={role: path.name})
    project.build()
    assert {name: project.stats()["counts"][name] for name in ROLES.values()} == {
        name: int(name == ROLES[role]) for name in ROLES.values()
    }


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("eval.txt", b"", "is empty"),
        ("eval.txt", b" \n\n", "has no text"),
        ("eval.txt", SECRET.encode("cp949"), "line 1: not UTF-8"),
        ("eval.txt", SECRET.encode("utf-16"), "not UTF-8"),
        ("ledger.jsonl", b'{"text": "x"}\n{"url": "x", "body": "y"}', "line 2: the row has `body` but no `text`"),
        ("eval.txt", b'["a sentence"]', "not a JSON object"),
        ("ledger.jsonl", b'{"url": "x"}\n{"note": "y"}\n', "line 2: a ledger row needs"),
    ],
)
def test_an_unusable_leakage_input_is_an_error(project, name, content, message):
    (project.folder / name).write_bytes(content)
    with pytest.raises(UserError, match=message):
        project.build()


def test_leakage_text_is_withheld_even_from_stages_before_the_check(project):
    build = project.build().build
    rows = display(build, build.table("clean").take([0, 1], ["okhc_id", "target"]))
    assert rows == [{"okhc_id": "secret", "target": "(withheld)"}, {"okhc_id": "a0", "target": sentence(0, 0)}]


def test_reserved_text_is_never_stored(built):
    assert not [path for path in built.out.rglob("*") if path.is_file() and RESERVED.encode() in path.read_bytes()]


@pytest.mark.parametrize("form", [str, transcribe])
def test_a_row_is_withheld_whole_whichever_form_is_private(project, form):
    (project.folder / "eval.txt").write_text(form(SECRET), encoding="utf-8")
    build = project.build().build
    for stage, columns in [("raw_okhc", ["text"]), ("tokenizer_checked", ["target", "transcription"])]:
        assert display(build, build.table(stage).take([0], columns)) == [dict.fromkeys(columns, "(withheld)")]


def test_articles_are_rows_whatever_the_file_is_called(project):
    write_jsonl(project.folder / "articles.txt", [{"text": SECRET}])
    project.set(leakage={"articles": "articles.txt"})
    project.build()
    assert project.stats()["counts"]["article_sentence"] == 1
    assert "articles.txt" not in str(project.stats())


def test_a_file_without_a_header_is_not_quoted(project):
    (project.folder / "eval.csv").write_text(f"{SECRET}\n{SECRET}\n", encoding="utf-8")
    project.set(leakage={"eval_sentences": "eval.csv"})
    with pytest.raises(UserError, match=r"no `text` column\. Its columns are: …\.$"):
        project.build()


def test_a_listed_sentence_is_found_inside_a_longer_one_unless_it_is_a_stock_phrase(project):
    (project.folder / "eval.txt").write_text(f"{sentence(9, 2)[1:-3]}\n{sentence(10, 2)[:9]}\n", encoding="utf-8")
    table = project.build().build.table("leak_free")
    dropped = pl.concat(table.dropped()).filter(reason="eval_sentence")
    assert table.parent.take(dropped["_row"], ["target"])["target"].to_list() == [sentence(9, 2)]


@pytest.mark.parametrize("command", [["check"], ["publish", "pool", "me/data", "--dry-run"]])
@pytest.mark.parametrize("files", [["eval.txt", "later.txt"], "*.txt"])
def test_a_release_fails_once_the_recipe_names_a_file_that_it_never_saw(built, command, files):
    (built.folder / "later.txt").write_text("아무 데도 없는 文章이다.", encoding="utf-8")
    built.set(leakage={"ledger": "ledger.jsonl", "eval_sentences": files})
    result = built.han2han(*command)
    assert result.exit_code == 1
    assert "compared_with_recipe" in result.output and "later.txt" in result.output


def test_leakage_inputs_are_told_apart_by_content(built):
    (built.folder / "eval.txt").rename(built.folder / "moved.txt")
    built.set(leakage={"ledger": "ledger.jsonl", "eval_sentences": "moved.txt"})
    assert built.han2han("check").exit_code == 0
    (built.folder / "moved.txt").write_text("아무 데도 없는 文章이다.", encoding="utf-8")
    built.assert_check_fails("compared_with_recipe")


def test_a_wrapped_article_takes_its_short_lines_from_its_own_document_only(project):
    heading = "朝鮮 新聞 記事 다 가"
    rows = [okhc("own", f"{heading}\n{sentence(600, 0)}"), okhc("other", f"{heading[:-2]} 가 나\n{sentence(601, 0)}")]
    write_jsonl(project.folder / "d.jsonl", rows)
    article = f"{heading} 나 {sentence(600, 0)}"
    write_jsonl(project.folder / "articles.jsonl", [{"text": "\n".join(textwrap.wrap(article, 7))}])
    project.set(files="[abcd].jsonl", leakage={"articles": "articles.jsonl"})
    table = project.build().build.table("leak_free")
    assert table.parent.take(pl.concat(table.dropped())["_row"], ["okhc_id"])["okhc_id"].to_list() == ["own", "own"]


@pytest.mark.parametrize("line", ["1 {}", "2 - {}", "s3,{}", "Q4: {}", "{} (개벽 1923)"])
def test_a_short_listed_sentence_is_found_behind_its_number(project, line):
    write_jsonl(project.folder / "d.jsonl", [okhc("d", "朝鮮의 新聞은 記事다")])
    (project.folder / "eval.txt").write_text(line.format("朝鮮의 新聞은 記事다"), encoding="utf-8")
    project.set(files="[abcd].jsonl")
    project.build()
    assert project.stats()["counts"]["eval_sentence"] == 1
