import re
import shlex
import shutil
import warnings
from contextlib import chdir
from html.parser import HTMLParser

import numpy as np
import polars as pl
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from han2han_assets.datasets.sample_tokenizer import write_byte_level
from han2han_assets.inspection.report import marks
from han2han_assets.inspection.report import page as pages
from han2han_assets.inspection.report.bins import Bins
from han2han_assets.inspection.report.chapter import Chapter
from han2han_assets.recipe import load_recipe
from han2han_assets.text.draws import spread
from han2han_assets_tests import support
from han2han_assets_tests.support import RESERVED, SECRET, Project, okhc, sentence, write_jsonl

CORPUS = "<img src=x>$\\a$ 개벽"
SCRIPT = '</p><script src="//a.example">`x` [a](b)'
FILE = "<iframe>&amp;.jsonl"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.html, self.tags, self.attributes, self.texts = html, [], [], []
        self.feed(html)
        self.text = "".join(self.texts)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.texts.append(data)

    def values(self, attribute):
        return [value for name, value in self.attributes if name == attribute]


def report(project):
    with warnings.catch_warnings(), chdir(project.folder):
        warnings.simplefilter("error")
        result = project.han2han("report")
    assert result.exit_code == 0, result.output
    return Page((project.out / "report.html").read_text(encoding="utf-8"))


def chapter(project):
    build = load_recipe(project.config).released(project.dataset)
    return Chapter(build, build.current)


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("hostile"))
    support.write_corpus(project.folder)
    rows = [okhc(f"h{n}", " ".join(sentence(300 + n, k) for k in range(5)), corpus=CORPUS) for n in range(20)]
    rows += [okhc("markup", SCRIPT, corpus=CORPUS), okhc("<b>", "", year=None), okhc("quote", f"ぬ{SECRET}")]
    rows += [okhc(f"old{n}", f"\uf537{sentence(400, n)}") for n in range(3)]
    write_jsonl(project.folder / FILE, rows)
    project.set(files=["[abc].jsonl", FILE])
    project.build()
    return project


@pytest.fixture(scope="module")
def page(hostile):
    return report(hostile)


@pytest.fixture
def copy(hostile, page, tmp_path):
    return Project(shutil.copytree(hostile.folder, tmp_path / "elsewhere"))


def test_data_stays_text(page):
    assert page.tags.count("script") == 1  # the filter box, which alone the page's policy lets run
    assert not {"img", "iframe", "link", "object", "image"} & set(page.tags)
    assert all(data in page.text for data in (CORPUS, SCRIPT, FILE))


def test_nothing_private_shows(page):
    shown = page.text + page.html
    for private in (SECRET[:8], RESERVED[:8], sentence(3, 0)[:5], "archive.example/a3", "ぬ"):
        assert private not in shown
    assert "rows withheld" in page.text
    assert "朝鮮□의 新聞 記事이다." in page.text
    assert "1889 < 1890" in page.text


def test_the_page_refers_to_nothing_but_itself(hostile, page):
    targets = [*page.values("href"), *page.values("xlink:href"), *re.findall(r"url\((.*?)\)", page.html)]
    assert set(targets) <= {f"#{name}" for name in page.values("id")}
    assert not page.values("src")
    assert "@import" not in page.html
    assert str(hostile.folder) not in page.html
    assert "ynthetic" not in page.text


def test_the_figures_are_those_of_the_stats(hostile, page):
    stats = hostile.stats()
    cells = dict(re.findall(r'data-count="(\w+)">(?:<b>)?([\d,]+)<', page.html))
    assert cells == {name: f"{stats['counts'][name]:,}" for name in cells}
    assert {drop["reason"] for stage in stats["stages"] for drop in stage["drops"]} - set(cells) == {"not_drawn"}
    for corpus in stats["facts"]["train"]:
        assert f"{corpus['sentences'] / 200:.1%}" in page.texts
    assert "The cap on train is 50.0%" in page.text
    undrawn = stats["counts"]["leak_free"] - 222 - stats["counts"]["eval_twin"]
    assert f"data-not-drawn>{undrawn:,}<" in page.html


