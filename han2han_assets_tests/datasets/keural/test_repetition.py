import pytest
from hypothesis import given
from hypothesis import strategies as st

from han2han_assets.datasets.keural.repetition import MIN_LENGTH, MIN_REPEATS, MIN_SHARE, find, find_counted
from han2han_assets_tests.datasets.keural.test_language import finding, turns

SENTENCE = "이 문제는 여러 관점에서 살펴볼 수 있습니다."


def reason(answer, min_repeats=MIN_REPEATS, min_share=MIN_SHARE):
    return finding(lambda rows: find(rows, min_repeats, min_share), "알려 줘", answer)


def distinct(first, count):
    return "".join(map(chr, range(first, first + count)))


LOOPS = {
    "huge": f"{SENTENCE} " * 3000,
    "lines": f"{SENTENCE}\n" * 8,
    "short": "감사합니다. " * 9,
    "unpunctuated": "그리고또" * 40,
    "cut off": "답은 다음과 같습니다. " + SENTENCE * 20 + SENTENCE[:9],
    "one word": "I think that " + "the " * 60,
    "one label": "원두가 중요합니다. " + "커피, " * 100,
    "clauses": "정말 좋아요, " * 20,
    "paragraph": (distinct(0xAC00, 700) + "\n\n") * 8,
    "endless laughter": "ㅋ" * 3000,
    "endless code": "```\n" + "x += 1\n" * 500,
}
ORDINARY = {
    "list": "".join(f"{n}. {SENTENCE}\n" for n in range(30)),
    "table": "| 이름 | 값 |\n|---|---|\n" + "| 없음 | 없음 |\n" * 20,
    "code": "```python\n" + "print('hello')\n" * 12 + "```",
    "zeros": "[" + "0, " * 100 + "0]",
    "labels": "'odd', 'not odd', " * 12,
    "bare labels": "홀수, 짝수, " * 12,
    "literals": "[" + "None, " * 20 + "None]",
    "rule": "제목\n" + "-" * 120,
    "laughter": "ㅋ" * 200,
    "syllables": "하하호호 " * 20,
    "vocables": "na " * 40,
    "refrain": "".join(distinct(0xAC00 + 40 * n, 40) + "\n" + "사랑해 너를 사랑해\n" * 4 for n in range(4)),
    "small share": distinct(0xAC00, 2000) + SENTENCE * 8,
}


@pytest.mark.parametrize("name", LOOPS)
def test_loops_are_caught(name):
    assert reason(LOOPS[name])


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_repetition_is_left(name):
    assert reason(ORDINARY[name]) is None


def test_the_reason_quotes_nothing():
    assert reason("서론: " + SENTENCE * 10) == "a 25-character passage 10 times, 98% of a turn"


@given(*[st.integers(0, 300)] * 2, st.integers(2, 60), st.integers(0, 900), st.integers(2, 12), st.floats(0.05, 1))
def test_probes_find_a_loop_exactly_when_it_meets_the_limits(before, after, period, length, min_repeats, min_share):
    text = distinct(0xB000, before) + (distinct(0xC000, period) * length)[:length] + distinct(0xD000, after)
    expected = length >= max(MIN_LENGTH, period * min_repeats) and length / len(text) >= min_share
    assert bool(reason(text, min_repeats, min_share)) == expected


def counted(line, question="알려 줘"):
    answer = "\n".join(line.format(n=n, next=n + 1, product=7 * n, datum=n * n % 17) for n in range(1, 31))
    return finding(lambda rows: find_counted(rows, MIN_REPEATS, MIN_SHARE), question, answer)


@pytest.mark.parametrize(
    "line", ["{n}. " + SENTENCE, "{n}. 좋습니다.", "{n}단계: 물 200밀리리터를 더 붓고 {next}단계로 넘어갑니다."]
)
def test_a_loop_under_a_counter_is_caught(line):
    assert counted(line).endswith("under a counter")


@pytest.mark.parametrize(
    "line",
    [
        "7 x {n} = {product}",
        "칠에다가 {n}을 곱하여 얻는 값은 {product}입니다.",
        "{n}번 학생이 이번 시험에서 받은 점수는 {datum}점입니다.",
        "| {n} | 아직 입력된 내용이 하나도 없습니다 |",
        "{n}월: 없음",
        "{n}회차: 매월 25일에 100,000원을 자동이체로 납입합니다.",
        "{n}일차: 팔굽혀펴기 {next}개를 하고 스트레칭으로 마무리",
        "{n}주차: 교재의 {n}장을 읽고 연습 문제를 풉니다.",
        "Day {n}: do {next} push-ups and stretch.",
    ],
)
def test_tables_and_data_are_no_loops(line):
    assert counted(line) is None


def test_a_series_can_be_asked_for():
    assert counted("{n}. " + SENTENCE, "이 문장을 30번 써 줘") is None
    assert counted("{n}. " + SENTENCE, "1부터 30까지 번호를 붙여 줘") is None


@pytest.mark.parametrize("question", ["2~3일 여행 팁", "10~20만 원대 선물", "이 문장을 3번 써 줘"])
def test_another_range_asks_for_no_series(question):
    assert counted("{n}. " + SENTENCE, question).endswith("under a counter")


def test_findings_name_their_dialogues():
    assert find(turns(("가",), (SENTENCE * 9,), ("나",)), 8, 0.4)["dialogue"].to_list() == [1]
    assert find(turns(), 8, 0.4).is_empty() and find_counted(turns(), 8, 0.4).is_empty()
