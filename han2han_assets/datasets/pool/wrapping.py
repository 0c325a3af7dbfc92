"""Hard-wrapped text, whose line breaks end no sentence."""

from typing import Literal

import polars as pl

from han2han_assets.korean.sentences import CLOSERS, TERMINATORS

_FULL = 0.7  # of a document's longest line; spaces and Latin letters are narrow, so full lines differ
_NARROWEST = 15
_FEWEST = 3
_ENDED = rf"[{TERMINATORS}][{CLOSERS}\"']*\s*$"

_line = pl.element()
_size = _line.str.len_chars()
_RUNS_ON = (
    (_size >= _FULL * _size.max())
    & (_size >= _NARROWEST)
    & ~_line.str.contains(_ENDED)
    & _line.shift(-1).str.contains(r"\S").fill_null(False)
)


def looks_wrapped(text: pl.Expr) -> pl.Expr:
    """Return whether half of a text's lines are full and stop in the middle of a sentence."""
    cuts = _lines(text).list.eval(_RUNS_ON & ~_line.str.contains(r"다\s*$")).list.sum()
    return (cuts >= _FEWEST) & (2 * cuts >= text.str.count_matches(r"(?m)^.*\S"))


def unwrapped(text: pl.Expr, wrapped: Literal["words", "letters"]) -> pl.Expr:
    """Return the text with each full line joined to the next. A short one, such as a heading, keeps its break."""
    joined = _line.str.strip_chars_end() + " " if wrapped == "words" else _line
    lines = _lines(text).list.eval(pl.when(_RUNS_ON).then(joined).otherwise(_line + "\n"))
    return lines.list.join("").str.strip_suffix("\n")


def _lines(text: pl.Expr) -> pl.Expr:
    return text.str.split("\r?\n", literal=False)
