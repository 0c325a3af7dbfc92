import csv
import datetime
import gzip
import json

import openpyxl
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from han2han_assets.datasets.pool.okhc import read_documents
from han2han_assets.errors import UserError
from han2han_assets.inputs import frames, json_lines, lines
from han2han_assets.inputs.pins import InputFile
from han2han_assets_tests.support import okhc, write_jsonl

ROWS = [okhc(f"d{index}", f'[朝鮮]의 "新聞"\n{index}]') for index in range(300)]
LINES = [json.dumps(row, ensure_ascii=False) for row in ROWS]
CLEAN = "\n".join(LINES) + "\n"


def read_rows(path, fields, optional=(), **stated):
    return frames.read_rows(InputFile(path=path, **stated), fields, optional)


def read(path, field="content.body"):
    return pl.concat(read_documents(InputFile(path=path), field))


def saved(tmp_path, content, name="rows.jsonl"):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return tmp_path / name


@pytest.fixture(autouse=True, params=[4 << 20, 1000], ids=["one block", "many blocks"])
def block_size(request, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK_BYTES", request.param)
    monkeypatch.setattr(json_lines, "_BLOCK_BYTES", request.param)


SAME = {
    "bom.jsonl": "\ufeff" + CLEAN,
    "joined_boms.jsonl": "".join(f"\ufeff{line}\n" for line in LINES),
    "crlf.jsonl": CLEAN.replace("\n", "\r\n"),
    "blank_lines.jsonl": "\n" + CLEAN.replace("\n", "\n \n\n"),
    "no_final_newline.jsonl": CLEAN.rstrip(),
    "escaped.json": "\n".join(map(json.dumps, ROWS)),
    "array.json": json.dumps(ROWS, indent=1),
    "packed.jsonl.gz": gzip.compress(CLEAN.encode()),
    "packed.jsonl.zst": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    "reordered.jsonl": "\n".join(json.dumps({"more": [1], **dict(reversed(row.items()))}) for row in ROWS),
    "nan.jsonl": "\n".join(json.dumps(row | {"score": float("nan")}) for row in ROWS),
    "year_text.jsonl": CLEAN.replace("1920", '"1920"'),
    "year_float.jsonl": CLEAN.replace("1920", "1920.0"),
    "case.jsonl": CLEAN.replace("Public Domain", "public domain "),
}


@pytest.mark.parametrize("name", SAME)
def test_files_as_people_save_them_read_the_same(tmp_path, name):
    assert read(saved(tmp_path, SAME[name], name)).drop("line").equals(read(saved(tmp_path, CLEAN)).drop("line"))


def test_parquet_and_csv_read_the_same(tmp_path):
    pl.DataFrame(ROWS).write_parquet(tmp_path / "rows.parquet")
    pl.DataFrame(ROWS).unnest("content").write_csv(tmp_path / "rows.csv")
    expected = read(saved(tmp_path, CLEAN))
    assert read(tmp_path / "rows.parquet").equals(expected)
    assert read(tmp_path / "rows.csv", "body").drop("line").equals(expected.drop("line"))


def test_parquet_that_cannot_be_read_as_text_is_named(tmp_path):
    pl.DataFrame({"text": [b"\xff"]}).write_parquet(path := tmp_path / "rows.parquet")
    with pytest.raises(UserError, match="`text` is not UTF-8 text"):
        list(read_rows(path, ["text"]))
    with pytest.raises(UserError, match=r"is a Parquet file\. End its name in \.parquet"):
        list(read_rows(path.rename(tmp_path / "rows"), ["text"]))


def with_line_200(line):
    return "\n".join(["", *LINES[:198], line, *LINES[199:]])


REFUSED = {
    "line 200: not valid JSON": with_line_200(LINES[0][:40]),
    "line 300: not valid JSON.*cut off": CLEAN[:-30],
    "line 200: not a JSON object": with_line_200("[1]"),
    "line 200: not UTF-8": with_line_200("@").encode().replace(b"@", LINES[0].encode("cp949")),
    "line 200: `year` is not a year": with_line_200(LINES[0].replace("1920", '"1920년"')),
    "200: `year` is not a year": with_line_200(LINES[0].replace("1920", "1920.5")),
    "line 200: the row has no `id`": with_line_200(json.dumps(ROWS[0] | {"id": None})),
    "line 200: `content.body` is a list": with_line_200(json.dumps(okhc("x", ["a", "b"]))),
    "line 200: `content.body` is not text inside": with_line_200(json.dumps(ROWS[0] | {"content": "text"})),
    "line 200: nested deeper": with_line_200('{"x":' + "[" * 5000 + "]" * 5000 + "}"),
    "no `copyright` column.*licence": CLEAN.replace("copyright", "licence"),
    "no `content.body` column.*content.text": CLEAN.replace("body", "text"),
    "has no rows": "\n \n",
}


@pytest.mark.parametrize("message", REFUSED)
def test_bad_input_names_the_file_the_line_and_the_cause(tmp_path, message):
    with pytest.raises(UserError, match=f"rows.jsonl.*{message}"):
        read(saved(tmp_path, REFUSED[message]))


@pytest.mark.parametrize("name", ["packed.jsonl.gz", "packed.jsonl.zst"])
def test_a_cut_off_archive_is_refused(tmp_path, name):
    with pytest.raises(UserError, match="cut off"):
        read(saved(tmp_path, SAME[name][:-5], name))


def test_a_line_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "MAX_LINE_BYTES", 5000)
    with pytest.raises(UserError, match="line 301: longer than the limit"):
        read(saved(tmp_path, CLEAN + "x" * 6000))


