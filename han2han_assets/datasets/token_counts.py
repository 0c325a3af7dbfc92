"""The step and the check of datasets that count tokens."""

import polars as pl

from han2han_assets.inputs.pins import Pin
from han2han_assets.pipeline.steps import Add, Map
from han2han_assets.storage.table import Table
from han2han_assets.text.tokenizer import load_tokenizer

SPOT_CHECKS = 1024  # rows of a split that a build's checks send through the tokenizer


def count_tokens(column: str, tokenizer: Pin) -> Add:
    return Add("token_count", Map(lambda texts: load_tokenizer(tokenizer).count(texts), column))


def miscounted(rows: Table, column: str, tokenizer: Pin, allowed: range, thorough: bool) -> pl.DataFrame:
    """Rows whose `token_count` is out of range or not the tokenizer's.

    A build counts again the rows with more bytes than tokens are allowed, and an even spread of the others.
    `han2han check` counts them all.
    """
    count, step = pl.col("token_count"), 1 if thorough else len(rows) // SPOT_CHECKS + 1
    in_range = count.is_between(allowed.start, allowed.stop - 1)
    chosen = ~in_range | (pl.int_range(pl.len()) % step == 0) | (pl.col(column).str.len_bytes() >= allowed.stop)

    def offenders(batch: pl.DataFrame) -> pl.DataFrame:
        some = batch.filter(chosen)
        return some.filter(~in_range | (count != load_tokenizer(tokenizer).count(some[column])))

    return rows.where(offenders, column, "token_count")
