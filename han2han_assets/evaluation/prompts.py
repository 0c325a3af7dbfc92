"""Sentences as prompts, each in both directions, and the forms in which prompts are written."""

import hashlib
from collections.abc import Callable, Iterable

import polars as pl

from han2han_assets.errors import UserError
from han2han_assets.evaluation.directions import DIRECTIONS
from han2han_assets.text.chat import ASSISTANT, SYSTEM, USER, turn
from han2han_assets.text.draws import draw_order

ColumnFunction = Callable[[pl.Series], pl.Series]

_asked = [
    turn(SYSTEM, pl.col("direction").replace_strict({name: way.system for name, way in DIRECTIONS.items()})),
    turn(USER, pl.col("input")),
]
ASKED = pl.concat_list(_asked)
FORMATS: dict[str, list[str | pl.Expr]] = {
    "eval": ["id", "direction", ASKED.alias("messages"), "reference", "max_new_tokens"],
    "grpo": [ASKED.alias("prompt"), "reference", "direction", "id"],
    "sft": [pl.concat_list(*_asked, turn(ASSISTANT, pl.col("reference"))).alias("messages"), "direction", "id"],
}


def draw_prompts(
    sentences: pl.DataFrame, size: int | None = None, seed: int = 0, directions: Iterable[str] = DIRECTIONS
) -> pl.DataFrame:
    """Return each prompt's `id`, `direction`, `input` and `reference`, with its sentence's origin.

    They are in the seed's order, so a smaller draw is the start of a larger one.
    """
    if size and size > sentences.height:
        raise UserError(f"The split has {sentences.height:,} sentences. Use --size {sentences.height} or less.")
    ids = pl.Series("id", [hashlib.sha256(target.encode()).hexdigest()[:16] for target in sentences["target"]])
    drawn = sentences.with_columns(ids)[draw_order(ids, seed)[:size]].with_row_index()
    each = (
        drawn.select(
            "index",
            pl.col("id") + f"-{way.name}",
            direction=pl.lit(way.name),
            input=way.given,
            reference=way.wanted,
            okhc_id="okhc_id",
            corpus="corpus",
            year="year",
        )
        for way in map(DIRECTIONS.__getitem__, directions)
    )
    return pl.concat(each).sort("index", maintain_order=True).drop("index")


def with_budget(prompts: pl.DataFrame, count_tokens: ColumnFunction | None) -> pl.DataFrame:
    """Add the card's `max_new_tokens`. Without a tokenizer, each byte counts as a token."""
    tokens = count_tokens(prompts["input"]) if count_tokens else prompts["input"].str.len_bytes()
    return prompts.with_columns(max_new_tokens=2 * tokens + 8)
