"""The one way from stored rows to people's eyes: short, and with private text masked or withheld."""

import json
from collections.abc import Sequence

import polars as pl

from han2han_assets.stages.build import Build
from han2han_assets.stages.dataset import Declared

WITHHELD = "(withheld)"
CELL_CHARACTERS = 200

Shown = list[dict[str, str | None]]


def show(build: Build, rows: pl.DataFrame, *, limit: int = CELL_CHARACTERS) -> Shown:
    """Each cell as text of at most `limit` characters."""
    cells = {name: _cells(build, rows[name], limit) for name in rows.columns}
    return [dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)]


def _cells(build: Build, values: pl.Series, limit: int) -> Sequence[str | None]:
    texts = pl.Series([_text(value) for value in values.to_list()], dtype=pl.String)
    column = build.dataset.columns.get(values.name)
    if build.dataset.shown and column and column.is_text:
        # Twice the limit, so that whatever reaches into the visible part is judged whole.
        guard = Declared(build.dataset.shown)
        allowed = guard.function(**build.arguments(guard, texts=texts.fill_null("").str.head(2 * limit + 400)))
        texts = allowed.fill_null(WITHHELD).zip_with(texts.is_not_null(), texts)
    return [text and (text if len(text) <= limit else text[: limit - 1] + "…") for text in texts]


def _text(value: object) -> str | None:
    if isinstance(value, list) and all(isinstance(turn, dict) and "content" in turn for turn in value):
        return " ".join(f"[{turn['role']}] {turn['content']}" for turn in value)
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    return None if value is None else str(value)
