"""Lines answers up with their references, character by character."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from han2han_assets.korean.reading.script import Codes, Mask, encode

Counts = npt.NDArray[np.int64]

_AT_ONCE = 64


class Alignments(NamedTuple):
    edits: Counts  # substitutions, deletions and insertions
    insertions: Counts
    hits: Counts  # marked characters of the reference that face an equal one


def align(references: Sequence[str], answers: Sequence[str], marks: Sequence[Mask] = ()) -> Alignments:
    """For each pair, the alignment with the fewest edits; of those, the fewest insertions; of those, the most hits."""
    marks = marks or [np.zeros(len(reference), bool) for reference in references]
    found, order = np.zeros((3, len(answers)), np.int64), np.argsort(lengths(references) + lengths(answers))
    for start in range(0, len(order), _AT_ONCE):
        some = order[start : start + _AT_ONCE]
        pairs = ([encode(texts[place]) for place in some] for texts in (references, answers))
        found[:, some] = _align(*pairs, marks=[marks[place] for place in some])
    return Alignments(*found)


def targets(given: str, reference: str) -> Mask:
    """Mark the characters to convert: those of the reference that differ from the input's."""
    return np.asarray(encode(reference) != encode((given + reference[len(given) :])[: len(reference)]), bool)


def lengths(items: Sequence[str] | Sequence[Codes]) -> Counts:
    return np.fromiter(map(len, items), np.int64, len(items))


def _align(references: list[Codes], answers: list[Codes], *, marks: list[Mask]) -> tuple[Counts, Counts, Counts]:
    wanted, written, marked, sizes = _padded(references), _padded(answers), _padded(marks), lengths(references)
    # One number holds edits, insertions and misses as its digits, so that its minimum ranks them in that order.
    base = wanted.shape[1] + written.shape[1] + 1
    edit = base * base
    inserted = np.arange(written.shape[1] + 1) * (edit + base)
    costs = np.tile(inserted, (len(answers), 1))
    for position in range(wanted.shape[1]):
        wrong = edit + marked[:, position, None]
        row = costs + wrong
        np.minimum(row[:, 1:], costs[:, :-1] + (written != wanted[:, position, None]) * wrong, out=row[:, 1:])
        np.copyto(costs, np.minimum.accumulate(row - inserted, axis=1) + inserted, where=(position < sizes)[:, None])
    edits, rest = np.divmod(costs[np.arange(len(answers)), lengths(answers)], edit)
    insertions, misses = np.divmod(rest, base)
    return edits, insertions, marked.sum(axis=1) - misses


def _padded(rows: Sequence[Codes] | Sequence[Mask]) -> Counts:
    table = np.zeros((len(rows), max(map(len, rows))), np.int64)
    for place, row in enumerate(rows):
        table[place, : len(row)] = row
    return table
