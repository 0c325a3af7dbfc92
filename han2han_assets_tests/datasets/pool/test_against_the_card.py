"""The vectorised stages against a plain-Python reading of the card."""

import re
import tempfile
import unicodedata
from collections import Counter
from pathlib import Path

import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from han2han_assets.datasets.pool import rules
from han2han_assets.datasets.pool.assets import POOL
from han2han_assets.datasets.pool.okhc import original_of
from han2han_assets.datasets.pool.recipe import PoolRecipe
from han2han_assets.datasets.sample_tokenizer import write_byte_level
from han2han_assets.orchestration.run import Run
from han2han_assets.pipeline.build import Build
from han2han_assets_tests.support import okhc, write_jsonl


def is_mark(character):
    code = ord(character)
    return (
        character in "□■▣〓\ufffd"
        or unicodedata.category(character) in ("Co", "Cc", "Cf")
        or 0x1100 <= code <= 0x11FF
        or unicodedata.name(character, "").startswith(("HIRAGANA LETTER", "KATAKANA LETTER"))
    )


def by_the_card(rows):
    counts, kept, seen = Counter(), [], set()
    for row in rows:
        if row["copyright"] != "Public Domain":
            counts["not_public_domain"] += 1
        elif row["year"] is None:
            counts["no_year"] += 1
        elif row["year"] < 1890:
            counts["year_too_early"] += 1
        else:
            pieces = re.split(r"(?<=[.!?。！？…])\s+|\n", row["content"]["body"])
            for text in filter(None, map(str.strip, pieces)):
                hanja = sum("\u4e00" <= character <= "\u9fff" for character in text)
                if not 10 <= len(text) <= 120:
                    counts["length"] += 1
                elif not re.search("[가-힣]", text) or hanja * 100 < 15 * len(text):
                    counts["script"] += 1
                elif any(map(is_mark, text)) or re.search("<[0-9]+>", text):
                    counts["archive_marks"] += 1
                elif (key := "".join(text.split())) in seen:
                    counts["duplicate"] += 1
                else:
                    seen.add(key)
                    kept.append((row["id"], text))
    return counts, kept


def by_the_stages(rows):
    with tempfile.TemporaryDirectory() as name:
        file = str(write_jsonl(Path(name) / "rows.jsonl", rows))
        write_byte_level(Path(name) / "tokenizer.json")
        build = Build(POOL, PoolRecipe(files=[file], tokenizer=name), Path(name), sample=False)
        (run := Run(build)).pin()
        counts = Counter()
        for stage in ("raw_okhc", "pd_documents", "sentences", "clean", "deduped"):
            table = run.stage(stage).table
            counts.update(pl.concat(table.dropped())["reason"])
        del counts["no_text"]
        return counts, table.read("okhc_id", "target").rows()


@st.composite
def boundary_sentences(draw):
    length = draw(st.sampled_from([9, 10, 11, 20, 40, 60, 100, 119, 120, 121]))
    hanja = length * 15 // 100 + draw(st.integers(-1, 1))
    return draw(st.sampled_from("\u4e00\u9fff\u4e01\uf900\u3400")) * hanja + draw(st.sampled_from("가힣ㄱ𠀀")) * (
        length - hanja
    )


GAPS = [" ", "  ", "\n", "\r\n", "\t", "\u3000", "\xa0", "\x1c", "\x1f", "\x85", "\u2028", "\u200b"]
ENDS = [*".!?。！？…", "3.5", "<37>", "＜37＞", "□", "〓", "\ufffd", "\ue285", "ᄒ", "ン", "ろ", "\x07", "○"]
FRAGMENTS = st.one_of(boundary_sentences(), st.sampled_from(GAPS), st.sampled_from(ENDS), st.just("朝鮮의 新聞은 크다"))
DOCUMENTS = st.tuples(
    st.lists(FRAGMENTS, max_size=25).map("".join),
    st.sampled_from([1920, 1920, 1920, 1890, 1889, None]),
    st.sampled_from(["Public Domain"] * 5 + ["All Rights Reserved", None]),
)
AT_THE_BOUNDS = "\n".join(["韓韓" + "가" * 8, "韓" * 18 + "가" * 102, "韓韓韓" + "가" * 17, "韓韓韓" + "가" * 18])


@settings(max_examples=100)
@given(st.lists(DOCUMENTS, min_size=1, max_size=12))
@example([(AT_THE_BOUNDS, 1890, "Public Domain"), ("韓韓 " + "가" * 8, 1920, "Public Domain")])
def test_the_stages_drop_and_keep_what_the_card_says(documents):
    rows = [okhc(str(index), body, year=year, copyright=right) for index, (body, year, right) in enumerate(documents)]
    assert by_the_stages(rows) == by_the_card(rows)


def test_only_the_original_of_a_translated_body_is_read():
    original = "朝鮮의 新聞은 크게 發展하얏더라"
    rows = [okhc("a", f"원문 : {original}번역문 : 朝鮮의 新聞은 크게 發展했습니다"), okhc("b", f"원문:{original}.")]
    assert by_the_stages(rows)[1] == [("a", original), ("b", original + ".")]


def test_translations_are_cut_wherever_they_stand():
    bodies = [
        "제목\n원문 ： 가 번역문： 나",
        "가 번역문 : 나",
        "원문: 가 번역문: 나 원문: 다 번역문: 라",
        "그 원문: 가",
    ]
    assert [body.split() for body in original_of(pl.Series(bodies))] == [
        ["제목", "가"],
        ["가"],
        ["가", "다"],
        ["그", "원문:", "가"],
    ]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("○ 博川人은 十五歲라", None),
        ("戶數는 二八,五○一戶", None),
        ("三二○,○○○가량이엇다", None),
        ("X光線과 BOOK", None),
        ("나치쓰・獨逸", None),
        ("「〇〇氏가 왓다」", "censored"),
        ("國際的 XX團體", "censored"),
        ("急先務가 社×이든지", "censored"),
        ("민중OO운동", "censored"),
        ("物價*貴 反對", "lacuna"),
        ("金◈國은", "lacuna"),
        ("賜니라.<46-47>", "page_mark"),
        ("朝鮮ꊲ의", "garbled"),
        ("本郡 廣O는", "censored"),
        ("成할 것이(이하 1줄 삭제)", "editorial_note"),
        (")仔細 알고 십헛다.", "stray_bracket"),
        ("(1) 條文을 삭제한다", None),
    ],
)
def test_archive_marks_by_kind(text, kind):
    assert pl.select(rules.mark_kind(rules.first_mark(pl.lit(text)))).item() == kind
