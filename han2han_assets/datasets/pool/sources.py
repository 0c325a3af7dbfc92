"""Reads a user's own corpora as documents: a folder of texts, or the columns of any table."""

import hashlib
import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl
from pydantic import BaseModel

from han2han_assets.datasets.pool.recipe import Reading, Source
from han2han_assets.datasets.pool.wrapping import unwrapped
from han2han_assets.errors import UserError
from han2han_assets.inputs.addresses import is_remote
from han2han_assets.inputs.frames import read_rows
from han2han_assets.inputs.json_lines import column_of
from han2han_assets.inputs.lines import bad_line, read_text
from han2han_assets.inputs.pins import Pin, Pins
from han2han_assets.inputs.resolver import Resolver
from han2han_assets.pipeline.file_keys import Entries, patterns_of, pin_files
from han2han_assets.pipeline.section import Terms
from han2han_assets.release.licenses import distinct, origin_of_source, origins_of, row_license
from han2han_assets.release.manifest import Origin
from han2han_assets.storage.table import Table

# In order: a year before its month or 年, one that opens a date such as 19250301, and four digits that stand alone.
_YEARS = [
    rf"(?:^|\D)(1\d{{3}}|20\d\d){after}(?:\D|$)"
    for after in (r"(?: ?[-./] ?[01]?\d| ?[년年]\s*\d*)", r"[01]\d[0-3]\d(?:\d{4}|\d{6})?", r"(?:[01]\d)?")
]
_ERAS = {
    "단기|檀紀": -2333,
    "광무|光武": 1896,
    "융희|隆熙": 1906,
    "명치|明治": 1867,
    "대정|大正": 1911,
    "소화|昭和": 1925,
}
_DECOMPOSED = "(?:[\u1100-\u1112][\u1161-\u1175][\u11a8-\u11c2]?)+"
_NUMERALS = dict(zip("〇○零一二三四五六七八九", "000123456789", strict=True))


class SourceFile(BaseModel):
    reading: Reading
    place: str  # its path among its source's files; empty for a source's only table


def pin_documents(
    resolver: Resolver,
    files: Entries,
    sources: list[Source],
    charset: str | None,
    rows: str | None,
    license: str | None,
) -> Pins:
    """Pin the files in the OKHC layout, then those of each source with its keys."""
    for folder in (name for name in patterns_of(files) if Path(name).is_dir()):
        remedy = f"Name its files, as in {folder}/*.jsonl, or give a folder of texts under pool.sources"
        raise UserError(f"pool.files: {folder} is a folder. {remedy}.")
    pins = list(pin_files(resolver, "pool.files", files, charset, rows))
    for source in sources:
        of_texts, key = source.layout == "text", f"pool.sources ({source.name})"
        entries = [_texts_in(entry) if of_texts and isinstance(entry, str) else entry for entry in source.files]
        found = pin_files(resolver, key, entries, source.charset, source.rows, may_be_empty=of_texts)
        # The section's `copy_of` speaks of its OKHC files alone.
        reading, root = source.or_else(license, None), _root_of(patterns_of(source.files))
        for pin in found:
            place = pin.name if pin.repository else os.path.relpath(pin.path, root)
            pins.append(pin.with_options(SourceFile(reading=reading, place=place if of_texts or found[1:] else "")))
    return tuple(pins)


def origins(files: Pins, eval_from: Pins, eval: Table, license: str | None, copy_of: str | None) -> list[Origin]:
    own = (_origin(file) for file in files if file.options)
    # A frozen eval's rows have the terms of their documents, if this build has read them all.
    foreign = eval_from if eval_from and eval.read("text").to_series().has_nulls() else ()
    frozen = (origin_of_source(file, "eval_from", Terms(license=license)) for file in foreign)
    return distinct([*origins_of((file for file in files if not file.options), license, copy_of), *own, *frozen])


def is_own(sources: list[Source]) -> pl.Expr:
    """Return whether a document is from one of the sources, whose stated terms admit it."""
    return pl.col("corpus").is_in([source.name for source in sources]) & (pl.col("source") == pl.col("corpus"))


def read_documents(file: Pin) -> Iterator[pl.DataFrame]:
    options = file.options_as(SourceFile)
    for rows in [_whole_files([file])] if options.reading.layout == "text" else _table(file, options):
        yield _documents(file, rows)


def read_together(files: Pins) -> pl.DataFrame | None:
    """Return the documents of small files, if they are the texts of one source."""
    terms = [(file.options.get("reading"), file.repository, file.license) for file in files]
    if terms.count(terms[0]) < len(files) or files[0].options_as(SourceFile).reading.layout != "text":
        return None
    return _documents(files[0], _whole_files(files)).with_columns(file=pl.Series([file.name for file in files]))


