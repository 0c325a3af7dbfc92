"""Picks the sentences that teach the most Hanja words.

Pairs of neighbouring Hanja stand for words. A pair is worth the number of documents that have it, and less each time
that it has been picked. All arithmetic is in integers, so every machine picks alike.
"""

from collections.abc import Mapping

import numpy as np
import numpy.typing as npt
import polars as pl

from han2han_assets.text.shingles import code_points

Numbers = npt.NDArray[np.int64]

_BATCH_ROWS = 1 << 14
_SCALE = 1 << 20
_RETURN = 4  # each time that a pair is picked, its worth falls to one part in this many
_SLACK = 16  # a round takes the sentences within one part in this many of the best


def most_instructive(sentences: pl.DataFrame, quotas: Mapping[str, int], per_document: int | None) -> Numbers:
    """Return the places of the best sentences of each `corpus`, best first, given their `okhc_id` and `target`."""
    documents = sentences["okhc_id"].rank("dense").to_numpy()
    corpora = sentences["corpus"].replace_strict({name: index for index, name in enumerate(quotas)}).to_numpy()
    pairs, starts, worth = _pairs(sentences["target"], documents)
    room, document_room = np.array(list(quotas.values())), np.full(len(documents) + 1, per_document or len(documents))
    waiting, picked = np.ones(len(documents), bool), []
    while (waiting := waiting & (room[corpora] > 0) & (document_room[documents] > 0)).any():
        gains = np.diff(np.concatenate([[0], worth[pairs].cumsum()])[starts]) * waiting
        enough = (best := gains.max()) - best // _SLACK
        near = np.flatnonzero(waiting & (gains >= enough))
        for place in near[np.argsort(-gains[near], kind="stable")].tolist():
            own = pairs[starts[place] : starts[place + 1]]
            if room[corpora[place]] and document_room[documents[place]] and worth[own].sum() >= enough:
                worth[own] //= _RETURN
                room[corpora[place]] -= 1
                document_room[documents[place]] -= 1
                waiting[place] = False
                picked.append(place)
    return np.array(picked, np.int64)


def _pairs(targets: pl.Series, documents: npt.NDArray[np.integer]) -> tuple[Numbers, Numbers, Numbers]:
    """Return each sentence's distinct pairs end to end, where each sentence's start, and what each pair is worth."""
    starts = range(0, len(targets), _BATCH_ROWS)
    owners, codes = np.concatenate([_pairs_in(targets.slice(start, _BATCH_ROWS), start) for start in starts], axis=1)
    pairs = np.unique(codes).searchsorted(codes)
    in_documents = np.unique(pairs << 32 | documents[owners]) >> 32
    return pairs, owners.searchsorted(np.arange(len(targets) + 1)), np.bincount(in_documents) * _SCALE


def _pairs_in(targets: pl.Series, first: int) -> Numbers:
    """Return two rows: the number of a sentence, and one of its distinct pairs as a number."""
    codes = code_points(targets + "\n").astype(np.int64)
    is_hanja = (codes >= 0x3400) & (codes <= 0x9FFF) | (codes >= 0xF900) & (codes <= 0xFAFF) | (codes >= 0x20000)
    places = np.flatnonzero(is_hanja[:-1] & is_hanja[1:])
    owners = (targets.str.len_chars().to_numpy().astype(np.int64) + 1).cumsum().searchsorted(places, "right")
    found = np.unique(owners << 42 | codes[places] << 21 | codes[places + 1])
    return np.stack([first + (found >> 42), found & (1 << 42) - 1])
