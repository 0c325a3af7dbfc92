"""Generation loops: one passage repeated back to back over much of a turn, verbatim or under a counter.

Probes are spaced so that any such loop holds a whole one, and its recurrence a passage later. Polars finds the turns
in which a probe recurs, which few do, and only there is a loop measured.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl
import regex

from han2han_assets.datasets.keural.suspects import Dialogue, asked, findings
from han2han_assets.text.chat import ASSISTANT

MIN_REPEATS = 8
MIN_SHARE = 0.4

MIN_LENGTH = 50  # characters of a loop
MIN_PATTERN_LENGTH = 1000  # the same for what people do repeat: laughter, rules, labels, table rows and code

_VOCABLES = regex.compile(r"(?i).?(?:[ㄱ-ㅣ하호히흐후헤크라랄나]|[hln]a|h[eo])+.?")  # entered at any letter
_LABELS = regex.compile(  # two or more labels in turn, or one that is a literal in code
    r"""(?:\s*+(?:[\w.-]++|'[^']*+'|"[^"]*+"),){2,}|\s*+(?:'[^']*+'|"[^"]*+"|(?i:true|false|null|none|nan)),"""
)

_PROBE = 40  # characters
_NUMBER = regex.compile("[0-9]{1,9}")
_LIST_ITEM = regex.compile(r"(?:^|\s)\W{0,3}0[.)] ")
_SCHEDULE = regex.compile(r"0 ?(?:(?:회|일|주|개월|년) ?[차째]|교시)|(?i:\b(?:day|week|month|instal+ment) 0)")
_ASKS_TO_COUNT = regex.compile(r"(?i)구구단|카운트|\bcount(?:down| )")
_SERIES_END = regex.compile(
    r"(?i)[0-9]\w{0,2} ?(?:부터|에서|~|to|through) ?([0-9]+)|([0-9]+) ?(?:[번회] ?(?:반복|써|적어|출력)|times)"
)


def _may_loop(texts: pl.Series, min_repeats: int, min_share: float) -> pl.Series:
    """The places of the texts in which a short probe recurs within the longest possible passage."""
    text, length, start, width, room = map(pl.col, ("text", "length", "start", "width", "room"))
    step = room - width
    window = text.str.slice(start, width + length // min_repeats)
    return (
        pl.LazyFrame({"text": texts})
        .with_row_index()
        .with_columns(length=text.str.len_chars().cast(pl.Int64))
        .filter(length >= MIN_LENGTH)
        .with_columns(room=(pl.max_horizontal(length * min_share, MIN_LENGTH) * (1 - 1 / min_repeats)).cast(pl.Int64))
        .with_columns(width=pl.min_horizontal(room // 2, _PROBE))
        .with_columns(start=pl.int_ranges(step - 1, length - width, step))
        .explode("start")
        .with_columns(text=window)
        .filter(text.str.slice(1).str.contains(text.str.head(width), literal=True))
        .select("index")
        .collect()
        .to_series()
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


def _loops(text: str, min_repeats: int, min_share: float) -> Iterator[tuple[range, int]]:
    """Each loop that meets the limits, with its period. These probes are too wide to recur within a passage."""
    shortest = max(len(text) * min_share, MIN_LENGTH)
    width = int(shortest * (1 - 1 / min_repeats) / 2)
    for start in range(width - 1, len(text) - width, width):
        if (period := text.find(text[start : start + width], start + 1) - start) > 0:
            loop = _loop_around(text, start, period)
            if len(loop) >= max(MIN_LENGTH, period * min_repeats) and len(loop) / len(text) >= min_share:
                yield loop, period


def _described(text: str, loop: range, period: int) -> str:
    return f"a {period}-character passage {len(loop) // period} times, {len(loop) / len(text):.0%} of a turn"


def _first_verbatim(dialogue: Dialogue, min_repeats: int, min_share: float) -> str | None:
    for _, text in dialogue:
        for loop, period in _loops(text, min_repeats, min_share):
            if len(loop) >= MIN_PATTERN_LENGTH or not _is_pattern(text, loop, period):
                return _described(text, loop, period)
    return None


def find(turns: pl.DataFrame, min_repeats: int, min_share: float) -> pl.DataFrame:
    """A description of the first verbatim loop that quotes none of it."""
    suspect = pl.int_range(pl.len(), dtype=pl.UInt32).is_in(
        _may_loop(turns["content"], min_repeats, min_share).implode()
    )
    return findings(turns, suspect, partial(_first_verbatim, min_repeats=min_repeats, min_share=min_share))


def _only_counts(numbers: list[str], per_passage: int) -> bool:
    """Whether all that varies is one counter: it rises by one a passage, or by one each time that it is written."""
    passages = np.array(numbers[: len(numbers) // per_passage * per_passage], np.int64).reshape(-1, per_passage)
    steps = np.diff(passages, axis=0)
    steps = steps[:, steps.any(axis=0)]
    return bool(steps.size) and any((steps == step).mean() >= 0.8 for step in (1, steps.shape[1]))


def _is_asked_for(question: str, last_numbers: list[str]) -> bool:
    """Whether the user asks to count, or for a series that ends where this one does."""
    ends = (end or times for end, times in _SERIES_END.findall(question))
    return bool(_ASKS_TO_COUNT.search(question)) or any(end in last_numbers for end in ends)


def _first_counted(dialogue: Dialogue, min_repeats: int, min_share: float) -> str | None:
    for text in (text for role, text in dialogue if role == ASSISTANT):
        blanked = _NUMBER.sub("0", text)
        for loop, period in _loops(blanked, min_repeats, min_share):
            passage = blanked[loop.start : loop.start + period]
            has_words = sum(map(str.isalpha, passage)) >= (4 if _LIST_ITEM.search(passage * 2) else 12)
            if "0" not in passage or not has_words or _is_pattern(blanked, loop, period):
                continue
            numbers, each = _NUMBER.findall(text), passage.count("0")
            first, last = blanked.count("0", 0, loop.start), blanked.count("0", 0, loop.stop)
            is_wanted = _SCHEDULE.search(passage * 2) or _is_asked_for(asked(dialogue), numbers[last - each : last + 1])
            if not is_wanted and _only_counts(numbers[first:last], each):
                return f"{_described(blanked, loop, period)}, under a counter"
    return None


def find_counted(turns: pl.DataFrame, min_repeats: int, min_share: float) -> pl.DataFrame:
    """A description of the answers' first loop that varies only by a counter."""
    text = pl.col("content")
    digits = pl.sum_horizontal(text.str.contains(str(digit), literal=True) for digit in range(10))
    counting = turns.with_row_index().filter(pl.col("role") == ASSISTANT, text.str.len_bytes() >= MIN_LENGTH)
    counting = counting.filter(digits >= min(min_repeats, 10))
    places = _may_loop(counting["content"].str.replace_all(_NUMBER.pattern, "0"), min_repeats, min_share)
    suspect = pl.int_range(pl.len(), dtype=pl.UInt32).is_in(counting["index"].gather(places).implode())
    return findings(turns, suspect, partial(_first_counted, min_repeats=min_repeats, min_share=min_share))
