"""What the card promises of the RLHF corpus."""

import polars as pl

from han2han_assets.datasets.masking import Masks, unmasked_rows
from han2han_assets.datasets.rlhf import rules
from han2han_assets.datasets.token_counts import miscounted
from han2han_assets.inputs.pins import Pin
from han2han_assets.pipeline.build import Build
from han2han_assets.pipeline.findings import Finding, at_most, counted
from han2han_assets.pipeline.repeats import repeats
from han2han_assets.pipeline.shortage import where_rows_went
from han2han_assets.pipeline.steps import Map
from han2han_assets.storage.table import ROW, Table

content = pl.col("content")


def no_nul(rows: Table) -> pl.DataFrame:
    """No row has a NUL."""
    return rows.where(content.str.contains("\0", literal=True))


def no_invisible_characters(rows: Table) -> pl.DataFrame:
    """No row has a control or zero-width character, other than newline and tab."""
    return rows.where(content.str.contains(rules.INVISIBLE))


def length_in_range(rows: Table, min_length: int) -> Finding:
    """No row is shorter than the recipe's minimum."""
    return rows.where(content.str.len_chars() < min_length)


def token_counts_hold(rows: Table, tokenizer: Pin, max_tokens: int, thorough: bool) -> Finding:
    """Every token count is the tokenizer's, and from 1 to the recipe's maximum."""
    offenders = miscounted(rows, "content", tokenizer, range(1, max_tokens + 1), thorough)
    return at_most("most tokens", rows.read("token_count").to_series(), max_tokens, offenders)


def unique_hashes(rows: Table) -> Finding:
    """No two rows have the same SHA-1."""
    return rows.take(repeats(rows, Map(rules.sha1, "content"))[ROW], rows.columns)


def no_unmasked_pii(rows: Table, mask: Masks) -> Finding:
    """No row holds personal data of a kind that the recipe masks."""
    return unmasked_rows(rows, "content", mask)


def counts_add_up(rows: Table, raw: Table, build: Build) -> Finding:
    """The raw rows are the kept rows plus every filter's drops, and there are kept rows."""
    dropped = sum(part.height for name in build.dataset.stages for part in build.table(name).dropped())
    problem = None if len(rows) else f"Every row was dropped. {where_rows_went(build, rows.name)}"
    return counted(rows.count(), len(raw) - dropped, "rows", problem)


ALL = (
    no_nul,
    no_invisible_characters,
    length_in_range,
    token_counts_hold,
    unique_hashes,
    no_unmasked_pii,
    counts_add_up,
)
