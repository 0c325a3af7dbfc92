"""Lines an answer up with its reference, character by character."""

from collections.abc import Container
from typing import NamedTuple

import numpy as np


class Alignment(NamedTuple):
    edits: int  # substitutions, deletions and insertions
    insertions: int
    hits: int  # marked characters of the reference that face an equal one


def align(reference: str, answer: str, marked: Container[int] = ()) -> Alignment:
    """The alignment with the fewest edits; of those, the fewest insertions; of those, the most hits."""
    # One number holds edits, insertions and misses as its digits, so that its minimum ranks them in that order.
    base = len(reference) + len(answer) + 1
    edit = base * base
    codes = np.fromiter(map(ord, answer), np.int64, len(answer))
    inserted = np.arange(len(answer) + 1, dtype=np.int64) * (edit + base)
    costs, targets = inserted, 0
    for position, character in enumerate(reference):
        targets += (is_marked := position in marked)
        wrong = edit + is_marked
        row = costs + wrong
        row[1:] = np.minimum(row[1:], costs[:-1] + (codes != ord(character)) * wrong)
        costs = np.minimum.accumulate(row - inserted) + inserted
    edits, rest = divmod(int(costs[-1]), edit)
    insertions, misses = divmod(rest, base)
    return Alignment(edits, insertions, targets - misses)
