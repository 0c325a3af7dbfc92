"""Reads files in the layout of the Open Korean Historical Corpus."""

import re
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from han2han_assets.errors import UserError
from han2han_assets.inputs.frames import read_rows, read_rows_together, require
from han2han_assets.inputs.headers import MissingColumnError
from han2han_assets.inputs.json_lines import column_of
from han2han_assets.inputs.pins import InputFile, Pins

PUBLIC_DOMAIN = "Public Domain"

_METADATA = ("id", "year", "source", "corpus", "copyright", "url")
_PUBLIC = re.compile(r"\s*public[\s_-]+domain\s*", re.IGNORECASE)
_ORIGINAL_LABEL = r"(?m)^[ \t\ufeff]*원문\s*[:：]\s*"
_TRANSLATION = r"(?s)번역문\s*[:：].*?(원문\s*[:：]\s*|$)"


def read_documents(file: InputFile, text_field: str) -> Iterator[pl.DataFrame]:
    try:
        frames = read_rows(file, [*_METADATA, text_field])
    except MissingColumnError as error:
        raise UserError(f"{error} Texts and tables that are not in the OKHC layout go under pool.sources.") from None
    return (_documents(file.path, rows, text_field) for rows in frames)


def read_together(files: Pins, text_field: str) -> pl.DataFrame | None:
    rows = read_rows_together(files, [*_METADATA, text_field])
    return None if rows is None else _documents(files[0].path, rows, text_field).with_columns(rows["file"])


def _documents(path: Path, rows: pl.DataFrame, text_field: str) -> pl.DataFrame:
    """The text of a document that is not Public Domain is blanked here, so it is never stored."""
    # The year is read as text, since files have 1920, 1920.0 and "1920".
    written, year = pl.col("written"), pl.col("year")
    is_year = (written == "") | (year.abs() < 10_000) & (year == year.floor())
    rows = rows.with_columns(
        pl.col("source", "url", "copyright").fill_null(""), written=year.fill_null("").str.strip_chars()
    )
    rows = rows.with_columns(year=written.cast(pl.Float64, strict=False))
    require(path, rows, is_year, "`year` is not a year.")
    for name in ("id", "corpus"):
        require(path, rows, pl.col(name) != "", f"the row has no `{name}`.")
    is_public = pl.col("copyright").is_in([value for value in rows["copyright"].unique() if _PUBLIC.fullmatch(value)])
    documents = rows.select(
        "line",
        "corpus",
        "source",
        "url",
        okhc_id="id",
        year=year.cast(pl.Int64),
        copyright=pl.when(is_public).then(pl.lit(PUBLIC_DOMAIN)).otherwise("copyright"),
        # Appending nothing copies the text. A null alone would leave reserved bytes in the stored buffer.
        text=pl.when(is_public).then(column_of(text_field)) + "",
    )
    return documents.with_columns(original_of(documents["text"]))


def original_of(bodies: pl.Series) -> pl.Series:
    """Of `원문 : … 번역문 : …`, only the original: the translation is modern work."""
    labelled = bodies.str.contains(r"(?:원|번역)문\s*[:：]").arg_true()
    originals = (
        bodies.gather(labelled)
        .str.replace_all(_TRANSLATION, "\n")
        .str.replace(_ORIGINAL_LABEL, "")
        .str.strip_suffix("\n")
    )
    return bodies.clone().scatter(labelled, originals)
