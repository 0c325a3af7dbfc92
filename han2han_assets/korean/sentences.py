"""The sentence rule."""

import polars as pl

from han2han_assets.korean.scripts import WHITESPACE

TERMINATORS = ".!?。！？…"


def split_sentences(text: pl.Expr, terminators: str = TERMINATORS) -> pl.Expr:
    """A sentence ends at a terminator followed by whitespace, or at a newline. Gives a list, trimmed, none empty."""
    ends = "|".join([*(f"{pl.escape_regex(mark)}[{WHITESPACE}]" for mark in terminators), "\n"])
    pieces = text.fill_null("").str.split(ends, inclusive=True, literal=False)
    return pieces.list.eval(pl.element().str.strip_chars(WHITESPACE)).list.filter(pl.element() != "")
