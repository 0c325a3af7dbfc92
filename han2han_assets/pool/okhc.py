"""Reads files in the layout of the Open Korean Historical Corpus."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from han2han_assets.sources.rows import read_rows, require

PUBLIC_DOMAIN = "Public Domain"

_METADATA = ("id", "year", "source", "corpus", "copyright", "url")
_ORIGINAL_LABEL = r"(?m)^[ \t\ufeff]*원문\s*[:：]\s*"
_TRANSLATION = r"(?s)번역문\s*[:：].*?(원문\s*[:：]\s*|$)"


def read_documents(path: Path, text_field: str) -> Iterator[pl.DataFrame]:
    """The text of a document that is not Public Domain is blanked here, so it is never stored."""
    # The year is read as text, since files have 1920, 1920.0 and "1920".
    written = pl.col("year").str.strip_chars().replace("", None)
    year = written.cast(pl.Float64, strict=False)
    is_public = pl.col("copyright").str.strip_chars().str.contains(r"(?i)^public[\s_-]+domain$")
    for rows in read_rows(path, [*_METADATA, text_field]):
        require(path, rows, written.is_null() | (year.abs() < 10_000) & (year == year.floor()), "`year` is not a year.")
        for name in ("id", "corpus"):
            require(path, rows, pl.col(name) != "", f"the row has no `{name}`.")
        documents = rows.select(
            "line",
            "corpus",
            pl.col("source", "url").fill_null(""),
            okhc_id="id",
            year=year.cast(pl.Int64),
            copyright=pl.when(is_public).then(pl.lit(PUBLIC_DOMAIN)).otherwise(pl.col("copyright").fill_null("")),
            # Appending nothing copies the text. A null alone would leave reserved bytes in the stored buffer.
            text=pl.when(is_public).then(text_field) + "",
        )
        yield documents.with_columns(original_of(documents["text"]))


def original_of(bodies: pl.Series) -> pl.Series:
    """Of `원문 : … 번역문 : …`, only the original: the translation is modern work."""
    labelled = bodies.str.contains(r"(원문|번역문)\s*[:：]").arg_true()
    originals = (
        bodies.gather(labelled)
        .str.replace_all(_TRANSLATION, "\n")
        .str.replace(_ORIGINAL_LABEL, "")
        .str.strip_suffix("\n")
    )
    return bodies.clone().scatter(labelled, originals)
