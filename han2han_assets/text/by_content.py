"""Keeps a costly function's answers by the content of its texts.

A check asks of the stored rows what a stage has just asked. It still reads every row, and works out any that differs.
"""

from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar

import polars as pl

from han2han_assets.once import once

Answer = TypeVar("Answer")

_MOST_ANSWERS = 1 << 19  # of one function; later ones are not kept


def by_content(function: Callable[..., Iterable[Answer]], texts: pl.Series, *settings: Hashable) -> list[Answer]:
    """Return `function(texts, *settings)`, whose answer for a text must depend on that text and the settings alone."""
    known = _answers(function, settings)
    digests = [high << 64 | low for high, low in zip(texts.hash(1).to_list(), texts.hash(2).to_list(), strict=True)]
    places = {digest: place for place, digest in enumerate(digests) if digest not in known}
    new = dict(zip(places, function(texts.gather(list(places.values())), *settings), strict=True)) if places else {}
    if len(known) < _MOST_ANSWERS:
        known.update(new)
    return [new[digest] if digest in new else known[digest] for digest in digests]


@once
def _answers(function: object, settings: object) -> dict[int, Any]:
    return {}
