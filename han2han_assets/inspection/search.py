"""Finds the rows that a query means: by name, by place in a file, or by a piece of text."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
import polars as pl

from han2han_assets.pipeline.build import Build
from han2han_assets.pipeline.steps import columns_of
from han2han_assets.storage.table import ROW, Table
from han2han_assets.text.chat import MESSAGES, plain_text
from han2han_assets.workers import run_in_threads

TextTest = Callable[[pl.Expr], pl.Expr]

_MAX_LOOSE_CHARACTERS = 300  # keeps the pattern small


@dataclass(frozen=True)
class Found:
    table: Table  # the first stage that has such rows
    rows: pl.Series
    by: str


def find(build: Build, query: str) -> Found | None:
    tables = [build.table(name) for name in build.dataset.stages]
    searches = [(tables[0], by, condition) for by, condition in _by_name(build, query)]
    for test in text_tests(query):
        searches += [
            (table, "text", found) for table in tables if (found := holds_text(build, table, test)) is not None
        ]
    for table, by, condition in searches:
        if len(rows := _scan(table, condition)):
            return Found(table, rows, by)
    return None


def find_given(build: Build, query: str) -> Iterator[Found]:
    """Yield the matching rows that a last stage was given whole, so that no earlier row leads to them."""
    dataset = build.dataset
    followed = {stage.after.name for stage in dataset.stages.values() if stage.after}
    *_, loose = text_tests(query)
    for table in (build.table(name) for name, stage in dataset.stages.items() if stage.after and name not in followed):
        if len(given := table.read(ROW)[ROW].is_null().arg_true()):
            rows = table.take(given, list(dict.fromkeys([*table.columns, "file", "line"])))
            in_text = pl.any_horizontal(loose(text) for text in _texts(build, table.columns))
            for by, condition in [*_by_name(build, query), ("text", in_text)]:
                if len(found := given.filter(rows.with_columns(given.alias(ROW)).select(condition).to_series())):
                    yield Found(table, found, by)
                    break


def text_tests(query: str) -> Iterator[TextTest]:
    """As typed, which is quick. Then with any spacing, in either Unicode form."""
    yield lambda text: text.str.contains(query, literal=True)
    forms = {
        "".join(form.split())[:_MAX_LOOSE_CHARACTERS]
        for form in (query, *(unicodedata.normalize(form, query) for form in ("NFC", "NFD")))
    }
    loose = "|".join(r"\s*".join(map(pl.escape_regex, form)) for form in sorted(forms))
    yield lambda text: text.str.contains(loose)


def holds_text(build: Build, table: Table, test: TextTest) -> pl.Expr | None:
    """The test on the text columns that a stage is the first to have. None if there are none."""
    after = table.parent
    texts = _texts(build, [name for name in table.columns if not (after and name in after.columns)])
    return pl.any_horizontal(map(test, texts)) if texts else None


def _texts(build: Build, columns: Iterable[str]) -> list[pl.Expr]:
    dataset = build.dataset
    return [
        plain_text(pl.col(name)) if dataset.columns[name].dtype == MESSAGES else pl.col(name)
        for name in dataset.texts_among(columns)
    ]


def _by_name(build: Build, query: str) -> Iterator[tuple[str, pl.Expr]]:
    for name in build.dataset.names:
        if build.dataset.columns[name].dtype != pl.String:
            # A numeric name is the row's position among all input rows, which dropped rows have too.
            yield from [(name, pl.col(ROW) == int(query))] if re.fullmatch(r"[0-9]{1,9}", query) else []
        elif "://" in query:
            yield name, pl.col(name).str.ends_with(query[query.index("://") :])
        else:
            yield name, pl.col(name) == query
    if place := re.fullmatch(r"(.+\.\w+):([0-9]{1,12})", query):
        stored, asked = "/" + pl.col("file"), "/" + place[1]
        same_file = stored.str.ends_with(asked) | pl.lit(asked).str.ends_with(stored)
        yield "file and line", (pl.col("line") == int(place[2])) & same_file


def _scan(table: Table, condition: pl.Expr) -> pl.Series:
    columns = list(set(columns_of(condition)) - {ROW}) or ["line"]

    def scan(start: int, stop: int) -> pl.Series:
        return (
            table.take(np.arange(start, stop), columns)
            .with_row_index(ROW, start)
            .select(pl.col(ROW).filter(condition))[ROW]
        )

    starts = table.starts.tolist()
    return pl.concat(run_in_threads([partial(scan, *bounds) for bounds in pairwise(starts)]))
