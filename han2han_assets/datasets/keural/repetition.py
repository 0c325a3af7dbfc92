"""Generation loops: one passage repeated verbatim, back to back, over much of a turn.

Probes are spaced so that any such loop holds a whole one, and its recurrence a passage later. Polars finds the probes
that recur, which few do, and only around those is a loop measured.
"""

import numpy as np
import polars as pl
import regex

from han2han_assets.text.chat import content

MIN_REPEATS = 8
MIN_SHARE = 0.4

MIN_LENGTH = 50  # characters of a loop
MIN_PATTERN_LENGTH = 1000  # the same for what people do repeat: laughter, rules, labels, table rows and code

_VOCABLES = regex.compile(r"(?i).?(?:[ㄱ-ㅣ하호히흐후헤크라랄나]|[hln]a|h[eo])+.?")  # entered at any letter
_LABELS = regex.compile(r"""(?:\s*+(?:[\w.-]++|'[^']*+'|"[^"]*+"),)+""")  # odd, even, 'not sure',


def _recurring_probes(turns: pl.LazyFrame, min_repeats: int, min_share: float) -> pl.DataFrame:
    """One row for each probe that occurs again later in its turn."""
    text, length, start, width = pl.col("text"), pl.col("length"), pl.col("start"), pl.col("width")
    shortest_loop = pl.max_horizontal(length * min_share, MIN_LENGTH)
    return (
        turns.with_columns(length=text.str.len_chars().cast(pl.Int64))
        .filter(length >= MIN_LENGTH)
        .with_columns(width=(shortest_loop * (1 - 1 / min_repeats) / 2).cast(pl.Int64))
        .with_columns(start=pl.int_ranges(width - 1, length - width, width))
        .explode("start")
        .filter(text.str.slice(start + 1).str.contains(text.str.slice(start, width), literal=True))
        .sort("dialogue", "turn", "start")
        .collect()
    )


def _loop_around(text: str, start: int, period: int) -> range:
    """The longest stretch through `start` that repeats with this period."""
    codes = np.frombuffer(text.encode("utf-32-le"), np.uint32)
    breaks = np.flatnonzero(np.r_[True, codes[:-period] != codes[period:], True]) - 1
    after = np.searchsorted(breaks, start)
    return range(breaks[after - 1] + 1, breaks[after] + period)


def _is_pattern(text: str, loop: range, period: int) -> bool:
    """Laughter, a rule, figures, a list of labels, table rows or fenced code, rather than words."""
    passage = text[loop.start : loop.start + period]
    letters = "".join(filter(str.isalpha, passage))
    is_wordless = len(set(letters)) < 2 or _VOCABLES.fullmatch(letters * 2)
    head, comma, tail = passage.partition(",")
    in_code = text.count("```", 0, loop.start + period) % 2 == 1
    return bool(is_wordless or "|" in passage or in_code or _LABELS.fullmatch(tail + head + comma))


def _reason(text: str, start: int, width: int, min_repeats: int, min_share: float) -> str | None:
    period = text.index(text[start : start + width], start + 1) - start
    loop = _loop_around(text, start, period)
    repeats, share = len(loop) // period, len(loop) / len(text)
    if repeats < min_repeats or share < min_share:
        return None
    if len(loop) < (MIN_PATTERN_LENGTH if _is_pattern(text, loop, period) else MIN_LENGTH):
        return None
    return f"a {period}-character passage {repeats} times, {share:.0%} of a turn"


def degenerate(messages: pl.Series, min_repeats: int, min_share: float) -> pl.Series:
    """For each dialogue, a description of its first loop that quotes none of it; otherwise null."""
    turns = pl.LazyFrame({"text": messages.list.eval(content)}).with_row_index("dialogue").explode("text")
    probes = _recurring_probes(turns.with_row_index("turn"), min_repeats, min_share)
    reasons: list[str | None] = [None] * len(messages)
    for dialogue, text, start, width in probes.select("dialogue", "text", "start", "width").iter_rows():
        reasons[dialogue] = reasons[dialogue] or _reason(text, start, width, min_repeats, min_share)
    return pl.Series(messages.name, reasons, pl.String)
