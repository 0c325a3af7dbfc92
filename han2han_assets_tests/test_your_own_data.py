"""The recipes and commands of docs/your-own-data.md, on files as it describes them."""

import csv
import json
import re
import shlex
import textwrap
from pathlib import Path
from unicodedata import normalize

import openpyxl
import polars as pl
import pytest
import yaml

from han2han_assets import open_build
from han2han_assets.datasets.pool.sources import year_in
from han2han_assets.datasets.sample_tokenizer import write_byte_level
from han2han_assets.errors import UserError
from han2han_assets_tests.support import Project, han2han, okhc, sentence, write_jsonl

PAGE = (Path(__file__).parent.parent / "docs/your-own-data.md").read_text(encoding="utf-8")
POOL, CHAT = re.findall(r"```yaml\n(.*?)```\s+```sh\n(.*?)```", PAGE, re.DOTALL)


def text_of(document):
    return " ".join(sentence(document, number) for number in range(5))


def follow(recipe, commands):
    Path("recipe.yaml").write_text(recipe, encoding="utf-8")
    results = [han2han(*shlex.split(command)[1:]) for command in commands.splitlines()]
    assert [result.exit_code for result in results] == [0] * len(results), results[0].output
    return [result.output for result in results]


@pytest.fixture
def corpus(tmp_path):
    write_byte_level(tmp_path / "tokenizer.json")
    Path("diaries/more").mkdir(parents=True)
    for day in range(1, 7):
        Path(f"diaries/1931-03-{day:02}.txt").write_bytes(
            f"\ufeff{normalize('NFD', text_of(day))}\r\n짧다\r\n".encode()
        )
    Path("diaries/more/1932.TXT").write_text("")
    with Path("press.csv").open("w", encoding="cp949", newline="") as file:
        rows = [(text_of(10 + n), date) for n, date in enumerate(["1925-03-01", "1926.3.1", "1927년 3월 1일", "미상"])]
        csv.writer(file, delimiter=";").writerows([("신문 기사",), ("본문", "날짜"), *rows])
    return Project.of(tmp_path, "pool", **yaml.safe_load(POOL[0])["pool"])


def test_a_pool_from_texts_and_a_table(corpus):
    _, dropped, explained = follow(*POOL)
    assert "짧다" in dropped and "released in" in explained
    rows = open_build("data").rows("pool/leak_free")
    assert rows.select("corpus", "year", "copyright").unique(maintain_order=True).rows() == [
        ("diaries", 1931, "CC BY 4.0"),
        *(("press", year, "CC0 1.0") for year in (1925, 1926, 1927)),
    ]
    card = Path("data/han2han-rl-data/README.md").read_text(encoding="utf-8")
    assert "# Hanja-Hangul sentences from diaries, press" in card and "license: cc-by-4.0" in card
    assert not re.search("OKHC|Public Domain|Han2Han RL|seyoungsong", card)


def test_beside_okhc_files_only_a_sources_own_rows_are_admitted(corpus):
    rows = [okhc("free", text_of(30)), okhc("held", text_of(31), corpus="press", copyright="CC0 1.0")]
    corpus.set(files=write_jsonl(corpus.folder / "okhc.jsonl", rows).name)
    corpus.build()
    assert (
        open_build(corpus.out).dropped("pool/pd_documents").filter(reason="not_public_domain")["okhc_id"].item()
        == "held"
    )
    assert "no licence is stated for local files" in corpus.han2han("publish", "pool", "me/x", "--dry-run").output


def test_ids_of_two_files_or_sources_never_collide(corpus):
    for number, name in enumerate(["a.jsonl", "b.jsonl", "c.jsonl"]):
        rows = [{"id": n, "text": text_of(10 * number + n), "date": "1930/1/1"} for n in range(4)]
        write_jsonl(corpus.folder / name, rows)
    sources = [{"name": "one", "files": "[ab].jsonl"}, {"name": "two", "files": "c.jsonl"}]
    corpus.set(sources=[source | {"layout": "columns"} for source in sources])
    corpus.build()
    assert open_build(corpus.out).rows("pool/pd_documents")["okhc_id"][::4].to_list() == [
        "one:a.jsonl:0",
        "one:b.jsonl:0",
        "two:0",
    ]


def test_a_year_is_taken_from_a_date_however_it_is_spelt():
    dates = "1925|1925.0|1925-03-01|1925. 3. 1.|1925년3월|19250301|3/1/1925|1 March 1925"
    dates += "|１９２５|一九二五年|1925-03-01T10:00|제1234호 1925.3.1|大正14年3月|단기 4258년"
    years = pl.Series([*dates.split("|"), "25.3.1", "미상", "9192"]).to_frame("date").select(year_in(pl.col("date")))
    assert years.to_series().to_list() == [1925] * 14 + [None] * 3


