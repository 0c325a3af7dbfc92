import pytest

from han2han_assets.datasets.keural import purity
from han2han_assets_tests.datasets.keural.test_language import finding, turns


def found(answer, question="알려 줘"):
    return finding(purity.find_hanja, question, answer)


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
    assert found("答案은 이렇습니다", question) is None


@pytest.mark.parametrize("question", ["한자리 수", "권한자 목록", "한문장으로", "중국 어디가 좋아?", "일본 말고"])
def test_similar_words_invite_nothing(question):
    assert found("答案은 이렇습니다", question) == "答案"


@pytest.mark.parametrize(
    "answer", ["기다리는 1人", "가성비 甲이죠", "美 증시와 韓日 관계", "故 김구", "非정규직", "엄마曰"]
)
def test_ordinary_usage_stays(answer):
    assert found(answer) is None


@pytest.mark.parametrize(("answer", "run"), [("확장版입니다", "版"), ("中요합니다", "中"), ("좋은 书 입니다", "书")])
def test_a_single_character_can_be_a_slip(answer, run):
    assert found(answer) == run


def test_only_a_language_invites_a_clause():
    assert found("한자는 这个问题很难 입니다", "한자가 뭐야?") == "这个问题很难"
    assert found("大韓民國臨時政府입니다", "한자로 써 줘") is None
    assert found("这个问题很难 입니다", "중국어로 써 줘") is None


@pytest.mark.parametrize(
    ("answer", "run"),
    [
        ("프로грам을 켭니다", "грам"),
        ("시스テ ム", "テ"),
        ("그리고 しかし 끝납니다", "しかし"),
        ("이것은 มาก 좋다", "มาก"),
        ("그 việc 은 쉽다", "ệ"),
        ("알고ριθμ은", "ριθμ"),
        ("초밥(すし)과 すし(스시)", None),
        ("러시아어로는 спасибо라고 합니다", None),
        ("간판에 'мир'라고 적혀 있다", None),
        ("`привет`을 출력합니다", None),
        ("α는 학습률이고 5μm와 γ선", None),
        (r"몰라요 ¯\_(ツ)_/¯ ಠ_ಠ", None),
        ("작가 Nguyễn Du의 시", None),
    ],
)
def test_slips_into_other_scripts(answer, run):
    assert finding(purity.find_slip, "알려 줘", answer) == run


def test_the_user_invites_one_script_at_a_time():
    assert finding(purity.find_slip, "일본어 인사는?", "おはよう입니다") is None
    assert finding(purity.find_slip, "일본어 인사는?", "인사ция입니다") == "ция"


def test_findings_name_their_dialogues():
    rows = turns(("가", "나"), ("가", "非常 좋다"), ("非常", "나"))
    assert purity.find_hanja(rows).rows() == [(1, "非常")]
    assert purity.find_hanja(turns()).is_empty() and purity.find_slip(turns()).is_empty()


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("논어 첫 구절 알려줘", "學而時習之 不亦說乎, 배우고 익히면 기쁘다는 뜻입니다."),
        ("봉투에 뭐라고 써?", "앞면에 '祝結婚' 또는 賻儀라고 씁니다."),
        ("그 영화 원제가 뭐야?", "君の名は。입니다."),
        ("도쿄 식당에서 계산할 때 뭐라고 말해?", "お会計お願いします라고 합니다."),
    ],
)
def test_what_is_written_in_hanja_stays(question, answer):
    assert found(answer, question) is None
    assert finding(purity.find_slip, question, answer) is None


def test_a_classic_invites_no_chinese_clause():
    assert found("논어는 这个问题很难 입니다", "논어가 뭐야?") == "这个问题很难"
