"""The reward for GRPO. docs/training.md gives its formula, and what it pays for ways around the task."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from han2han_assets.errors import UserError
from han2han_assets.evaluation.alignment import align, lengths, targets
from han2han_assets.evaluation.directions import DIRECTIONS, last_turn
from han2han_assets.korean.reading import transcribe
from han2han_assets.korean.reading.dictionary import load
from han2han_assets.korean.reading.script import decode, encode, is_hangul

LIKENESS_SHARE = 0.1  # ranks the answers of a model that converts nothing yet
_MOST_ALIGNED = 3  # times the reference's length; the rest of an answer is only counted


def reward(completions: Sequence[Any], **columns: Any) -> list[float]:
    """Return a score from 0 to 1 for each completion, which is a text or a list of messages.

    It reads the columns `reference` and `prompts` (or `prompt`), which TRL passes on from `han2han prompts`.
    """
    if columns.get("reference") is None:
        raise UserError("reward needs the column `reference`, which `han2han prompts --format grpo` writes.")
    prompts = next((columns[name] for name in ("prompts", "prompt") if columns.get(name) is not None), None)
    prompts = [None] * len(completions) if prompts is None else prompts
    if not len(completions) == len(prompts) == len(columns["reference"]):
        raise UserError("reward needs one prompt and one reference for each completion.")
    references = [_plain(reference) for reference in columns["reference"]]
    inputs = list(map(_input_of, prompts, references))
    answers = [_plain(each if isinstance(each, str) else last_turn(each, "assistant") or "") for each in completions]
    heads = [answer[: _MOST_ALIGNED * len(wanted)] for answer, wanted in zip(answers, references, strict=True)]
    size, excess = np.maximum(lengths(references), 1), lengths(answers) - lengths(heads)

    due = list(map(targets, inputs, references))
    edits, insertions, hits = align(references, heads, due)
    new = [(Counter(head) - Counter(given)).total() for head, given in zip(heads, inputs, strict=True)]
    converted = _share(2 * hits, [mask.sum() for mask in due] + np.maximum(new, hits))

    staying = [is_hangul(encode(reference)) & ~mask for reference, mask in zip(references, due, strict=True)]
    kept = _share(align(references, heads, staying).hits, [mask.sum() for mask in staying])

    deletions = insertions + lengths(references) - lengths(heads)
    fit = np.maximum(1 - 2 * (insertions + deletions + excess) / size, 0)
    likeness = 1 - (edits + excess) / np.maximum(size, lengths(answers))
    return list(map(float, (1 - LIKENESS_SHARE) * converted * kept * fit + LIKENESS_SHARE * likeness))


def _share(part: Any, whole: Any) -> Any:
    """A share of nothing is all of it."""
    return np.where(whole, part / np.maximum(whole, 1), 1)


def _plain(text: str) -> str:
    """Without outer whitespace, and with each variant Hanja as its standard form."""
    return decode(load().fold(encode(unicodedata.normalize("NFC", text).strip())))


def _input_of(prompt: object, reference: str) -> str:
    """Return the sentence to convert. In a prompt that says more, it is the stretch most like the reference."""
    if (text := prompt if isinstance(prompt, str) else last_turn(prompt, "user")) is None:
        if (reading := transcribe(reference)) == reference:
            raise UserError("reward needs `prompts` to tell which syllables of a reading were Hanja.")
        return reading
    for way in DIRECTIONS.values():
        text = text.replace(way.system, "", 1)
    if len(text := _plain(text)) <= len(reference) or not reference:
        return text
    codes = encode(text)
    stretches = np.lib.stride_tricks.sliding_window_view(codes, len(reference))
    start = int((stretches == encode(reference)).sum(axis=1).argmax())
    return text[start : start + len(reference)]
