"""`curate: true` keeps sentences whole, repairs them, and names the rule for each one that it drops."""

import polars as pl
import pytest

from han2han_assets import open_build
from han2han_assets.datasets.pool import curation
from han2han_assets.korean.sentences import split_whole_sentences
from han2han_assets.pipeline.batch import Batch
from han2han_assets.pipeline.steps import is_batchable
from han2han_assets.storage.table import ROW
from han2han_assets_tests.support import SYLLABLES, Project, first, okhc, write_jsonl, write_unigram


def split(text, *terminators):
    return pl.select(split_whole_sentences(pl.lit(text, pl.String), *terminators)).item().to_list()


def curated(text):
    batch = Batch(pl.DataFrame({"target": [text]}).with_row_index(ROW), load=None)
    for step in [*curation.REPAIRS, *curation.FILTERS]:
        batch.apply(step)
    return batch


@pytest.mark.parametrize(
    "sentences",
    [
        ["船長은 「바람이 세다. 出港은 못 한다.」고 말하엿다.", "船員은 歸家하엿다."],
        ["그는 『동생이 「춥다. 가자.」 하더라. 참말이다』 하엿다."],
        ["「汽車가 왓다!」 하고 驛長이 웨첫다."],
        ["「汽車가 왓다.」", "驛長은 旗를 들엇다."],
        ["무슨 까닭인가? 하는 疑問이 생긴다."],
        ["開校式은 1931. 4. 2. 午前에 열렷다.", "來賓이 만핫다."],
        ["2. 會費는 每月 낸다.", "J. S. 밀의 冊이다."],
        ["橋梁이 落成되엿다.(寫眞 參照)", "工費는 萬圓이다.＜7＞", "通行은 來日부터다."],
        ["닷지 안은 「括弧가 잇다.", "다음 文章이다."],
    ],
)
def test_sentences_stay_whole(sentences):
    assert split(" ".join(sentences)) == sentences


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        (None, []),
        ("港口 消息\n배가 入港하엿다\n\n", ["港口 消息", "배가 入港하엿다"]),
        ("비가 왓다.江물이 불엇다.", ["비가 왓다.", "江물이 불엇다."]),
        ("어제 入京한 \n洪吉童\n 一行은 떠낫다.", ["어제 入京한 洪吉童 一行은 떠낫다."]),
        ("消息\n洪吉童\n씨는 떠낫다.", ["消息", "洪吉童씨는 떠낫다."]),
    ],
)
def test_lines_and_missing_spaces(text, sentences):
    assert split(text) == sentences


def test_the_terminators_are_the_recipes():
    assert split("비가 온다; 눈도 온다. 춥다", ";") == ["비가 온다;", "눈도 온다. 춥다"]
    assert split("비가 온다. 춥다\n덥다", "") == ["비가 온다. 춥다", "덥다"]


@pytest.mark.parametrize(
    ("text", "tally"),
    [
        ("村民은 새 橋梁을＜12＞ 架設하엿다.", "page_marks"),
        ("村民은 새〈3-1〉橋梁을 架設하엿다. [4]", "page_marks"),
        ("村民은 새 橋梁을 架設하<12>엿다.", "page_marks"),
        ("村民은 새 橋梁을 架設<12>하엿다.", "page_marks"),
        ("村民은  새\u3000橋梁을\t架設하엿다.", "spaces"),
        ("村民은 새 橋\u200b梁을 架設하엿다．", "characters"),
        ("(三) 村民은 새 橋梁을 架設하엿다.", "labels"),
        ("○村民은 새 橋梁을 架設하엿다.", "labels"),
    ],
)
def test_repairs_are_counted(text, tally):
    batch = curated(text)
    assert batch.kept["target"].to_list() == ["村民은 새 橋梁을 架設하엿다."]
    assert batch.tallies[f"repaired_{tally}"] == 1


