"""Pins the corpus's inputs, reads them as frames, and collects the rows that the recipe asks for."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import polars as pl
from pydantic import BaseModel

from han2han_assets.datasets.keural.benchmarks import Compared
from han2han_assets.datasets.keural.contamination import load_benchmarks
from han2han_assets.datasets.keural.layouts import read_dialogues
from han2han_assets.datasets.keural.recipe import Reading, Source
from han2han_assets.datasets.keural.turns import exact_key, joined
from han2han_assets.datasets.masking import Masks
from han2han_assets.errors import UserError
from han2han_assets.inputs.json_lines import well_formed
from han2han_assets.inputs.pins import Pin, Pins
from han2han_assets.inputs.resolver import Resolver
from han2han_assets.pipeline.batch import PARTNER
from han2han_assets.pipeline.file_keys import Entries, pin_files
from han2han_assets.pipeline.repeats import repeats
from han2han_assets.pipeline.steps import Map
from han2han_assets.release.licenses import distinct, origin_of_source, row_license
from han2han_assets.release.manifest import Origin
from han2han_assets.storage.table import ROW, Table
from han2han_assets.text.chat import dialogues_of
from han2han_assets.text.draws import draw_keys

_BATCH_DIALOGUES = 4096
_REPEATS = {ROW: pl.UInt32, "first_copy": pl.String}


class Limits(NamedTuple):
    source_rows: int | None
    group: str | None
    group_rows: int | None


class SourceFile(BaseModel):
    """What a file carries of its source, so that a stage needs nothing else to read or collect it."""

    reading: Reading
    number: int  # among its source's files
    limits: Limits


def pin_sources(
    resolver: Resolver,
    sources: list[Source],
    group_rows: dict[str, int],
    charset: str | None,
    rows: str | None,
    license: str | None,
    copy_of: str | None,
) -> Pins:
    files: list[Pin] = []
    for source in sources:
        limits, key = (
            Limits(source.max_rows, source.group, group_rows.get(source.group or "")),
            f"keural.sources ({source.name})",
        )
        found = pin_files(resolver, key, source.files, source.charset or charset, source.rows or rows)
        for number, file in enumerate(found):
            files.append(
                file.with_options(SourceFile(reading=source.or_else(license, copy_of), number=number, limits=limits))
            )
    return tuple(files)


def pin_benchmarks(resolver: Resolver, benchmarks: Entries, benchmark_fields: list[str]) -> Pins:
    compared = Compared(fields=benchmark_fields)
    files = pin_files(resolver, "keural.benchmarks", benchmarks)
    return tuple(file.model_copy(update={"private": True}).with_options(compared) for file in files)


def preflight(benchmarks: Pins, mask: Masks) -> None:
    load_benchmarks(benchmarks, tuple(mask.kinds))


def reading_of(file: Pin) -> Reading:
    return file.options_as(SourceFile).reading


def origin_of(file: Pin) -> Origin:
    return origin_of_source(file, reading_of(file).name, reading_of(file))


def origins(files: Pins) -> list[Origin]:
    return distinct(map(origin_of, files))


def read(file: Pin, max_oasst_turns: int) -> Iterator[pl.DataFrame]:
    source = reading_of(file)
    prefix = f"{source.name}:{file.options_as(SourceFile).number}:"
    labels = {"source": source.name, "lang": source.lang, "license": row_license(origin_of(file), source)}
    dialogues, count = read_dialogues(file, source, max_oasst_turns), 0
    while batch := list(islice(dialogues, _BATCH_DIALOGUES)):
        flat = [(index, role, content) for index, (_, turns) in enumerate(batch) for role, content in turns]
        columns = {
            "dialogue": pl.Series([turn[0] for turn in flat], dtype=pl.UInt32),
            "role": pl.Series([turn[1] for turn in flat], dtype=pl.String),
            "content": _texts([turn[2] for turn in flat]),
        }
        rows = pl.DataFrame(
            {"turns": dialogues_of(pl.DataFrame(columns), len(batch)), "line": [line for line, _ in batch]}
        )
        numbers = pl.int_range(count, count + len(batch)).cast(pl.String)
        yield rows.with_columns(id=prefix + numbers, **{name: pl.lit(label) for name, label in labels.items()})
        count += len(batch)
    if not count:
        raise UserError(f"{file.path} has no usable dialogue in the language `{source.lang}` of {source.name}.")


def uncollected(rows: Table, files: Sequence[Pin], seed: int) -> pl.DataFrame:
    """Return the rows of limited sources that repeat an earlier one (`first_copy`), or else are past their `limit`."""
    by_source = {reading_of(file).name: file.options_as(SourceFile).limits for file in files}
    schema = {"source": pl.String, "source_rows": pl.Int64, "group": pl.String, "group_rows": pl.Int64}
    limits = pl.DataFrame([(name, *values) for name, values in by_source.items()], schema, orient="row")
    ids = rows.read("id", "source").with_row_index(ROW).join(limits, on="source", maintain_order="left")
    ids = ids.filter(pl.any_horizontal(pl.col("source_rows", "group_rows").is_not_null()))
    past = [_repeats_within(rows, ids["source"].unique()) if ids.height else pl.DataFrame(schema=_REPEATS)]
    ids = ids.join(past[0], on=ROW, how="anti")
    ids = ids.sort(draw_keys(ids["id"], seed), ROW)
    for scope in ("source", "group"):
        is_past = (pl.int_range(pl.len()).over(scope) >= pl.col(f"{scope}_rows")).fill_null(False)
        past.append(ids.filter(is_past).select(ROW, limit=pl.format("{} rows of {}", f"{scope}_rows", scope)))
        ids = ids.filter(~is_past)
    return pl.concat(past, how="diagonal")


def _repeats_within(rows: Table, sources: pl.Series) -> pl.DataFrame:
    def key(source: pl.Series, turns: pl.Series) -> pl.Series:
        dialogues = pl.DataFrame([source, joined(turns)])
        limited = pl.col("source").is_in(sources.implode())
        return dialogues.select(
            pl.when(limited).then(pl.col("source") + "\0" + exact_key(pl.col("messages")))
        ).to_series()

    found = repeats(rows, Map(key, "source", "turns"))
    return found.select(ROW, pl.col("first").alias(PARTNER), first_copy=rows.take(found["first"], ["id"])["id"])


def _texts(values: list[str]) -> pl.Series:
    try:
        return pl.Series(values, dtype=pl.String)
    except (UnicodeEncodeError, TypeError):
        return pl.Series([well_formed(value) for value in values], dtype=pl.String)
