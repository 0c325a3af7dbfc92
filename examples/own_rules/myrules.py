"""A filter is a function from all of a stage's rows to a Boolean Series: true where a row is to be dropped."""

import polars as pl


def has_stock_opening(rows: pl.DataFrame) -> pl.Series:
    """Drop a sentence once 200 earlier ones have opened with its first two words."""
    opening = pl.col("target").str.extract(r"^(\S+ \S+)")
    return rows.select(pl.int_range(pl.len()).over(opening) >= 200).to_series()
