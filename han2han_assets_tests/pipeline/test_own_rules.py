"""The loop: sample rows to a CSV, keep the bad ones, name that file, build again."""

import csv
import json
from pathlib import Path

import polars as pl
import pytest

from han2han_assets import open_build
from han2han_assets.errors import UserError
from han2han_assets.pipeline import tasks
from han2han_assets_tests.datasets.test_private_files import PHONE, SECTIONS, tickets
from han2han_assets_tests.support import SECRET, files_of, han2han, okhc, sentence, write_jsonl


def read_csv(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def save_csv(path, rows):
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def test_a_filter_has_its_own_line_everywhere(built):
    built.set(filters={"corpus_c": "corpus = 'C' AND year > 1900"}, train_size=100)
    output = built.han2han("build").output
    line = "corpus_c: corpus = 'C' AND year > 1900"
    assert line in output and built.stats()["counts"]["corpus_c"] == 50
    assert "corpus_c" in (built.out / "han2han-rl-data/README.md").read_text(encoding="utf-8")
    assert f"dropped at leak_free: {line} (corpus C, year 1920)" in built.han2han("explain", "c3").output
    built.han2han("report")
    assert 'data-count="corpus_c">50<' in (built.out / "report.html").read_text(encoding="utf-8")


def test_a_new_rule_redoes_nothing_before_it(built):
    built.set(filters={"one": "okhc_id = 'a9'"})
    assert built.redone() == ["leak_free", "eval", "train", "release"]
    assert built.redone() == []


@pytest.mark.parametrize("rule", ["count(*) OVER (PARTITION BY year) > 400 AND corpus = 'C'", "mine:crowded"])
def test_a_rule_sees_all_rows_wherever_batches_are_cut(project, monkeypatch, rule):
    (project.folder / "mine.py").write_text("crowded = lambda rows: (rows['corpus'] == 'C') & (rows.height > 400)")
    monkeypatch.setattr(tasks, "PART_BYTES", 1)
    project.set(filters={"crowded": rule}, train_size=100)
    project.build()
    assert project.stats()["counts"]["crowded"] == 50


@pytest.mark.parametrize(("file", "module"), [("edited.py", "edited"), ("rules/edited.py", "rules.edited")])
def test_a_report_is_out_of_date_from_an_edit_to_a_function_until_the_next_build(project, file, module):
    (path := project.folder / file).parent.mkdir(exist_ok=True)
    path.write_text("def late(rows): return rows['year'] > 3000")
    project.set(filters={"late": f"{module}:late"})
    project.build()
    assert project.han2han("report", "--markdown").stdout.startswith("## pool: sound")
    path.write_text("def late(rows): return rows['year'] > 4000")
    stale = project.han2han("report", "--markdown")
    assert stale.stdout.startswith("## pool: out of date") and f"changed since this build: {module}" in stale.stderr
    project.build()
    assert project.han2han("report", "--markdown").stdout.startswith("## pool: sound")


def test_a_function_runs_again_whatever_it_reads(project):
    code = "import pathlib\ndrops = lambda rows: rows['okhc_id'] == pathlib.Path('id.txt').read_text()"
    (project.folder / "mine.py").write_text(code)
    project.set(filters={"one": "mine:drops"})
    for name in ("a8", "a9"):
        Path("id.txt").write_text(name)
        project.build()
        assert set(open_build(project.out).dropped("pool/leak_free").filter(reason="one")["okhc_id"]) == {name}


@pytest.mark.parametrize(
    ("filters", "message"),
    [
        ({"late": "yeer > 1939"}, "no column `yeer`. Did you mean year"),
        ({"late": "year >"}, "pool.filters.late: should be an SQL condition"),
        ({"late": "year + 1"}, "true or false"),
        ({"length": "year > 1"}, "two counts named `length`"),
        ({"train": "year > 1"}, "two counts named `train`"),
        ({"late": "nowhere:drops"}, "cannot import nowhere:drops"),
    ],
)
def test_a_bad_filter_is_refused_before_any_stage(project, filters, message):
    project.set(filters=filters)
    with pytest.raises(UserError, match=message):
        project.build()
    assert not (project.out / ".work/pool/raw_okhc").exists()


@pytest.mark.parametrize(("function", "message"), [("len", "returned int"), ("int", "raised TypeError")])
def test_a_function_that_gives_no_verdicts_is_named(project, function, message):
    project.set(filters={"odd": f"builtins:{function}"})
    with pytest.raises(UserError, match=f"pool.filters.odd: builtins:{function} {message}"):
        project.build()


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".parquet"])
@pytest.mark.parametrize("dataset", ["pool", *SECTIONS])
def test_sampled_rows_are_excluded(project, tmp_path, dataset, suffix):
    if dataset != "pool":
        project = tickets(tmp_path, dataset, **({"train_size": 1} if "train_size" in SECTIONS[dataset] else {}))
    project.build()
    poor = project.folder / f"poor{suffix}"
    assert project.han2han("rows", f"{dataset}/train", "--sample", 1, "-o", poor).exit_code == 0
    project.set(exclude=poor.name)
    (verdict,) = (each for each in project.build().judged[project.open().dataset.host.name] if "excl" in each.name)
    assert (project.stats()["counts"]["excluded"], verdict.summary) == (1, "1 of 1 listed rows match")
    refusal = project.han2han("rows", f"{dataset}/train", "-o", poor)
    assert refusal.exit_code == 1 and "not overwritten" in refusal.output


