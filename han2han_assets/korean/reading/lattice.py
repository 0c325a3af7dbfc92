"""The cheapest way to cut runs into pieces, for all runs at once."""

from collections.abc import Sequence

import numpy as np

from han2han_assets.korean.reading.dictionary import Costs
from han2han_assets.korean.reading.runs import Runs
from han2han_assets.korean.reading.script import Indices


def cheapest_cut(runs: Runs, lengths: Sequence[int], costs: Sequence[Costs]) -> dict[int, Indices]:
    """For each kind of piece that is chosen, where they start.

    Kind k has length `lengths[k]`, and one that starts at character i costs `costs[k][i]`. A piece that would leave its
    run is never chosen. Some kind of length 1 must be possible at each character. Ties go to the earlier kind.
    """
    sizes = np.array(lengths)
    ending_at = np.full((len(costs[0]), len(sizes)), np.inf, np.float32)
    for kind, (size, cost) in enumerate(zip(lengths, costs, strict=True)):
        ending_at[size - 1 :, kind] = cost[: 1 - size or None]
    order = (-runs.lengths).argsort(kind="stable")
    firsts, run_lengths = runs.firsts[order], runs.lengths[order]
    unfinished = (-run_lengths).searchsorted(np.arange(0, -run_lengths[0], -1))

    # For each run, the costs of the best paths that stop 0, 1, 2 ... characters before this one.
    recent = np.full((len(firsts), sizes.max()), np.inf, np.float32)
    recent[:, 0] = 0
    last_kind = np.zeros(len(ending_at), np.intp)  # of the best path that ends with each character
    rows, back = np.arange(len(firsts)), sizes - 1
    for offset, count in enumerate(unfinished.tolist()):
        here = firsts[:count] + offset
        options = ending_at.take(here, axis=0) + recent[:count].take(back, axis=1)
        last_kind[here] = best = options.argmin(axis=1)
        recent[:count, 1:] = recent[:count, :-1]
        recent[:count, 0] = options[rows[:count], best]

    chosen = np.full(len(ending_at), -1)
    ends = firsts + run_lengths
    while len(ends):
        kinds = last_kind[ends - 1]
        ends = ends - sizes[kinds]
        chosen[ends] = kinds
        more = ends > firsts
        ends, firsts = ends[more], firsts[more]
    return {kind: (chosen == kind).nonzero()[0] for kind in np.bincount(chosen + 1)[1:].nonzero()[0].tolist()}