def test_measures_are_those_of_the_released_files(hostile):
    (config,) = chapter(hostile).configs
    for split, lengths in config.by_split("length in characters").items():
        assert lengths.to_list() == hostile.split(split)["target"].str.len_chars().to_list()


def test_kept_rows_stand_beside_their_readings_and_dropped_ones_show_what_decided(hostile, page):
    released = {
        row for split in ("train", "eval") for row in hostile.split(split).select("target", "transcription").rows()
    }
    kept = [tuple(line.text for line in row.lines) for row in chapter(hostile).kept]
    assert len(kept) == 200 and set(kept) - {()} <= released
    assert '朝鮮<mark class="decided">□</mark>의' in page.html
    assert '<mark class="decided"><kbd>U+F537</kbd></mark>' in page.html
    found = chapter(hostile).dropped
    assert found["archive_marks"].causes[0] == ("\uf537", 3)
    assert {"lacuna", "private_use"} <= {sample.kind for sample in found["archive_marks"].kinds}
    for row in found["duplicate"].kinds[0].examples:
        assert row.lines[0].text.replace(" ", "") == row.partner.lines[0].text.replace(" ", "")


def test_the_commands_on_the_page_find_this_build(hostile, page, monkeypatch):
    (command,) = (text for text in page.texts if text.startswith("han2han rows") and "archive_marks" in text)
    monkeypatch.chdir(hostile.folder)
    assert support.han2han(*shlex.split(command)[1:]).output.startswith(
        f"{hostile.stats()['counts']['archive_marks']} of"
    )


@given(st.text("가 \n\u200b", max_size=300), st.text("가 ", max_size=300), st.integers(60, 400))
def test_what_decided_is_never_cut_off(before, after, room):
    text = f"{before}■{after}"
    shown = list(marks.pieces(text, marks.decided(text, "■"), room))
    assert [piece.text for piece in shown if piece.mark] == ["■"]
    assert sum(len(piece.text) for piece in shown if not piece.is_code) <= room + 40


def test_a_page_that_would_be_too_large_shows_less(hostile, page, monkeypatch):
    monkeypatch.setattr(pages, "MOST_BYTES", limit := len(page.html.encode()) * 3 // 4)
    assert len(pages.render([chapter(hostile)]).encode()) <= limit


def test_a_page_says_when_its_build_is_overtaken_and_goes_with_it(copy, page):
    assert "data-stale" not in page.html
    copy.set(min_length=119)
    assert copy.han2han("build").exit_code == 1
    text = report(copy).text
    assert all(
        part in text for part in ("Out of date", "moved on since this build: pool.min_length", "later build failed")
    )
    assert copy.han2han("report", "--markdown").stdout.startswith("## pool: out of date")
    shutil.copy(copy.out / "report.html", copy.out / "report-kept.html")
    copy.set(min_length=11)
    copy.build()
    assert [path.name for path in copy.out.glob("*.html")] == ["report-kept.html"]


def test_a_new_file_or_a_failed_start_is_noticed(copy):
    copy.set(files=["[abc].jsonl", "nowhere/" + FILE])
    assert copy.han2han("build").exit_code == 1
    assert [notice.split()[-3:] for notice in chapter(copy).notices] == [
        ["other", "files", "now."],
        ["release", "before", "it."],
    ]


def test_private_text_that_is_named_after_the_build_is_not_shown_nor_is_its_name(copy):
    (copy.folder / "secret-name.txt").write_text(kept := copy.split("train")["target"][0], encoding="utf-8")
    for name in ("secret-name.txt", "secret-and-missing.txt"):
        copy.set(leakage={"eval_sentences": name})
        page = report(copy)
        assert "Not sound" in page.text
        assert not [private for private in (kept, "secret-", str(copy.folder)) if private in page.text]


def test_in_a_browser_the_box_filters_and_a_narrow_page_stays_legible(hostile, page, browser):
    tab = browser.new_page(viewport={"width": 500, "height": 800}, color_scheme="dark")
    tab.set_content(page.html)
    assert tab.evaluate("document.documentElement.scrollWidth") == 500
    assert (
        tab.evaluate(
            "Math.min(...[...document.querySelectorAll('body *')].map(e => parseFloat(getComputedStyle(e).fontSize)))"
        )
        >= 11
    )
    assert tab.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 24, 29)"
    tab.fill("#filter", "u+f537")
    assert tab.locator("li:visible").count() == 3