def test_a_list_survives_a_spreadsheet_and_reports_what_matches_nothing(built):
    built.han2han("rows", "pool/train", "--sample", 4, "-o", "sample.csv")
    rows = [{"Note": "poor"} | row | {"year": "1920.0", "transcription": ""} for row in read_csv("sample.csv")]
    rows[1]["target"] = f" {rows[1]['target']}\r\n"
    rows[2]["target"] = "아무 데도 없는 文章이다."
    rows[3] = dict.fromkeys(rows[3], "") | {"okhc_id": "b29"}
    save_csv(built.folder / "poor.csv", rows)
    built.set(exclude="poor.csv")
    built.assert_check_fails("compared_with_recipe")
    result = built.han2han("build")
    assert result.exit_code == 0
    assert "1 of 4 excluded rows match nothing that reaches this stage: poor.csv, line " in result.output
    dropped = open_build(built.out).dropped("pool/leak_free").filter(reason="excluded")
    assert set(dropped["target"]) == {
        rows[0]["target"],
        rows[1]["target"].strip(),
        *(sentence(129, n) for n in range(5)),
    }


def test_a_list_that_names_no_row_is_refused(project):
    save_csv(project.folder / "poor.csv", [{"sentence": sentence(1, 1), "year": 1920}])
    project.set(exclude="poor.csv")
    with pytest.raises(UserError, match=r"poor.csv, line 2: .* Give its `okhc_id` or `target`"):
        project.build()


def test_cells_stay_text_in_a_spreadsheet_and_still_match(project):
    ids = ["=1+1", "@SUM(A1)", "-3", "007", "1925-03-01", "'tis"]
    write_jsonl(project.folder / "d.jsonl", [okhc(id, sentence(600, n), corpus="D") for n, id in enumerate(ids)])
    project.set(files="[abcd].jsonl")
    project.build()
    project.han2han("rows", "pool/clean", "--where", "corpus = 'D'", "-o", project.folder / "poor.csv")
    rows = read_csv(project.folder / "poor.csv")
    assert [(row["okhc_id"], row["year"]) for row in rows] == [(f"'{id}", "1920") for id in ids]
    project.set(exclude="poor.csv")
    project.build()
    assert project.stats()["counts"]["excluded"] == len(ids)


def test_rows_are_withheld_as_in_explain(built):
    for options in ([], ["-o", "-"], ["-o", "rows.csv"]):
        result = built.han2han("rows", "pool/leak_free", "--dropped", "--where", "okhc_id = 'secret'", *options)
        shown = result.output + "".join(path.read_text() for path in Path().glob("rows.csv"))
        assert "(withheld)" in shown and "eval_sentence" in shown and SECRET[:3] not in shown


