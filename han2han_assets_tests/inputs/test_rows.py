import gzip
import json

import polars as pl
import pyarrow as pa
import pytest

from han2han_assets.datasets.pool.okhc import read_documents
from han2han_assets.errors import UserError
from han2han_assets.inputs import frames, lines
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


def test_an_optional_column_in_another_case_is_not_ignored(tmp_path):
    with pytest.raises(UserError, match="has `Input` but no `input`"):
        list(read_rows(saved(tmp_path, "output,Input\na,b\n", "rows.csv"), ["output", "input"], optional=["input"]))
