"""The one way from stored rows to people's eyes: with private text masked or withheld."""

import json

import polars as pl

from han2han_assets.pipeline.build import Build
from han2han_assets.storage.table import Table
from han2han_assets.text.chat import MESSAGES, plain_text
from han2han_assets.text.draws import spread

WITHHELD = "(withheld)"
WITHHELD_TURNS = [{"role": "", "content": WITHHELD}]
CELL_CHARACTERS = 200
_PREVIEW_ROWS = 5

DisplayRows = list[dict[str, str | None]]


def redacted(build: Build, rows: pl.DataFrame) -> pl.DataFrame:
    """Return the rows with their text masked, and `WITHHELD` in place of what must not be seen."""
    columns = build.dataset.columns
    private = [name for name in rows.columns if name in columns and columns[name].is_text]
    if not build.dataset.redact or not private:
        return rows
    allowed = build.call(build.dataset.redact, texts=rows.select(private))
    hidden = {name: allowed[name].is_null() & rows[name].is_not_null() for name in private}
    marks = {pl.String: pl.lit(WITHHELD), MESSAGES: pl.lit(WITHHELD_TURNS, MESSAGES)}
    shown = rows.with_columns(
        pl.when(hidden[name]).then(marks.get(rows.schema[name])).otherwise(allowed[name]).alias(name)
        for name in private
    )
    if "why" in rows.columns:  # the deciding value may quote what is not shown
        before, after = (_holds_why(frame, private) for frame in (rows, shown))
        quotes = (before & ~after) | (pl.any_horizontal(hidden.values()) & pl.col("why").str.contains(r"[^ -~]"))
        shown = shown.with_columns(why=pl.when(~quotes).then("why"))
    return shown


def _holds_why(rows: pl.DataFrame, columns: list[str]) -> pl.Series:
    forms = {pl.String: lambda text: text, MESSAGES: plain_text}
    texts = (forms[rows.schema[name]](pl.col(name)) for name in columns if rows.schema[name] in forms)
    found = [text.str.contains(pl.col("why"), literal=True).fill_null(False) for text in texts]
    return rows.with_columns(found=pl.any_horizontal(False, *found))["found"]


def display(build: Build, rows: pl.DataFrame, *, limit: int = CELL_CHARACTERS) -> DisplayRows:
    """Return each cell as redacted text of at most `limit` characters."""
    rows = redacted(build, rows)
    return [{name: _shortened(_text(value), limit) for name, value in row.items()} for row in rows.to_dicts()]


def preview_of(build: Build, rows: Table) -> DisplayRows:
    """Return the text and the id of a few rows, evenly spread."""
    some = spread(len(rows), _PREVIEW_ROWS)
    texts = build.dataset.texts_among(rows.columns)
    ids = [name for name in build.dataset.names[:1] if name in rows.columns] or ["line"]
    # All columns are redacted together, since any of them may show that a row is private.
    shown = display(build, rows.take(some, list(dict.fromkeys([*rows.columns, *ids]))), limit=120)
    if main := [name for name in texts[:1] if name in build.dataset.exported[0].columns or len(texts) == 1]:
        return [{name: row[name] for name in (*main, *ids)} for row in shown]
    # The UI gives each column the same width, so the parts of a text share one.
    return [
        {"text": " ⏎ ".join(filter(None, map(row.get, texts))), ids[0]: row[ids[0]]} if texts else row for row in shown
    ]


def _shortened(text: str | None, limit: int) -> str | None:
    return text[: limit - 1] + "…" if text and len(text) > limit else text


def _text(value: object) -> str | None:
    if isinstance(value, list) and all(isinstance(turn, dict) and "content" in turn for turn in value):
        return " ".join(f"[{turn['role']}] {turn['content']}" if turn["role"] else turn["content"] for turn in value)
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    return None if value is None else str(value)
