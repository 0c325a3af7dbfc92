"""An eval split that is taken from an earlier release, so that builds can be compared on it."""

import polars as pl

from han2han_assets.datasets.pool.columns import PAIR
from han2han_assets.inputs.frames import read_rows, require
from han2han_assets.inputs.pins import Pin, Pins
from han2han_assets.storage.table import ROW, Table


def read_frozen(files: Pins) -> pl.DataFrame:
    """Return the files' rows as they are, with their `file` and `line`."""
    return pl.concat(map(_read, files))


def frozen_rows(files: Pins, usable: Table) -> pl.DataFrame:
    """Return the same, each with its place among the usable rows (`ROW`) and its document's `text`, or nulls."""
    rows, documents = read_frozen(files), usable
    while documents.parent:
        documents = documents.parent

    def of_these_documents(table: Table, column: str) -> pl.DataFrame:
        places = table.read("okhc_id").to_series().is_in(rows["okhc_id"].implode()).arg_true()
        return table.take(places, ["okhc_id", column]).with_columns(places.alias(ROW))

    sentences = of_these_documents(usable, "target")
    texts = of_these_documents(documents, "text").drop(ROW).drop_nulls().unique("okhc_id", keep="first")
    rows = rows.join(sentences, on=["okhc_id", "target"], how="left", maintain_order="left")
    rows = rows.with_columns(pl.when(pl.col(ROW).is_first_distinct()).then(ROW))
    return rows.join(texts, on="okhc_id", how="left", maintain_order="left")


def _read(file: Pin) -> pl.DataFrame:
    file.verify()
    rows = pl.concat(read_rows(file, PAIR)).with_columns(
        pl.col("year").cast(pl.Int64, strict=False), pl.col("source", "url").fill_null(""), file=pl.lit(file.name)
    )
    whole = pl.all_horizontal(pl.col(PAIR).is_not_null())
    require(file.path, rows, whole, "the row lacks a value. pool.eval_from takes the eval.parquet of a release.")
    return rows
