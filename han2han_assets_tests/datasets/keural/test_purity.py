import polars as pl
import pytest

from han2han_assets.datasets.keural.purity import unexplained_hanja
from han2han_assets.text.chat import MESSAGES


def dialogue(question, answer):
    return [{"role": "user", "content": question}, {"role": "assistant", "content": answer}]


def found(answer, question="알려 줘"):
    return unexplained_hanja(pl.Series([dialogue(question, answer)], dtype=MESSAGES)).item()


@pytest.mark.parametrize(
    "answer",
    [
        "사과(沙果)는 과일이다",
        "사과 (沙果, apple)",
        "사과(apple, 沙果)",
        "**사과**（沙果）",
        "'사과'[沙果]",
        "沙果(사과)",
        "사과(사과·沙果)",
        "베이징(중국어: 北京)",
        "北京(Běijīng)",
        "민요(民謠)",
        "대한민국(大韓 民國)",
        "한자로는 沙果라고 씁니다",
        "사과(沙果)의 沙는 모래를 뜻한다",
        "`print('你好')`를 실행하세요",
        "```python\n# 注释\n```",
        "```\n未完",
    ],
)
def test_glosses_and_code_are_explained(answer):
    assert found(answer) is None


@pytest.mark.parametrize(
    ("answer", "run"),
    [
        ("이것은 非常 중요합니다", "非常"),
        ("사과(沙果)는 健康에 좋다", "健康"),
        ("좋습니다(这是好问题)", "这是好问题"),
        ("답(这是好问题。)", "这是好问题"),
        ("```\n你好\n```\n그리고 問題", "問題"),
        ("\uf914원과 \U00020000", "\uf914"),
        ("가" + "一二三四五" * 4, "一二三四五一二三四五一二"),
    ],
)
def test_the_first_other_run_is_reported(answer, run):
    assert found(answer) == run


@pytest.mark.parametrize(
    "question", ["好는 뭐야", "한자로 써 줘", "중국어로 번역해", "すし란?", "In Japanese?", "사자성어 하나"]
)
def test_the_user_can_invite_hanja(question):
    assert found("答은 이렇습니다", question) is None


@pytest.mark.parametrize("question", ["한자리 수", "권한자 목록", "한문장으로", "중국 어디가 좋아?", "일본 말고"])
def test_similar_words_invite_nothing(question):
    assert found("答은 이렇습니다", question) == "答"


def test_rows_keep_their_places():
    rows = [None, [], dialogue("가", None), dialogue(None, "答"), dialogue("가", "나")]
    messages = pl.Series(rows, dtype=MESSAGES)
    assert unexplained_hanja(messages).to_list() == [None, None, None, "答", None]
    assert unexplained_hanja(messages.clear()).to_list() == []
