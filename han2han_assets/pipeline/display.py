"""The one way from stored rows to people's eyes: short, and with private text masked or withheld."""

import json

import numpy as np
import polars as pl

from han2han_assets.pipeline.build import Build
from han2han_assets.pipeline.dataset import Declared
from han2han_assets.storage.table import Table

WITHHELD = "(withheld)"
CELL_CHARACTERS = 200
_PREVIEW_ROWS = 5

DisplayRows = list[dict[str, str | None]]


def show(build: Build, rows: pl.DataFrame, *, limit: int = CELL_CHARACTERS) -> DisplayRows:
    """Each cell as text of at most `limit` characters."""
    columns = build.dataset.columns
    private = [name for name in rows.columns if name in columns and columns[name].is_text]
    allowed = rows
    if build.dataset.shown and private:
        guard = Declared(build.dataset.shown)
        allowed = rows.with_columns(guard.function(**build.arguments(guard, texts=rows.select(private))))
    return [
        {
            name: WITHHELD if value is None and present[name] else _shortened(_text(value), limit)
            for name, value in row.items()
        }
        for row, present in zip(allowed.to_dicts(), rows.select(pl.all().is_not_null()).to_dicts(), strict=True)
    ]


def preview_of(build: Build, rows: Table) -> DisplayRows:
    """A few rows, evenly spread."""
    spread = np.unique(np.linspace(0, len(rows) - 1, min(_PREVIEW_ROWS, len(rows)), dtype=int))
    return show(build, rows.take(spread, rows.stage.columns), limit=120)


def _shortened(text: str | None, limit: int) -> str | None:
    return text[: limit - 1] + "…" if text and len(text) > limit else text


def _text(value: object) -> str | None:
    if isinstance(value, list) and all(isinstance(turn, dict) and "content" in turn for turn in value):
        return " ".join(f"[{turn['role']}] {turn['content']}" for turn in value)
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    return None if value is None else str(value)
