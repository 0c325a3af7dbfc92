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


def turns_of(messages: pl.Series) -> pl.DataFrame:
    """A row for each turn: the `dialogue`'s index, `role` and `content`."""
    return messages.to_frame("turn").with_row_index("dialogue").explode("turn").unnest("turn")


def dialogues_of(turns: pl.DataFrame, count: int) -> pl.Series:
    """The inverse of `turns_of`, for `count` dialogues. One without turns is an empty list."""
    grouped = turns.group_by("dialogue", maintain_order=True).agg(messages=pl.struct("role", "content"))
    everyone = pl.int_range(count, dtype=pl.UInt32, eager=True).to_frame("dialogue")
    joined = everyone.join(grouped, on="dialogue", how="left", maintain_order="left")
    return joined.select(pl.col("messages").fill_null(pl.lit([], MESSAGES))).to_series()


def first_user_turn(messages: pl.Expr) -> pl.Expr:
    return messages.list.filter(role == USER).list.first().struct.field("content")


def plain_text(messages: pl.Expr) -> pl.Expr:
    return messages.list.eval(content).list.join("\n")
