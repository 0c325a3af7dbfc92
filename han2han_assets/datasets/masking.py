"""The recipe key, steps, check and card section with which every chat dataset masks personal data."""

from collections.abc import Collection, Mapping
from functools import partial

import polars as pl

from han2han_assets.korean.scripts import composed
from han2han_assets.pipeline.section import Keys
from han2han_assets.pipeline.steps import Add, Call, Steps, Tally
from han2han_assets.release.markdown import paragraphs, table
from han2han_assets.storage.table import Table
from han2han_assets.text import pii
from han2han_assets.text.chat import MESSAGES, dialogues_of, plain_text, turns_of


class Masks(Keys):
    email: bool = True
    """E-mail addresses."""
    phone: bool = True
    """Phone numbers."""
    card: bool = True
    """Payment card numbers."""
    resident_number: bool = True
    """Resident registration numbers, but not corporate ones."""
    bank_account: bool = True
    """Bank account numbers."""
    passport: bool = True
    """Passport numbers."""
    driver_license: bool = True
    """Driving licence numbers."""
    ip: bool = False
    """IP addresses."""

    @property
    def kinds(self) -> list[str]:
        return [kind for kind, enabled in self if enabled]


def masked(column: pl.Series, kinds: Collection[str]) -> pl.Series:
    """Return texts, or dialogues turn by turn, with personal data of these kinds masked."""
    if column.dtype != MESSAGES:
        return _masked_texts(column, kinds)
    turns = turns_of(column)
    previous = turns.select(pl.when(pl.col("dialogue").diff() == 0).then(pl.col("content").shift())).to_series()
    turns = turns.with_columns(content=_masked_texts(turns["content"], kinds, previous, turns["dialogue"]))
    return dialogues_of(turns, len(column)).alias(column.name)


def mask_steps(column: str, mask: Masks, *, dialogues: bool = True) -> Steps:
    """Return the steps that mask a column, and count each kind as `masked_KIND`."""
    text = plain_text(pl.col(column)) if dialogues else pl.col(column)

    def added(token: str) -> pl.Expr:
        before, after = (pl.col(name).str.count_matches(token, literal=True).sum() for name in ("before", "after"))
        return after - before

    return [
        Add("before", text),
        Add(column, Call(partial(masked, kinds=mask.kinds), column)),
        Add("after", text),
        *(Tally(f"masked_{kind}", added(token)) for kind, token in pii.MASKS.items()),
    ]


def shown(texts: pl.DataFrame, mask: Masks) -> pl.DataFrame:
    """Mask what is displayed of any stage. Switching a kind off changes the release, not the run history."""
    kinds = {*mask.kinds, *Masks().kinds}
    texts = texts.with_columns(masked(column, kinds) for column in texts.select(pl.col(MESSAGES)))
    if not (cells := texts.select(pl.col(pl.String))).width:
        return texts
    # A row's cells are masked together, since one may say what a number in another is.
    rows = pl.concat([pl.int_range(texts.height, eager=True)] * cells.width)
    context = cells.select(pl.concat_str(pl.all(), separator="\n", ignore_nulls=True)).to_series().gather(rows)
    after = _masked_texts(pl.concat(cells.get_columns()), kinds, context, rows)
    return texts.with_columns(
        after.slice(index * texts.height, texts.height).alias(name) for index, name in enumerate(cells.columns)
    )


def unmasked_rows(rows: Table, column: str, mask: Masks) -> pl.DataFrame:
    return rows.where(lambda batch: batch.filter(masked(batch[column], mask.kinds) != batch[column]), column)


def describe_masks(mask: Masks, counts: Mapping[str, int]) -> str:
    rows = [
        (kind, token, counts[f"masked_{kind}"] if kind in mask.kinds else "off") for kind, token in pii.MASKS.items()
    ]
    return paragraphs(
        "### Personal data",
        "It is found by patterns, so names and addresses remain.",
        table(["kind", "mask", "masked"], rows),
    )


def _masked_texts(
    texts: pl.Series, kinds: Collection[str], previous: pl.Series | None = None, dialogue: pl.Series | None = None
) -> pl.Series:
    """The Korean words that the masker looks for do not match decomposed Hangul. A text without a find stays as is."""
    whole = composed(texts)
    after = pii.mask(whole, kinds, previous if previous is None else composed(previous), dialogue)
    return texts.zip_with(after.eq_missing(whole), after)
