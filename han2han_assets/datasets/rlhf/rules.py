"""How a row's content is made and cleaned."""

import hashlib

import polars as pl

from han2han_assets.korean.scripts import BROKEN
from han2han_assets.text.chat import is_blank

_CONTROL = r"[\p{Cc}--[\n\t]]"
INVISIBLE = rf"[{_CONTROL}\p{{Cf}}\u034f\u115f\u1160\u3164\uffa0]"  # with the joiner and the Hangul fillers
_NEWLINE = "\r\n|[\r\x85\u2028\u2029]"


def content_of(instruction: pl.Expr, input_: pl.Expr, output: pl.Expr) -> pl.Expr:
    return pl.concat_str(
        instruction, pl.when(~is_blank(input_)).then(input_), output, separator="\n", ignore_nulls=True
    )


def normalised(text: pl.Expr) -> pl.Expr:
    """NFC comes last, since a removed character may have stood between two that compose. NFKC would alter ㅋㅋ."""
    return text.str.replace_all(_NEWLINE, "\n").str.replace_all(INVISIBLE, "").str.normalize("NFC")


def breakage(before: pl.Expr, after: pl.Expr, max_control_share: float) -> pl.Expr:
    """What is broken about a text, judged before and after cleaning. Null if nothing is."""
    controls = before.str.replace_all(_NEWLINE, "\n").str.count_matches(_CONTROL) / before.str.len_chars()
    return (
        pl.when(before.str.contains("\0", literal=True))
        .then(pl.lit("NUL"))
        .when(before.str.contains(BROKEN))
        .then(pl.lit("replacement character"))
        .when(after.str.contains("<unk>", literal=True))
        .then(pl.lit("<unk>"))
        .when(controls > max_control_share)
        .then(pl.format(f"control share {{}} > {max_control_share}", ((controls * 1000).ceil() / 1000).round(3)))
    )


def sha1(texts: pl.Series) -> pl.Series:
    return pl.Series([hashlib.sha1(text).hexdigest() for text in texts.cast(pl.Binary).to_list()], dtype=pl.String)
