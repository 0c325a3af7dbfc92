import re
from collections import Counter
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from han2han_assets.text import pii

LABEL = re.compile(r"⟦(\w+) (.*?)⟧")
BATCHES = {
    name: [line for line in lines if line]
    for batch in Path(__file__).with_name("pii_cases.txt").read_text("utf-8").split("\n## ")[1:]
    for name, *lines in [batch.split("\n")]
}
CASES = [case for batch in BATCHES.values() for case in batch]


def mask(*turns, kinds=pii.KINDS):
    return pii.mask(pl.Series(turns, dtype=pl.String), kinds).to_list()


def score(cases):
    """Masks that are right, wrong and missing. A turn's masks are right only if its whole text is as labelled."""
    counts, mistakes = Counter(), []
    for case, got in zip(cases, mask(*(LABEL.sub(r"\2", case) for case in cases)), strict=True):
        labelled = len(LABEL.findall(case))
        if got == LABEL.sub(lambda label: pii.MASKS[label[1]], case):
            counts["right"] += labelled
        else:
            counts.update(missing=labelled, wrong=sum(map(got.count, pii.MASKS.values())))
            mistakes.append((case, got))
    return counts, mistakes


def test_recall_and_precision_are_at_least_98_percent():
    look_alikes = sum(not LABEL.search(case) for case in CASES)
    assert len(CASES) >= 200 and 0.45 <= look_alikes / len(CASES) <= 0.55
    counts, mistakes = score(CASES)
    assert counts["right"] / (counts["right"] + counts["missing"]) >= 0.98, mistakes
    assert counts["right"] / (counts["right"] + counts["wrong"]) >= 0.98, mistakes


@pytest.mark.parametrize("kind", pii.KINDS)
def test_each_kind_is_a_switch(kind):
    values = ["a@example.com", "010-2345-6789", "4111-1111-1111-1111", "900101-1234567", "203.0.113.7"]
    turn = "카드, " + ", ".join(values)
    assert mask(turn, kinds=[kind]) == [turn.replace(values[pii.KINDS.index(kind)], pii.MASKS[kind])]
    assert mask(turn, kinds=[]) == [turn]


def test_an_unknown_kind_is_an_error():
    with pytest.raises(ValueError, match="passport"):
        mask("", kinds=["passport"])


def test_nulls_empty_input_and_the_argument_are_left_alone():
    turns = pl.Series("content", [None, "", "（a@example.com）"])
    assert pii.mask(turns, pii.KINDS).to_list() == [None, "", "（[EMAIL]）"]
    assert turns[2] == "（a@example.com）"
    assert mask() == []


PIECES = "010-2345-6789 +82 (02) 0234567890 4111111111111111 900101-1234567 203.0.113.7 a@example.com 555-0132 1 2345"
WORDS = "카드 전화 법인번호 주민 주문번호 call card@example.com [PHONE] [CARD] - . + @ ( ) x ０ －"
turns = st.lists(st.sampled_from([*PIECES.split(), *WORDS.split(), " ", " ", "\n"]), max_size=14).map("".join)


@settings(max_examples=60)
@given(st.lists(turns, min_size=5, max_size=10), st.sets(st.sampled_from(pii.KINDS)))
def test_masking_is_idempotent_and_the_screen_hides_nothing(texts, kinds):
    once = mask(*texts, kinds=kinds)
    assert mask(*once, kinds=kinds) == once
    assert once == [pii._mask_turn(text, kinds) for text in texts]


@pytest.mark.parametrize("unit", ["1", "1 ", "1.", "@", "a@", "a@b.co_", "+821023456789", "0234567890 전화 "])
def test_long_runs_settle_in_one_pass(unit):
    once = pii._mask_once("card " + unit * 2000, pii.KINDS)
    assert pii._mask_once(once, pii.KINDS) == once


def test_real_dialogues_lose_their_addresses_and_numbers(real_data):
    lines = (real_data / "chat/ko_functionchat.jsonl").read_text("utf-8").splitlines()
    personal = re.compile(r"\w@\w|010-\d{4}")
    assert any(map(personal.search, lines))
    assert not any(map(personal.search, mask(*lines)))
