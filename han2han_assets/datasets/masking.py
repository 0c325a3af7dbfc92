"""The recipe key, steps, check and card section with which every chat dataset masks personal data."""

from collections.abc import Mapping
from functools import partial

import polars as pl

from han2han_assets.pipeline.file_keys import Keys
from han2han_assets.pipeline.steps import Add, Amend, Map, Steps, Tally
from han2han_assets.release.markdown import paragraphs, table
from han2han_assets.storage.table import Table
from han2han_assets.text import pii
from han2han_assets.text.chat import MESSAGES, plain_text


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


def mask_steps(column: str, mask: Masks, *, dialogues: bool = True) -> Steps:
    """Return the steps that mask a column, and count each kind as `masked_KIND`."""

    def added(token: str) -> Map:
        def count(before: pl.Series, after: pl.Series, changed: pl.Series) -> pl.Series:
            rows = pl.DataFrame({"before": before, "after": after}).filter(changed)
            texts = plain_text(pl.all()) if dialogues else pl.all()
            counts = rows.select(texts.str.count_matches(token, literal=True).cast(pl.Int64))
            return pl.zeros(len(changed), pl.Int64, eager=True).scatter(
                changed.arg_true(), counts["after"] - counts["before"]
            )

        return Map(count, "before", column, "changed")

    return [
        Add("before", pl.col(column)),
        Amend(column, Map(partial(pii.masked, kinds=mask.kinds), column), of=column),
        Add("changed", pl.col(column) != pl.col("before")),
        *(Tally(f"masked_{kind}", added(token)) for kind, token in pii.MASKS.items()),
    ]


def redact(texts: pl.DataFrame, mask: Masks) -> pl.DataFrame:
    """Mask what is displayed of any stage. Switching a kind off changes the release, not the run history."""
    kinds = {*mask.kinds, *Masks().kinds}
    texts = texts.with_columns(pii.masked(column, kinds) for column in texts.select(pl.col(MESSAGES)))
    if not (cells := texts.select(pl.col(pl.String))).width:
        return texts
    # A row's cells are masked together, since one may say what a number in another is.
    rows = pl.concat([pl.int_range(texts.height, eager=True)] * cells.width)
    context = cells.select(pl.concat_str(pl.all(), separator="\n", ignore_nulls=True)).to_series().gather(rows)
    after = pii.mask(pl.concat(cells.get_columns()), kinds, context, rows)
    return texts.with_columns(
        after.slice(index * texts.height, texts.height).alias(name) for index, name in enumerate(cells.columns)
    )


def unmasked_rows(rows: Table, column: str, mask: Masks) -> pl.DataFrame:
    return rows.where(lambda batch: batch.filter(pii.masked(batch[column], mask.kinds) != batch[column]), column)


def describe_masks(mask: Masks, counts: Mapping[str, int]) -> str:
    rows = [
        (kind, token, counts[f"masked_{kind}"] if kind in mask.kinds else "off") for kind, token in pii.MASKS.items()
    ]
    return paragraphs(
        "### Personal data",
        "It is found by patterns, so names and addresses remain.",
        table(["kind", "mask", "masked"], rows),
    )
