import random

import pytest

from han2han_assets.datasets.keural import garbling
from han2han_assets_tests.datasets.keural.test_language import finding, turns

SENTENCE = "오후에는 바람이 붑니다"


@pytest.mark.parametrize(
    "answer",
    [
        SENTENCE.encode().decode("latin-1"),
        SENTENCE.encode().decode("cp1252", "ignore"),
        SENTENCE.encode("cp949").decode("latin-1"),
        SENTENCE.encode().decode("cp949", "replace").replace("\ufffd", "?"),
        SENTENCE.encode("ascii", "replace").decode(),
        "답은 " + "\ufffd\ufffd".encode().decode("cp949"),
        "It’s fine".encode().decode("cp1252"),
        "a café".encode().decode("cp1252"),
    ],
)
def test_mojibake_is_quoted(answer):
    assert finding(garbling.find, "날씨는?", answer) in answer


@pytest.mark.parametrize(
    "answer",
    [
        "정말요???? 왜요????",
        "?? 뭐라고요?",
        "a ?? b ?? c",
        "왜?뭐?누가?",
        "« café\xa0» and „groß“ in SÃO PAULO",
        "ÀÁÂÃÄÅ, ½×¼, ±½°, ······",
        "`占쏙옙`이 보이면 다시 저장하세요.",
        "인코딩이 맞지 않으면 글자가 占쏙옙처럼 보입니다.",
    ],
)
def test_other_text_stays(answer):
    assert finding(garbling.find, "날씨는?", answer) is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("&quot;별&quot; &amp; &#xB2EC;", '"별" & 달'),
        ("1 &amp;lt; 2&nbsp;", "1 < 2"),
        ("`&lt;` 대신 &lt;", "`&lt;` 대신 <"),
        *((text, text) for text in ("R&D; x&copy=1 &notaname;", "&#0; &#7; &#xD800;", "&nbsp;", "<p>a &lt; b</p>")),
        ("HTML에서는 &lt;라고 씁니다.", "HTML에서는 &lt;라고 씁니다."),
    ],
)
def test_entities_are_decoded_outside_code(text, expected):
    assert garbling.decoded(turns(("질문", text))).to_list() == ["질문", expected]


def test_decoding_is_idempotent():
    draw, parts = random.Random(0), ["&amp;", "&lt;", "&#39;", "&nbsp;", "gt;", "`", "가", " "]
    rows = turns(*(("가" + "".join(draw.choices(parts, k=8)) + "나",) for _ in range(300)))
    once = garbling.decoded(rows)
    assert garbling.decoded(rows.with_columns(content=once)).equals(once)


@pytest.mark.parametrize(
    "text",
    [
        "&nbsp;를 여러 번 쓰면 됩니다. 넓은 것은 &emsp; 하나입니다.",
        "저작권 표시는 &copy;라고 씁니다.",
        "Write &lt; for less-than and &gt; for greater-than.",
        "&amp; stands for an ampersand.",
    ],
)
def test_an_entity_that_a_sentence_is_about_stays(text):
    assert garbling.decoded(turns(("질문", text)))[1] == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [("&quot;이 별&quot;을 봐", '"이 별"을 봐'), ("Write &amp; read", "Write & read"), ("Use &lt;b&gt;", "Use <b>")],
)
def test_an_entity_among_such_words_is_decoded(text, expected):
    assert garbling.decoded(turns(("질문", text)))[1] == expected
