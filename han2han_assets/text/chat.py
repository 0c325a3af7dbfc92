"""The turn structure that all chat data shares."""

import polars as pl

from han2han_assets.korean.scripts import WHITESPACE

TURN = pl.Struct({"role": pl.String, "content": pl.String})
MESSAGES = pl.List(TURN)
SYSTEM, USER, ASSISTANT = "system", "user", "assistant"

role, content = pl.element().struct.field("role"), pl.element().struct.field("content")  # of a turn in a list


def turn(speaker: str, text: pl.Expr) -> pl.Expr:
    return pl.struct(role=pl.lit(speaker), content=text)


def is_blank(text: pl.Expr) -> pl.Expr:
    """Null, empty or only whitespace."""
    return ~text.str.contains(f"[^{WHITESPACE}]").fill_null(False)


def first_user_turn(messages: pl.Expr) -> pl.Expr:
    return messages.list.filter(role == USER).list.first().struct.field("content")
