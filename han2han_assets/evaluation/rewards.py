"""The reward for GRPO. docs/training.md gives its formula, and what it pays for ways around the task."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from han2han_assets.errors import UserError
from han2han_assets.evaluation.alignment import Counts, align, lengths, targets
from han2han_assets.evaluation.directions import last_turn
from han2han_assets.korean.reading import transcribe
from han2han_assets.korean.reading.script import Mask, encode, is_hangul
from han2han_assets.korean.reading.variants import standard_forms

LIKENESS_SHARE = 0.1  # ranks the answers of a model that converts nothing yet
_MOST_ALIGNED = 3  # times the reference's length; the rest of an answer is only counted


def reward(completions: Sequence[Any], **columns: Any) -> list[float | None]:
    """Return a score from 0 to 1 for each completion, which is a text or a list of messages.

    It reads the columns `reference` and `prompts` (or `prompt`), which TRL passes on from `han2han prompts`. A row
    without a reference is of another task, and gets None.
    """
    if (references := columns.get("reference")) is None:
        raise UserError("reward needs the column `reference`, which `han2han prompts --format grpo` writes.")
    prompts = next((columns[name] for name in ("prompts", "prompt") if columns.get(name) is not None), None)
    prompts = [None] * len(completions) if prompts is None else prompts
    if not len(completions) == len(prompts) == len(references):
        raise UserError("reward needs one prompt and one reference for each completion.")
    ours = [place for place, reference in enumerate(references) if reference]
    wanted = [_plain(references[place]) for place in ours]
    inputs = _inputs([_text(prompts[place], "user") for place in ours], wanted)
    found = _rewards(inputs, wanted, [_text(completions[place], "assistant") or "" for place in ours])
    return list(map(dict(zip(ours, found, strict=True)).get, range(len(completions))))


def _rewards(inputs: list[str], references: list[str], answers: list[str]) -> list[float]:
    heads = [answer[: _MOST_ALIGNED * len(wanted)] for answer, wanted in zip(answers, references, strict=True)]
    size, excess = np.maximum(lengths(references), 1), lengths(answers) - lengths(heads)

    due = list(map(targets, inputs, references))
    hangul = [is_hangul(encode(reference)) & ~mask for reference, mask in zip(references, due, strict=True)]
    signs = [~(one | other) for one, other in zip(due, hangul, strict=True)]
    edits, insertions, hits = align(references, heads, due)
    new = [(Counter(head) - Counter(given)).total() for head, given in zip(heads, inputs, strict=True)]
    damaged = _counts(signs) - align(references, heads, signs).hits
    converted = _share(2 * hits, _counts(due) + np.maximum(new, hits) + 2 * damaged)
    kept = _share(align(references, heads, hangul).hits, _counts(hangul))

    deletions = insertions + lengths(references) - lengths(heads)
    fit = np.maximum(1 - 2 * (insertions + deletions + excess) / size, 0)
    likeness = 1 - (edits + excess) / np.maximum(size, lengths(answers))
    return list(map(float, (1 - LIKENESS_SHARE) * converted * kept * fit + LIKENESS_SHARE * likeness))


def _share(part: Any, whole: Any) -> Any:
    """A share of nothing is all of it."""
    return np.where(whole, part / np.maximum(whole, 1), 1)


def _counts(masks: list[Mask]) -> Counts:
    return np.array([mask.sum() for mask in masks], np.int64)


def _plain(text: str) -> str:
    return standard_forms(unicodedata.normalize("NFC", text).strip())


def _text(value: object, role: str) -> str | None:
    text = value if isinstance(value, str) else last_turn(value, role)
    return text and _plain(text)


def _inputs(prompts: list[str | None], references: list[str]) -> list[str]:
    """Return the sentences to convert. In a prompt that says more, it is the last stretch that sounds most alike."""
    inputs = [prompt or "" for prompt in prompts]
    unclear = [place for place, text in enumerate(inputs) if len(text) != len(references[place])]
    texts = [text.replace("\0", " ") for place in unclear for text in (inputs[place], references[place])]
    sounds = transcribe("\n\0\n".join(texts)).split("\n\0\n") if unclear else []
    for place, heard, wanted in zip(unclear, sounds[::2], sounds[1::2], strict=True):
        if len(heard) > len(wanted) > 0:
            stretches = np.lib.stride_tricks.sliding_window_view(encode(heard), len(wanted))
            start = len(stretches) - 1 - int((stretches == encode(wanted)).sum(axis=1)[::-1].argmax())
            inputs[place] = inputs[place][start : start + len(wanted)]
        elif wanted != references[place]:
            inputs[place] = wanted
        else:
            raise UserError("reward needs `prompts` with each sentence, to tell which of its syllables were Hanja.")
    return inputs
