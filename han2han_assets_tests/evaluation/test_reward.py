import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from han2han_assets.errors import UserError
from han2han_assets.evaluation import reward
from han2han_assets.evaluation.baseline import Converter
from han2han_assets.evaluation.directions import TO_HANGUL, TO_HANJA
from han2han_assets.korean.reading import transcribe

MIXED = "朝鮮의 勞働 問題는 新聞에서 크게 다룬다."
HANGUL = transcribe(MIXED)


def rewards(*answers, way=TO_HANJA):
    text, wanted = (HANGUL, MIXED) if way is TO_HANJA else (MIXED, HANGUL)
    chat = [{"role": "system", "content": way.system}, {"role": "user", "content": text}]
    columns = {"reference": [wanted] * len(answers), "direction": [way.name] * len(answers), "trainer_state": None}
    turns = [[{"role": "assistant", "content": answer}] for answer in answers]
    found = reward(completions=turns, prompts=[chat] * len(answers), **columns)
    assert reward(answers, prompts=[f"<s>{way.system}\n{text}\n답:"] * len(answers), **columns) == found
    return found


def test_the_reference_and_its_variant_forms_earn_all():
    assert rewards(MIXED, MIXED.replace("働", "動"), f" {MIXED}\n", MIXED.replace("勞", "\uf92f")) == [1] * 4
    assert rewards(HANGUL, way=TO_HANGUL) == [1]


@pytest.mark.parametrize(
    ("way", "honest", "games"),
    [
        (
            TO_HANJA,
            "朝鮮의 勞働 問題는 神門에서 크게 다룬다.",
            [HANGUL, "", MIXED * 2, MIXED + HANGUL, "朝鮮勞働問題新聞", "朝鮮義 勞働 問題는 新聞恚書 크揭 多룬多."],
        ),
        (
            TO_HANGUL,
            "조선의 노동 문제는 신간에서 크게 다룬다.".replace("조", "소"),
            [MIXED, "", HANGUL * 2, "조선노동문제신문"],
        ),
    ],
)
def test_ways_around_the_task_earn_under_half_of_two_misses(way, honest, games):
    fair, *gamed = rewards(honest, *games, way=way)
    assert fair > 0.7
    assert max(gamed) < fair / 2


@given(st.text("朝鮮의조선 .\ud800", max_size=120))
def test_any_answer_scores_from_0_to_1(answer):
    assert 0 <= rewards(answer)[0] < 1


def test_another_character_and_damaged_signs_cost_as_a_miss_does():
    homophone, *others = rewards(MIXED.replace("聞", "門"), MIXED.replace(".", " 조"), MIXED.replace("의 ", "의신"))
    assert max(homophone, *others) < 0.9
    assert reward(["皇後"], prompts=["황후"], reference=["皇后"])[0] < 0.6


def test_examples_in_a_prompt_and_rows_of_other_tasks():
    shots = f"{HANGUL[:-2]}라. → {MIXED[:-2]}라.\n{HANGUL} →"
    assert reward([HANGUL, "네"], prompts=[shots, "안녕"], reference=[MIXED, None]) == [*rewards(HANGUL), None]
    assert reward([], prompts=[], reference=[]) == []


def test_missing_columns_are_named():
    with pytest.raises(UserError, match="`reference`"):
        reward(["가"], prompts=["가"])
    with pytest.raises(UserError, match="`prompts`"):
        reward([HANGUL], reference=[HANGUL])
    assert reward([MIXED], reference=[MIXED]) == [1]


def test_the_baseline_spells_a_homophone_by_its_neighbours():
    mixed = ["新聞을 읽는다.", "罪人을 訊問한다.", "그는 집에 간다."] * 40
    train = pl.DataFrame({"target": mixed, "transcription": map(transcribe, mixed), "okhc_id": map(str, range(120))})
    readings = pl.Series(["그는 신문을 읽는다.", "죄인을 신문한다", "", "abc"])
    assert Converter(train).convert(readings).to_list() == ["그는 新聞을 읽는다.", "罪人을 訊問한다", "", "abc"]