def test_a_sample_is_seeded_and_drawn_from_the_chosen_rows(built):
    def ids(*options):
        output = built.han2han(
            "rows", "pool/clean", "--where", "corpus = 'B'", "--sample", 9, "-o", "-", *options
        ).output
        return [json.loads(line)["okhc_id"] for line in output.splitlines()]

    assert ids() == ids() != ids("--seed", 1)
    assert [id[0] for id in ids()] == ["b"] * 9


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["pool/cleen"], "Did you mean pool/clean?"),
        (["pol/clean"], "Did you mean pool?"),
        (["pool/clean", "--where", "yeer = 1"], "Did you mean year?"),
        (["pool/clean", "-o", "rows.txt"], "should end in"),
        (["pool/release", "--dropped"], "drops no rows"),
    ],
)
def test_a_bad_request_for_rows_names_the_cause(built, arguments, message):
    result = built.han2han("rows", *arguments)
    assert result.exit_code == 1 and message in result.output


def test_open_build_gives_every_stage_and_its_drops(built):
    build = open_build(built.out)
    for stage in built.stats()["stages"]:
        rows, dropped = build.rows(key := f"pool/{stage['name']}"), build.dropped(key)
        assert (rows.height, dropped.height) == (stage["rows"], sum(drop["rows"] for drop in stage["drops"]))
        assert dropped.select(rows.columns).schema == rows.schema
        assert build.scan(key).filter(corpus="B").head(7).collect().equals(rows.filter(corpus="B").head(7))
    assert build.dropped("pool/clean").columns == [*build.rows("pool/clean").columns, "reason", "why"]
    assert build.rows("pool/release").filter(split="eval").drop("split").equals(built.split("eval"))
    assert build.scan("pool/release").select(pl.len()).collect().item() == 222


def test_set_overrides_one_key_and_paths_start_here(built):
    Path("more.txt").write_text(sentence(9, 2), encoding="utf-8")
    before = built.stats()["recipe"]
    assert built.han2han("build", "--set", "pool.seed=3", "--set", "pool.leakage.articles=more.txt").exit_code == 0
    assert built.stats()["recipe"] == before | {"seed": 3, "leakage": before["leakage"] | {"articles": ["(private)"]}}
    assert han2han("transcribe", "--set", "pool.readings.朝鮮=죠션", input="朝鮮").output == "죠션"


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("pool.sead=3", "Did you mean pool.seed?"),
        ("pool.seed", "KEY=VALUE"),
        ("pool.train_size.x=1", "no place for `x`"),
    ],
)
def test_a_bad_override_names_the_cause(project, override, message):
    result = project.han2han("build", "--set", override)
    assert result.exit_code == 1 and message in result.output


def test_rows_overwrites_no_file_of_another_dataset(built):
    before = write_jsonl(built.folder / "turns.jsonl", [{"text": "<usr> 질문 <bot> 답"}]).read_bytes()
    result = built.han2han(
        "rows", "pool/eval", "-o", built.folder / "turns.jsonl", "--set", "replay.files=project/t*.jsonl"
    )
    assert (result.exit_code, (built.folder / "turns.jsonl").read_bytes()) == (1, before)


def test_a_filter_gives_no_personal_data_away(tmp_path):
    project = tickets(tmp_path, "replay", train_size=1)
    result = project.han2han("build", "--set", "replay.filters.odd=CAST(user AS INT) > 1")
    assert result.exit_code == 1 and "replay.filters.odd" in result.output and "2345" not in result.output
    for number, dropped in [(PHONE, 1), ("010-2345-6780", 0)]:
        project.set(filters={"one": f"user LIKE '환불%{number}%'"})
        project.build()
        assert project.stats()["counts"]["one"] == dropped
        assert not any(b"2345-678" in content for content in files_of(project.out).values())


def test_a_list_of_no_rows_excludes_none(project):
    (project.folder / "poor.csv").write_text("okhc_id,target\n")
    project.set(exclude="poor.csv")
    project.build()
    assert project.stats()["counts"]["excluded"] == 0
