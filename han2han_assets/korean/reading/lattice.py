"""The cheapest way to cut runs into pieces, for all runs at once."""

from collections.abc import Sequence

import numpy as np

from han2han_assets.korean.reading.dictionary import Costs
from han2han_assets.korean.reading.runs import Runs
from han2han_assets.korean.reading.script import Indices


def cheapest_cut(runs: Runs, lengths: Sequence[int], costs: Sequence[Costs]) -> list[Indices]:
    """For each kind of piece, the starts of those chosen.

    Kind k has length `lengths[k]`, and one that starts at character i costs `costs[k][i]`. A piece that would leave its
    run is never chosen. Some kind of length 1 must be possible at each character. Ties go to the earlier kind.
    """
    sizes, table = np.array(lengths), np.stack(costs, axis=1)
    order = np.argsort(-runs.lengths, kind="stable")
    firsts, run_lengths = runs.firsts[order], runs.lengths[order]
    unfinished = np.searchsorted(-run_lengths, -np.arange(run_lengths[0]))

    # The best path that ends with each character: its cost and the kind of its last piece.
    total, last_kind = np.zeros(len(table), np.float32), np.zeros(len(table), np.intp)
    for offset, count in enumerate(unfinished):
        here, kinds = firsts[:count] + offset, np.flatnonzero(sizes <= offset + 1)
        starts = here[:, None] - (sizes[kinds] - 1)
        options = table[starts, kinds] + np.where(sizes[kinds] <= offset, total[starts - 1], 0)
        best = options.argmin(axis=1)
        total[here], last_kind[here] = options[np.arange(count), best], kinds[best]

    chosen = np.full(len(table), -1)
    ends = firsts + run_lengths
    while len(ends):
        kinds = last_kind[ends - 1]
        ends = ends - sizes[kinds]
        chosen[ends] = kinds
        ends, firsts = ends[ends > firsts], firsts[ends > firsts]
    return [np.flatnonzero(chosen == kind) for kind in range(len(sizes))]