@pytest.mark.parametrize("escape", [r"\ud800", r"\udc00"])
def test_a_lone_surrogate_stays_visible_as_broken_text(tmp_path, escape):
    rows = pl.concat(read_rows(saved(tmp_path, f'{{"text": "a{escape}b"}}'), ["text"]))
    assert rows["text"][0] in ("a\0b", "a\ufffdb")


def test_a_key_first_seen_late_is_read(tmp_path):
    path = write_jsonl(tmp_path / "rows.jsonl", [{"url": "u"}] * 500 + [{"text": "late"}])
    assert pl.concat(read_rows(path, ["url", "text"])).row(-1) == (None, "late", 501)


def test_an_optional_column_in_another_case_is_read(tmp_path):
    for name, content in {"rows.csv": "output, Input \na,b\n", "rows.jsonl": '{"OUTPUT": "a", "Input ": "b"}'}.items():
        rows = pl.concat(read_rows(saved(tmp_path, content, name), ["output", "input"], optional=["input"]))
        assert rows.row(0)[:2] == ("a", "b")


CELL = st.text('가a1 ,;|\t"\n', min_size=1, max_size=8).map(lambda text: f"글{text}끝")


@settings(max_examples=60)
@given(
    st.lists(st.tuples(CELL, CELL), min_size=1, max_size=6),
    st.sampled_from(",;"),
    st.sampled_from([[], [["2024년 자료"]], [["조사, 결과", ""], ["", ""]]]),
    st.sampled_from([["질문", "A"], [" 질문 ", "a"]]),
    st.sampled_from(["utf-8-sig", "cp949", "utf-16"]),
)
def test_a_table_as_a_spreadsheet_saves_it(tmp_path, rows, delimiter, titles, header, charset):
    with (path := tmp_path / "rows.csv").open("w", encoding=charset, newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([*titles, header, rows[0], ["", ""], [], *rows[1:]])
    found = pl.concat(read_rows(path, ["질문", "A"], charset=None if "8" in charset else charset))
    assert found.drop("line").rows() == rows
    assert found["line"][0] == len(titles) + 2


def test_a_sheet_is_found_by_its_columns_or_named(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["읽어 보세요"])
    for row in (["제목"], [], ["Year", "날짜"], [1925, datetime.date(1925, 3, 1)]):
        (book["자료"] if "자료" in book else book.create_sheet("자료")).append(row)
    book.save(path := tmp_path / "rows.xlsx")
    assert pl.concat(read_rows(path, ["year", "날짜"])).rows() == [("1925", "1925-03-01", 4)]
    book.copy_worksheet(book["자료"]).title = "사본"
    book.save(path)
    with pytest.raises(UserError, match=r"in the sheets 자료, 사본\. Name one with `rows`"):
        read_rows(path, ["year"])
    assert pl.concat(read_rows(path, ["year"], rows="사본")).height == 1


@pytest.mark.parametrize("indent", [None, 1])
def test_wrapped_rows_are_read_once_their_key_is_named(tmp_path, indent):
    path = saved(tmp_path, json.dumps({"info": {}, "data": ROWS}, indent=indent), "rows.json")
    with pytest.raises(UserError, match="add `rows: data`"):
        read_rows(path, ["id"])
    assert pl.concat(read_rows(path, ["id"], rows="data"))["id"].to_list() == [row["id"] for row in ROWS]


@pytest.mark.parametrize("indent", [None, 1])
def test_an_array_streams_past_the_limit_of_one_value(tmp_path, monkeypatch, indent):
    monkeypatch.setattr(lines, "BLOCK_BYTES", 700)
    monkeypatch.setattr(lines, "MAX_LINE_BYTES", 5000)
    array = json.dumps(ROWS, indent=indent)
    assert read(saved(tmp_path, gzip.compress(array.encode()), "rows.json.gz")).height == len(ROWS)
    with pytest.raises(UserError, match="limit"):
        list(read_rows(saved(tmp_path, '{\n"data":' + array + "}", "rows.json"), ["id"], rows="data"))
    for cut in (1, 30, len(array) // 2):
        with pytest.raises(UserError, match="cut off"):
            read(saved(tmp_path, array[:-cut], "rows.json"))


@pytest.mark.parametrize("name", ["rows.jsonl", "rows.json"])
def test_a_number_is_the_text_that_it_was_written_as(tmp_path, name):
    numbers = ["1.10", "1e3", "12345678901234567890123", "true"]
    objects = [f'{{"답": {number}}}' for number in numbers]
    path = saved(tmp_path, "\n".join(objects) if name.endswith("l") else f"[{','.join(objects)}]", name)
    assert pl.concat(read_rows(path, ["답"]))["답"].to_list() == numbers


@pytest.mark.parametrize("cell", ['"나"라고 했다', '그는 "네"라고 했다'])
def test_tabs_without_quoting_keep_their_quotation_marks(tmp_path, cell):
    path = saved(tmp_path, f'Q\tA\n하나\t"가"\n둘\t{cell}\n', "rows.tsv")
    assert pl.concat(read_rows(path, ["Q", "A"]))["A"].to_list() == ['"가"', cell]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("사람문장1,감정_대분류\n가,나\n", "Its columns are: 사람문장1, 감정_대분류. Did you mean 사람문장1"),
        ('사람문장,답\n"가\n나",다,라\n', "line 2: 3 cells under a header of 2"),
        ('사람문장,답\n가,나\n"다\n라', "line 3: not valid CSV.*cut off"),
        ("사람문장,답\n가,나\n".encode("cp949"), "`charset`.*cp949"),
    ],
)
def test_a_table_that_cannot_be_read_says_why(tmp_path, content, message):
    with pytest.raises(UserError, match=message):
        list(read_rows(saved(tmp_path, content, "rows.csv"), ["사람문장"]))


