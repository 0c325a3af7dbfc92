"""The surveys that every deduplication uses."""

from collections.abc import Sequence
from functools import partial

import numpy.typing as npt
import polars as pl

from han2han_assets.pipeline.batch import PARTNER
from han2han_assets.pipeline.steps import Survey, Value, columns_of, evaluate
from han2han_assets.storage.table import ROW, Table
from han2han_assets.text.near_duplicates import Key, near_duplicates

_FEW_ROWS = 1 << 13  # scattered rows keep the pages around them in memory


def repeats(table: Table, key: Value) -> pl.DataFrame:
    """Each row (`ROW`) whose key an earlier row has, with the `first` such row.

    A null key is no row's repeat.
    Only a hash of each key is held in memory. Hashes only nominate: rows that share one are compared by their keys.
    """

    def hashed(batch: pl.DataFrame) -> pl.Series:
        keys = evaluate(batch, key)
        return keys.hash().set(keys.is_null(), None)

    hashes = table.map(hashed, *columns_of(key), size=1 << 15)
    ordered = hashes.drop_nulls().sort()
    rows = hashes.is_in(ordered.filter(ordered == ordered.shift()).implode()).arg_true()
    keys = (_values_at(table, rows.slice(start, _FEW_ROWS), key) for start in range(0, len(rows) or 1, _FEW_ROWS))
    suspects = pl.DataFrame({ROW: rows, "key": pl.concat(keys)})
    return suspects.select(ROW, first=pl.col(ROW).min().over("key")).filter(pl.col(ROW) != pl.col("first"))


def earlier_copy(table: Table, key: Value, *, named_by: pl.Expr) -> Survey:
    """Adds `first_copy`: for a row whose key an earlier row has, the name of the first such row."""

    def facts() -> pl.DataFrame:
        found = repeats(table, key)
        return found.select(ROW, pl.col("first").alias(PARTNER), first_copy=_values_at(table, found["first"], named_by))

    return Survey(facts)


def similar_copy(
    table: Table,
    key: Value | Sequence[Value],
    threshold: float,
    shingle_size: int,
    *,
    named_by: pl.Expr,
    normalised: Key | None = None,
) -> Survey:
    """Adds `partner` and `score`: the name of the earlier kept row that a row resembles, and their Jaccard.

    Given several keys, the two must be alike in each. `normalised` makes comparison keys of plain texts.
    """

    def facts() -> pl.DataFrame:
        parts = [partial(_values_at, table, value=each) for each in (key if isinstance(key, Sequence) else [key])]
        found = near_duplicates(len(table), parts, threshold, shingle_size, normalised)
        partners = _values_at(table, found["partner"], named_by)
        return found.select(pl.col("row").alias(ROW), pl.col("partner").alias(PARTNER), "score", partner=partners)

    return Survey(facts)


def _values_at(table: Table, rows: npt.ArrayLike | pl.Series, value: Value) -> pl.Series:
    return evaluate(table.take(rows, columns_of(value)), value)
