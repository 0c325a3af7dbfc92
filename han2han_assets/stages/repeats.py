"""The survey that every exact deduplication uses."""

import polars as pl

from han2han_assets.stages.steps import ROW, Survey, Value, columns_of, evaluate
from han2han_assets.stages.table import Table


def repeats(table: Table, key: Value) -> pl.DataFrame:
    """Each row (`ROW`) whose key an earlier row has, with the `first` such row.

    Only a hash of each key is held in memory. Hashes only nominate: rows that share one are compared by their keys.
    """
    columns = list(dict.fromkeys(columns_of(key)))
    hashes = pl.concat([evaluate(batch, key).hash() for batch in table.batches(*columns)])
    ordered = hashes.sort()
    rows = hashes.is_in(ordered.filter(ordered == ordered.shift()).implode()).arg_true()
    suspects = pl.DataFrame({ROW: rows, "key": evaluate(table.take(rows, columns), key)})
    return suspects.select(ROW, first=pl.col(ROW).min().over("key")).filter(pl.col(ROW) != pl.col("first"))


def earlier_copy(table: Table, key: Value, *, named_by: str) -> Survey:
    """Adds `first_copy`: for a row whose key an earlier row has, the first such row's `named_by` column."""

    def facts() -> pl.DataFrame:
        found = repeats(table, key)
        return found.select(ROW, first_copy=table.take(found["first"], [named_by]).to_series())

    return Survey(facts)