VALUE = st.sampled_from(
    ['"가"', '""', '"\\uac00\\n"', '"\\udc00"', '"[1]"', "null", "NaN", "true", "0", "-7", "1.10", "1e3", "9" * 25]
)


@settings(max_examples=150)
@given(st.lists(st.tuples(VALUE, VALUE, VALUE, st.integers(1, 3)), min_size=1, max_size=4))
def test_json_lines_are_typed_as_an_array_of_the_same_rows_is(tmp_path, runs):
    objects = [f'{{"a": {a}, "b": {{"c": {c}}}, "unread": {x}}}' for a, c, x, times in runs for _ in range(times)]
    lines, array = saved(tmp_path, "\n".join(objects)), saved(tmp_path, f"[{','.join(objects)}]", "rows.json")
    assert pl.concat(read_rows(lines, ["a", "b.c"])).equals(pl.concat(read_rows(array, ["a", "b.c"])))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"id": "a"} {"id": "b"}', "not valid JSON"),
        ('{"id": "a"}{"id": "b"}\n\n{"id": "c"}', "not valid JSON"),  # as many rows as lines
        ('{"id":\n"a"}', "not valid JSON"),
        ("null", "not a JSON object"),
        ('{"id": "a", "unread": [1, 2,]}', "not valid JSON"),
        ('{"본문": "가"}'.encode("cp949"), "not UTF-8"),
    ],
)
def test_a_fault_outside_the_fields_that_are_read_is_refused(tmp_path, line, message):
    content = f"{LINES[0]}\n".encode() + (line.encode() if isinstance(line, str) else line)
    with pytest.raises(UserError, match=f"line 2: {message}"):
        list(read_rows(saved(tmp_path, content), ["id"]))
