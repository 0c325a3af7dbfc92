import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from han2han_assets.datasets.keural.repetition import MIN_LENGTH, MIN_REPEATS, MIN_SHARE, degenerate
from han2han_assets.text.chat import MESSAGES

SENTENCE = "이 문제는 여러 관점에서 살펴볼 수 있습니다."


def reason(answer, min_repeats=MIN_REPEATS, min_share=MIN_SHARE):
    turns = [{"role": "user", "content": "알려 줘"}, {"role": "assistant", "content": answer}]
    return degenerate(pl.Series([turns], dtype=MESSAGES), min_repeats, min_share).item()


def distinct(first, count):
    return "".join(map(chr, range(first, first + count)))


LOOPS = {
    "huge": f"{SENTENCE} " * 3000,
    "lines": f"{SENTENCE}\n" * 8,
    "short": "감사합니다. " * 9,
    "unpunctuated": "그리고또" * 40,
    "cut off": "답은 다음과 같습니다. " + SENTENCE * 20 + SENTENCE[:9],
    "one word": "I think that " + "the " * 60,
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


def test_rows_keep_their_places():
    rows = [None, [], *([{"role": "user", "content": text}] for text in (None, SENTENCE * 9, ""))]
    messages = pl.Series(rows, dtype=MESSAGES)
    assert degenerate(messages, 8, 0.4).is_not_null().to_list() == [False, False, False, True, False]
    assert degenerate(messages.clear(), 8, 0.4).to_list() == []
