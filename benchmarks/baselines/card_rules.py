"""The card's filters in plain Python, for both baselines. A `fault` is the reason to drop, or None.

The baselines read well-formed input and know only the card's archive marks, so they do less than the pool does.
"""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any

from hanja.impl import translate
from tokenizers import Tokenizer

BATCH = 4096

_BREAK = re.compile(r"([.!?。！？…])\s")
_HANGUL = re.compile("[가-힣]")
_HANJA_RUN = re.compile("[\u4e00-\u9fff]+")
_MARK = re.compile("[□■▣〓\ufffd\u1100-\u11ff\u3164-\u318e\ue000-\uf8ff\u3041-\u30ff\0-\x1f\x7f-\x9f]")
_PAGE_MARK = re.compile("<[0-9]+>")


def document_fault(row: Mapping[str, Any]) -> str | None:
    if row["copyright"] != "Public Domain":
        return "not_public_domain"
    if row["year"] is None:
        return "no_year"
    return "year_too_early" if row["year"] < 1890 else None


def split(text: str) -> list[str]:
    lines = _BREAK.sub(lambda end: end[1] + "\n", text).split("\n")
    return list(filter(None, map(str.strip, lines)))


def sentence_fault(text: str) -> str | None:
    if not 10 <= len(text) <= 120:
        return "length"
    if not _HANGUL.search(text) or len("".join(_HANJA_RUN.findall(text))) / len(text) < 0.15:
        return "script"
    return "archive_marks" if _MARK.search(text) or _PAGE_MARK.search(text) else None


def dedup_key(text: str) -> str:
    return "".join(text.split())


def transcribe(text: str) -> str:
    return str(translate(text, "substitution"))


def pair_faults(tokenizer: str, targets: list[str], readings: list[str]) -> list[str | None]:
    """Each check sees, as one batch, only the pairs that passed the one before."""
    faults = [None if len(a) == len(b) else "transcription_length" for a, b in zip(targets, readings, strict=True)]
    compiled = _load(tokenizer)
    for fault, texts in (("target_round_trip", targets), ("transcription_round_trip", readings)):
        rows = [row for row, found in enumerate(faults) if not found]
        encoded = compiled.encode_batch([texts[row] for row in rows], add_special_tokens=False)
        for row, tokens in zip(rows, encoded, strict=True):
            if compiled.decode(tokens) != texts[row]:
                faults[row] = fault
    return faults


@cache
def _load(tokenizer: str) -> Any:
    return Tokenizer.from_file(tokenizer).compile()