@pytest.mark.parametrize(
    "text",
    [
        "郡廳에서는 來月부터 道路를 修理하리라고한다",
        "商人들이 撤市하엿다더라",
        "犯人은 目下 鍾路署에서 嚴重 取調中이라고",
        "內部大臣이 昨日 辭職疏를 奉呈하얏다더라 【東京電】",
        "甲, 乙 兩人은 서로 契約을 締結하얏다.",
        "○○事件의 被告 三名은 昨日 釋放되엿다.",  # for the rule on the censor's blanks to see
        "孝昌公園, 獎忠壇公園, 訓練院公園, 無名公園, 無料公園이 南部이다.",
        "3, 4日 後에 試驗이 始作된다.",
        "이 責任은 누가 질 것인가?",
        "汽船은 昨日 入港하엿다.(釜山)",
        "한 學生이 校長(金氏)을 訪問하엿소.",
        "臨時道路修理委員會는 豫算案을 滿場一致可決하다",
    ],
)
def test_good_sentences_are_kept_as_they_are(text):
    assert curated(text).kept["target"].to_list() == [text]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("二, 漁村의 現況과 將來", "list_item"),
        ("會員은 每月 會費를 納付할 事.", "list_item"),
        ("北部 漁村의 現況과 將來", "heading"),
        ("우리 漁村은 將次 어대로 가는가", "heading"),
        ("朝鮮 靑年의 將來와 露西亞 文學의 바다", "heading"),
        ("村民은 새 橋<12>梁을 架設하엿다.", "fragment"),
        ("村民은 橋梁을 아<12>니 架設하엿다.", "fragment"),
        ("民法 第[3]條에 規定이 잇다.", "fragment"),
        ("共同의 家屋에 (한 줄 누락-입력자)며 勞働을 한다.", "fragment"),
        ("漁夫들은 새벽에 出港하얏스며", "fragment"),
        ("를 訪問하고 事情을 陳述하엿다.", "fragment"),
        ("「來日은 出港을 中止하겟다.", "fragment"),
        ("學而不思則罔이오 思而不學則殆니라.", "classical"),
        ("그는 도서관(圖書館)에 갓다.", "gloss"),
        ("그는 圖書館(도서관)에 갓다.", "gloss"),
    ],
)
def test_poor_text_is_dropped_with_its_evidence(text, reason):
    ((found, why),) = curated(text).dropped.select("reason", "why").rows()
    assert found == reason
    assert curation.broken_rule(pl.Series([text])).item() == f"{reason}: {why}"


def test_the_steps_run_in_batches():
    steps = [*curation.REPAIRS, *curation.FILTERS, *curation.UNIFICATION]
    assert is_batchable(steps, {"target": pl.String, "transcription": pl.String})


@pytest.fixture
def village(tmp_path):
    bodies = [
        "村民은 새 橋梁을＜12＞ 架設하엿다.\n北部 漁村의 現況과 將來",
        "그 \uf914園에는 花草가 만히 잇섯다.",
        "그 樂園에는 花草가 만히 잇섯다.",
        "商人들이 今朝부터 撤市하엿다더라",
    ]
    write_jsonl(tmp_path / "a.jsonl", [okhc(f"a{index}", body) for index, body in enumerate(bodies)])
    write_unigram(tmp_path / "tokenizer.json", [*SYLLABLES, *"".join(bodies).replace("\uf914", "")])
    sizes = {"eval_size": 1, "train_size": 2, "max_corpus_share": 1.0}
    return Project.of(tmp_path, "pool", files="a.jsonl", tokenizer="tokenizer.json", curate=True, **sizes)


def test_a_curated_build(village):
    assert village.han2han("build").exit_code == 0
    build = open_build(village.out)
    assert dict(build.rows("pool/release").select("target", "transcription").rows()) == {
        "村民은 새 橋梁을 架設하엿다.": "촌민은 새 교량을 가설하엿다.",
        "그 樂園에는 花草가 만히 잇섯다.": "그 낙원에는 화초가 만히 잇섯다.",
        "商人들이 今朝부터 撤市하엿다더라": "상인들이 금조부터 철시하엿다더라",
    }
    assert build.dropped("pool/deduped")["okhc_id"].to_list() == ["a2"]
    counts = village.stats()["counts"]
    assert (counts["heading"], counts["repaired_page_marks"], counts["repaired_ideographs"]) == (1, 1, 1)
    assert "curated and repaired" in (village.out / "han2han-rl-data/README.md").read_text()


def test_the_reader_sees_the_compatibility_ideograph(village):
    (village.folder / "hinted.py").write_text("def read(text):\n    return text.replace('\\uf914', '낙')\n")
    village.set(reader="hinted:read")
    village.build()
    assert "낙園" in "".join(open_build(village.out).rows("pool/release")["transcription"])


@pytest.mark.parametrize("stage", ["train", "eval"])
def test_a_heading_in_a_split_fails_the_check(village, stage):
    village.build()
    village.corrupt(stage, first(target="北部 漁村의 現況과 將來", transcription="북부 어촌의 현황과 장래"))
    village.assert_check_fails("whole_sentences")


def test_nothing_of_it_shows_when_it_is_off(built):
    assert not [name for name in built.stats()["counts"] if name in curation.RULES or name.startswith("repaired")]
    assert "curated" not in (built.out / "han2han-rl-data/README.md").read_text()


@pytest.mark.parametrize("role", ["eval_sentences", "articles", "demo_article"])
def test_a_repaired_sentence_is_still_found_in_a_leakage_input(village, role):
    (village.folder / "private.txt").write_text(
        "村民은 새 橋梁을＜12＞ 架設하엿다. 漢＜13＞江이다.\n", encoding="utf-8"
    )
    village.set(leakage={role: "private.txt"}, train_size=1)
    village.build()
    assert open_build(village.out).dropped("pool/leak_free")["okhc_id"].to_list() == ["a0"]
