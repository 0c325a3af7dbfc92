"""The card's metrics, as docs/evaluation.md defines them."""

import unicodedata
from collections.abc import Callable, Sequence
from statistics import fmean

import polars as pl

from han2han_assets.evaluation.alignment import align
from han2han_assets.evaluation.answers import Answer
from han2han_assets.evaluation.prompts import DIRECTIONS, Prompt

METRICS = ("terminates", "hanja_recall", "reading_recall", "round_trip", "exact")
MAX_LENGTH_RATIO = 8  # past this many times its reference's length, an answer is only counted

Scores = dict[str, float | None]  # None where a metric does not apply
ColumnFunction = Callable[[pl.Series], pl.Series]


def score_answers(
    prompts: Sequence[Prompt], answers: Sequence[Answer], read: ColumnFunction, count_tokens: ColumnFunction
) -> dict[str, Scores]:
    """For each direction, each metric's mean over the sentences."""
    outputs = [answer.output.strip() for answer in answers]
    heads = [
        output[: MAX_LENGTH_RATIO * len(prompt.reference)] for prompt, output in zip(prompts, outputs, strict=True)
    ]
    readings = _apply(read, heads)
    wanted_readings = _apply(read, [prompt.reference for prompt in prompts])
    tokens = _apply(count_tokens, [answer.output if answer.terminated is None else "" for answer in answers])

    def of(index: int) -> Scores:
        prompt, terminated, head = prompts[index], answers[index].terminated, _nfc(heads[index])
        reference, excess = _nfc(prompt.reference), len(outputs[index]) - len(heads[index])
        return {
            "terminates": tokens[index] < prompt.max_new_tokens if terminated is None else terminated,
            prompt.direction.recall: recall(_nfc(prompt.input), reference, head, excess),
            "round_trip": similarity(_nfc(wanted_readings[index]), _nfc(readings[index]), excess),
            "exact": head == reference and not excess,
        }

    return {
        way.name: _means([of(index) for index, prompt in enumerate(prompts) if prompt.direction == way])
        for way in DIRECTIONS
    }


def recall(given: str, reference: str, answer: str, excess: int = 0) -> float | None:
    """The share of the characters to convert that were converted rightly. Each inserted one counts as a miss."""
    targets = {position for position, (old, new) in enumerate(zip(given, reference, strict=False)) if old != new}
    if not targets:
        return None
    aligned = align(reference, answer, targets)
    return aligned.hits / (len(targets) + aligned.insertions + excess)


def similarity(reference: str, answer: str, excess: int = 0) -> float:
    """One less the edit distance as a share of the longer text."""
    return 1 - (align(reference, answer).edits + excess) / (max(len(reference), len(answer), 1) + excess)


def _means(sentences: Sequence[Scores]) -> Scores:
    values = {name: [value for each in sentences if (value := each.get(name)) is not None] for name in METRICS}
    return {name: fmean(found) if found else None for name, found in values.items()}


def _apply(function: ColumnFunction, texts: Sequence[str]) -> pl.Series:
    return function(pl.Series(texts, dtype=pl.String))


def _nfc(text: str) -> str:
    return unicodedata.normalize("NFC", text)