def test_a_column_that_holds_no_dates_is_refused(corpus):
    corpus.set(
        sources=[
            {
                "name": "press",
                "files": "press.csv",
                "layout": "columns",
                "text": "날짜",
                "year": "본문",
                "charset": "cp949",
            }
        ]
    )
    with pytest.raises(UserError, match="line 3: 4 of the 4 cells of `본문` hold no year"):
        corpus.build()


def test_too_little_left_names_the_filter_that_took_it(project):
    write_jsonl(project.folder / "by.jsonl", [okhc(f"d{n}", text_of(n), copyright="CC BY 4.0") for n in range(9)])
    project.set(files="by.jsonl")
    output = project.han2han("build").output
    assert "`not_public_domain` (not Public Domain) took the most: 9 of the 9" in output and "pool.sources" in output
    assert re.search(r"9 +pool/raw_okhc\n +-9 +not_public_domain", output) and "Lower both" not in output


def test_lists_that_excel_saved_are_read_with_their_charset(project):
    (project.folder / "eval.txt").write_text(sentence(9, 2), encoding="cp949")
    (project.folder / "poor.csv").write_text(f"target\n{sentence(9, 3)}\n", encoding="cp949")
    project.set(
        leakage={"eval_sentences": "eval.txt", "charset": "cp949"}, exclude={"files": "poor.csv", "charset": "cp949"}
    )
    project.build()
    assert project.stats()["counts"].items() >= {"eval_sentence": 1, "excluded": 1}.items()
    assert project.han2han("check").exit_code == 0
    assert str(project.folder) not in json.dumps(project.stats())


def test_chat_files(tmp_path):
    write_byte_level(tmp_path / "tokenizer.json")
    turns = [
        {"role": "user", "content": "바다는 왜 파래요?"},
        {"role": "assistant", "content": "빛이 흩어져서 그래요."},
    ]
    write_jsonl(tmp_path / "chats.jsonl", [{"messages": turns}, {"messages": turns, "label": False}])
    book = openpyxl.Workbook()
    for row in (["자주 묻는 질문"], ["질문", "답변"], ["몇 시에 열어요?", 9]):
        book.active.append(row)
    book.save("faq.xlsx")
    call = [{"from": "고객", "value": "배송이 늦어요."}, {"from": "상담사", "value": "내일 도착합니다."}]
    Path("calls.json").write_text(json.dumps({"data": [{"conversations": call}]}))
    assert "labelled_bad" in follow(*CHAT)[1]
    answers = open_build("data").rows("keural/release")["messages"].list.last().struct["content"]
    assert sorted(answers) == ["9", "내일 도착합니다.", "빛이 흩어져서 그래요."]


WRAPS = {
    "words": lambda text: textwrap.wrap(text, 24),
    "letters": lambda text: [text[at : at + 24] for at in range(0, len(text), 24)],
}


@pytest.mark.parametrize("wrapped", WRAPS)
def test_hard_wrapped_text_stops_the_build_until_it_is_stated_and_then_reads_as_unwrapped(corpus, wrapped):
    def write(lines_of):
        for day in range(1, 7):
            text = " ".join(f"그 날 아침 나는 또 {sentence(day, number)}" for number in range(6))
            Path(f"diaries/1931-03-{day:02}.txt").write_text("\n".join(["제목", *lines_of(text)]), "utf-8")

    write(lambda text: [text])
    corpus.build()
    expected = open_build(corpus.out).rows("pool/leak_free")
    write(WRAPS[wrapped])
    with pytest.raises(UserError, match=r"of diaries looks hard-wrapped, such as diaries:1931-03-01\.txt"):
        corpus.build()
    assert corpus.han2han("build", "--set", f"pool.sources.0.wrapped={wrapped}").exit_code == 0
    assert open_build(corpus.out).rows("pool/leak_free").equals(expected)
    as_lines = corpus.han2han("build", "--set", "pool.sources.0.wrapped=false", "--set", "pool.train_size=5")
    assert as_lines.exit_code == 0 and not open_build(corpus.out).rows("pool/leak_free").equals(expected)


@pytest.mark.parametrize("suffix", ["csv", "ndjson", "parquet"])
def test_a_text_column_named_line_and_ids_that_are_nan(corpus, suffix):
    rows = pl.DataFrame({"line": [text_of(40 + n) for n in range(12)], "id": [1.0, *[float("nan")] * 11]})
    rows = rows if suffix == "parquet" else rows.fill_nan(None)
    getattr(rows, f"write_{suffix}")(f"rows.{suffix}")
    corpus.set(sources=[{"name": "p", "files": f"rows.{suffix}", "layout": "columns", "text": "line", "year": 1930}])
    corpus.build()
    assert open_build(corpus.out).rows("pool/pd_documents")["text"].to_list() == rows["line"].to_list()
