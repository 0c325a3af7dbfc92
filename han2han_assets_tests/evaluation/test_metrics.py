from functools import cache

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from han2han_assets.evaluation.alignment import align
from han2han_assets.evaluation.directions import TO_HANGUL, TO_HANJA
from han2han_assets.evaluation.estimates import differences, estimates
from han2han_assets.evaluation.metrics import OF_A_SENTENCE, score_answers
from han2han_assets.korean.reading import transcribe, transcribe_column

MIXED, HANGUL = "朝鮮의 新聞이다.", "조선의 신문이다."


def scored_rows(outputs, way=TO_HANJA, mixed=MIXED):
    forms = {"target": mixed, "transcription": transcribe(mixed)}
    prompt = {"direction": way.name, "input": forms[way.given], "reference": forms[way.wanted], "max_new_tokens": 26}
    rows = pl.DataFrame([prompt | {"output": output} for output in outputs])
    rows = rows.with_columns(terminated=pl.lit(None, pl.Boolean), okhc_id=pl.int_range(pl.len()))
    return score_answers(rows, transcribe_column, lambda texts: texts.str.len_chars())


def scored(output, way=TO_HANJA, mixed=MIXED):
    """The card's metrics that apply."""
    return [value for value in scored_rows([output], way, mixed).select(OF_A_SENTENCE[:5]).row(0) if value is not None]


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        (MIXED, [1, 1, 1, 1]),
        (f" {MIXED}\n", [1, 1, 1, 1]),
        (HANGUL, [1, 0, 1, 0]),
        ("朝鮮의 新門이다.", [1, 3 / 4, 1, 0]),
        ("그朝鮮의 新聞이다.", [1, 4 / 5, 9 / 10, 0]),
        ("朝鮮 新聞이다.", [1, 1, 8 / 9, 0]),
        ("朝調鮮線의 新信聞門이다.", [1, 4 / 8, 9 / 13, 0]),
        ("", [1, 0, 0, 0]),
        (MIXED + "." * 16, [1, 4 / 20, 9 / 25, 0]),
        (MIXED + "." * 17, [0, 4 / 21, 9 / 26, 0]),
    ],
)
def test_worked_examples(output, expected):
    assert scored(output) == pytest.approx(expected)


def test_the_other_direction():
    assert scored(HANGUL, TO_HANGUL) == [1, 1, 1, 1]
    assert scored(MIXED, TO_HANGUL) == [1, 0, 1, 0]
    assert scored("조선의 신간이다.", TO_HANGUL) == pytest.approx([1, 3 / 4, 8 / 9, 0])


def test_a_compatibility_ideograph_is_its_unified_form():
    assert scored("\u52de動의 날", mixed="\uf92f動의 날") == [1, 1, 1, 1]


def test_a_runaway_answer_is_counted_in_full():
    assert scored(MIXED + "聞" * 10**6) == pytest.approx([0, 4 / (4 + 10**6), 9 / (9 + 10**6), 0])


def test_nothing_to_convert_has_no_recall():
    assert scored_rows(["가"], mixed="가")["hanja_recall"].item() is None


@given(
    st.text("朝鮮李利이의조선 .", max_size=20).map(lambda text: f"新{text}."), st.sampled_from([TO_HANJA, TO_HANGUL])
)
def test_the_reference_scores_one_and_the_input_no_recall(mixed, way):
    forms = {"target": mixed, "transcription": transcribe(mixed)}
    assert scored(forms[way.wanted], way, mixed) == [1, 1, 1, 1]
    assert scored(forms[way.given], way, mixed)[1] == 0


@given(st.text("abc", max_size=7), st.text("abc", max_size=9), st.sets(st.integers(0, 6)))
def test_alignment_matches_its_definition(reference, answer, marked):
    @cache
    def best(i, j):
        steps = []
        if i < len(reference):
            steps.append(((1, 0, 0), best(i + 1, j)))
        if j < len(answer):
            steps.append(((1, 1, 0), best(i, j + 1)))
        if i < len(reference) and j < len(answer):
            equal = reference[i] == answer[j]
            steps.append(((not equal, 0, -(equal and i in marked)), best(i + 1, j + 1)))
        return min((tuple(map(sum, zip(*step, strict=True))) for step in steps), default=(0, 0, 0))

    marks = [np.isin(np.arange(len(reference)), list(marked)), np.ones(9, bool)]
    edits, insertions, hits = (each[0] for each in align([reference, "a" * 9], [answer, "b" * 12], marks))
    assert (edits, insertions, -hits) == best(0, 0)


@pytest.mark.parametrize(
    ("output", "precision", "f1"),
    [
        (MIXED, 1, 1),
        ("朝鮮의 신문이다.", 1, 2 / 3),
        ("朝鮮義 新聞以多.", 4 / 7, 8 / 11),
        (HANGUL, 0, 0),
        ("朝鮮新聞", 4 / 9, 8 / 13),
    ],
)
def test_converting_more_costs_precision(output, precision, f1):
    found = estimates(scored_rows([output]))
    assert (found["hanja_precision"].value, found["hanja_f1"].value) == pytest.approx((precision, f1))
    assert found["hanja_f1"].interval is None


def test_intervals_follow_documents_and_differences_are_paired():
    apart = scored_rows([MIXED] * 200 + [HANGUL] * 200)
    low, high = estimates(apart)["exact"].interval
    assert (low, high) == pytest.approx((0.451, 0.549), abs=0.006)  # 0.5 ± 1.96 * sqrt(0.25 / 400)
    together = apart.with_columns(okhc_id=pl.col("okhc_id") // 25)
    assert estimates(together)["exact"].interval == (0.25, 0.75)  # the binomial quantiles of 16 documents
    assert differences(together, together)["exact"] == (0, (0, 0))
