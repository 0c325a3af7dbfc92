"""What the content rules share: Polars screens every turn, and only suspect dialogues are read in Python."""

from collections.abc import Callable, Iterator
from itertools import groupby
from operator import itemgetter

import polars as pl
import regex

from han2han_assets.text.chat import ASSISTANT

_text = pl.col("content")

Dialogue = list[tuple[str, str]]  # each turn's role and content

MAX_SHOWN = 40  # characters of a finding

CODE = regex.compile(r"(?s)```.*?(?:```|\Z)|(?m:^~~~).*?(?:~~~|\Z)|`[^`\n]+`")
QUOTED = (
    r""""[^"\n]{1,200}"|(?<![A-Za-z])'[^'\n]{1,200}'|“[^“”\n]{1,200}”|‘[^‘’\n]{1,200}’|[「『][^「『\n]{1,200}?[」』]"""
)
# What follows a word that is only the topic of a request: 영어 단어 잘 외우는 법
ADVICE = "는 ?법|방법|(?:공부|학습|암기)법|팁|요령|비결|노하우|려면|[장단]점|중요성"


def holding(pattern: str, first_bytes: bytes) -> pl.Expr:
    """Whether a turn has a match. Bytes are far faster to find than a class, so it needs one of these in UTF-8."""
    likely = pl.any_horizontal(_text.cast(pl.Binary).bin.contains(bytes([byte])) for byte in first_bytes)
    return pl.when(likely).then(_text).otherwise(pl.lit("")).str.contains(pattern)


def dialogues_with(turns: pl.DataFrame, suspect: pl.Expr) -> Iterator[tuple[int, Dialogue]]:
    """Each dialogue that has a suspect turn, whole, with its number."""
    numbers = turns.select(pl.col("dialogue").filter(suspect)).to_series()
    rows = turns.filter(pl.col("dialogue").is_in(numbers.implode())).select("dialogue", "role", "content").rows()
    return ((number, [row[1:] for row in group]) for number, group in groupby(rows, itemgetter(0)))


def findings(turns: pl.DataFrame, suspect: pl.Expr, judge: Callable[[Dialogue], str | None]) -> pl.DataFrame:
    """What `judge` finds in each dialogue that has a suspect turn."""
    found = [(number, finding) for number, dialogue in dialogues_with(turns, suspect) if (finding := judge(dialogue))]
    return pl.DataFrame(found, {"dialogue": pl.UInt32, "finding": pl.String}, orient="row")


def repaired(turns: pl.DataFrame, suspect: pl.Expr, repair: Callable[[Dialogue], list[str]]) -> pl.Series:
    """The contents, with those of each dialogue that has a suspect turn as `repair` returns them."""
    repairs = {number: repair(dialogue) for number, dialogue in dialogues_with(turns, suspect)}
    places = turns["dialogue"].is_in(list(repairs)).arg_true()
    texts = pl.Series([text for texts in repairs.values() for text in texts], dtype=pl.String)
    return turns["content"].clone().scatter(places, texts) if repairs else turns["content"]


def asked(dialogue: Dialogue) -> str:
    """What the user and the system say."""
    return "\n".join(text for role, text in dialogue if role != ASSISTANT)