def _documents(file: Pin, rows: pl.DataFrame) -> pl.DataFrame:
    source = file.options_as(SourceFile).reading
    text = pl.lit(_composed(rows["text"]))
    return rows.select(
        "line",
        "year",
        text=unwrapped(text, source.wrapped) if source.wrapped else text,
        okhc_id=f"{source.name}:" + pl.col("id"),
        url=pl.col("url").fill_null("").str.strip_chars(),
        corpus=pl.lit(source.name),
        source=pl.lit(source.name),
        copyright=pl.lit(row_license(_origin(file), source)),
    )


def year_in(date: pl.Expr) -> pl.Expr:
    """Return the year of a date, however it is spelt, or null."""
    date = date.str.normalize("NFKC").str.replace_many(_NUMERALS)

    def number(pattern: str) -> pl.Expr:
        return date.str.extract(pattern).cast(pl.Int64, strict=False)

    of_eras = (number(rf"(?:{era}) ?(\d{{1,4}}) ?[년年.]") + offset for era, offset in _ERAS.items())
    return pl.coalesce(*map(number, _YEARS), *of_eras)


def _composed(texts: pl.Series) -> pl.Series:
    """Return the texts with decomposed Hangul composed. NFC of the whole would rewrite compatibility ideographs."""
    doubtful = texts.str.contains(_DECOMPOSED).arg_true()
    composed = [
        re.sub(_DECOMPOSED, lambda run: unicodedata.normalize("NFC", run[0]), text) for text in texts.gather(doubtful)
    ]
    return texts.clone().scatter(doubtful, pl.Series(composed, dtype=pl.String))


def _whole_files(files: Sequence[Pin]) -> pl.DataFrame:
    year, places = files[0].options_as(SourceFile).reading.year, [file.options["place"] for file in files]
    rows = pl.DataFrame({"line": 1, "id": places, "text": list(map(read_text, files)), "url": ""})
    named = pl.coalesce(year_in(pl.col("id").str.split("/").list.last()), year_in(pl.col("id")))
    return rows.with_columns(year=named if isinstance(year, str) else pl.lit(year, pl.Int64))


def _table(file: Pin, options: SourceFile) -> Iterator[pl.DataFrame]:
    source = options.reading
    named = [name for name in (source.text, source.year, source.id, source.url) if isinstance(name, str)]
    dates = [source.year] if isinstance(source.year, str) else ["year", "date"] if source.year is None else []
    fields = [*named, *dates, source.id or "id", source.url or "url"]
    text, id_, url = map(column_of, (source.text, source.id or "id", source.url or "url"))
    dated, unread = 0, []
    for rows in read_rows(file, fields, optional=set(fields) - set(named)):
        date = pl.coalesce(
            *(pl.col(column_of(name)).str.strip_chars().replace("", None) for name in dates), pl.lit(None, pl.String)
        )
        given = rows[id_].str.strip_chars().str.replace(r"^(\d+)\.0$", "$1").replace("", None)
        ids = (f"{options.place}:" + given if options.place else given).fill_null(_hashes(rows[text]))
        year = pl.lit(source.year, pl.Int64) if isinstance(source.year, int) else year_in(date)
        rows = rows.select("line", id=ids, text=text, url=url, date=date, year=year)
        dated += rows["date"].count()
        unread += rows.filter(pl.col("year").is_null(), pl.col("date").is_not_null())["line"].to_list()
        yield rows
    if 2 * len(unread) > dated:
        problem = f"{len(unread):,} of the {dated:,} cells of `{'` or `'.join(dates)}` hold no year of four digits"
        raise bad_line(file.path, unread[0], f"{problem}. Write them as 1925-03-01, or set `year` of {source.name}.")


def _hashes(texts: pl.Series) -> pl.Series:
    """Return ids that stay the same when rows are added or sorted, or the file is saved in another format."""
    return pl.Series(
        [hashlib.sha256("".join((text or "").split()).encode()).hexdigest()[:16] for text in texts], dtype=pl.String
    )


def _origin(file: Pin) -> Origin:
    source = file.options_as(SourceFile).reading
    return origin_of_source(file, source.name, source)


def _texts_in(name: str) -> str:
    return f"{name}/**/*.[tT][xX][tT]" if not is_remote(name) and Path(name).is_dir() else name


def _root_of(patterns: list[str]) -> str:
    """Return the folder that holds all local patterns, whatever they match today."""
    paths = [Path(pattern) for pattern in patterns if not is_remote(pattern)]
    folders = [next(folder for folder in (path, *path.parents) if folder.is_dir()) for path in paths]
    return os.path.commonpath(folders) if folders else "/"