def test_the_same_build_gives_the_same_bytes_anywhere(copy, page):
    assert report(copy).html == page.html


def test_what_an_interrupted_report_left_is_cleared(copy):
    ours, theirs = (copy.out / f"report.html.{middle}.tmp" for middle in ("0123abcd", "my-draft"))
    ours.touch(), theirs.touch()
    report(copy)
    assert (ours.exists(), theirs.exists()) == (False, True)


def test_a_damaged_release_is_a_failed_check(copy, page):
    assert not page.values("data-failed")
    (copy.out / "han2han-rl-data/pool/eval.parquet").write_bytes(b"damaged")
    damaged = report(copy)
    assert damaged.values("data-failed") == ["files_match_manifest", "files_match_stages"]
    assert str(copy.folder) not in damaged.html


def test_damaged_stages_leave_their_parts_out(copy):
    for path in (copy.out / ".work/pool/clean").glob("*.kept.arrow"):
        path.write_bytes(b"damaged")
    damaged = report(copy)
    assert "rows_add_up" in damaged.values("data-failed")
    assert "Not shown." in damaged.text
    assert str(copy.folder) not in damaged.html


def test_no_row_shows_once_a_leakage_input_has_changed(built):
    (built.folder / "eval.txt").write_text("다른 文章이 여기에 잇다.\n", encoding="utf-8")
    found = chapter(built)
    assert not (found.kept or found.dropped or found.masked)
    assert "not compared" in found.gaps["dropped"]
    assert str(built.folder) not in found.gaps["dropped"]


def test_another_file_is_not_overwritten(copy):
    (path := copy.out / "report.html").write_text("<!doctype html>\nmine")
    result = copy.han2han("report")
    assert result.exit_code == 1
    assert "not overwritten" in result.output
    assert path.read_text() == "<!doctype html>\nmine"


def test_rows_dropped_before_the_masking_are_masked(tmp_path):
    def row(question, role="assistant"):
        return {"messages": [{"role": "user", "content": question}, {"role": role, "content": "네, 알겠습니다."}]}

    rows = [row("kim@mail.example.com 또는 010-2345-6789로 연락 주세요.", "tool"), row("안녕하세요?")]
    write_jsonl(tmp_path / "chat.jsonl", rows)
    write_byte_level(tmp_path / "tokenizer.json")
    source = {"name": "mine", "files": "chat.jsonl", "layout": "messages", "lang": "ko", "license": "MIT"}
    project = Project.of(tmp_path, "keural", sources=[source], tokenizer="tokenizer.json")
    project.build()
    page = report(project)
    assert "연락 주세요" in page.text
    assert "kim@" not in page.html
    assert "2345-6789" not in page.html
    assert "distinct openings" in page.text
    assert '<mark class="masked">[PHONE]</mark>로 연락' in page.html


def test_the_sample_is_called_synthetic_at_the_top(tmp_path):
    project = Project(tmp_path, "komagpie")
    project.config.write_text(yaml.safe_dump({"sample": True, "out": "out"}))
    project.build()
    assert "Synthetic sample." in report(project).html.partition("<article")[0]
    Project(tmp_path, "rlhf").build()
    assert "report-rlhf.html" in project.han2han("report", "rlhf").output
    assert not (project.out / "report.html").exists()


@pytest.mark.parametrize(
    "values", [[7], [0.5, 0.5], [1896, 1955], [2, 4, 24], [0.15, 1.0], [*range(1000), 10**6], [0] * 500 + [90]]
)
def test_bins_hold_every_value(values):
    bins = Bins.of(pl.Series(values))
    assert bins.shares(pl.Series(values)).sum() == pytest.approx(1)
    assert bins.open_ended == (max(values) > bins.edges[-1])
    assert len(bins.edges) < 35


def test_spread_reaches_both_ends_and_repeats_nothing():
    assert spread(3, 5).tolist() == [0, 1, 2]
    assert spread(0, 5).tolist() == []
    some = spread(2_600_000, 50_000)
    assert len(np.unique(some)) == 50_000
    assert some[0] < 52 and 2_600_000 - 52 <= some[-1] < 2_600_000
