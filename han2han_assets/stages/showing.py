"""The one way from stored rows to people's eyes: short, and with private text masked or withheld."""

import json

import polars as pl

from han2han_assets.stages.build import Build
from han2han_assets.stages.dataset import Declared

WITHHELD = "(withheld)"
CELL_CHARACTERS = 200

Shown = list[dict[str, str | None]]


def show(build: Build, rows: pl.DataFrame, *, limit: int = CELL_CHARACTERS) -> Shown:
    """Each cell as text of at most `limit` characters."""
    cells = pl.DataFrame(
        [pl.Series(values.name, [_text(value) for value in values.to_list()], pl.String) for values in rows]
    )
    columns = build.dataset.columns
    if build.dataset.shown and (names := [name for name in rows.columns if name in columns and columns[name].is_text]):
        guard = Declared(build.dataset.shown)
        # More than the limit, so that whatever reaches into the visible part is judged whole.
        texts = cells.select(pl.col(names).fill_null("").str.head(2 * limit + 400))
        allowed = guard.function(**build.arguments(guard, texts=texts))
        cells = cells.with_columns(
            pl.when(cells[name].is_not_null()).then(allowed[name].fill_null(WITHHELD)).alias(name) for name in names
        )
    return [{name: _shortened(text, limit) for name, text in row.items()} for row in cells.iter_rows(named=True)]


def _shortened(text: str | None, limit: int) -> str | None:
    return text[: limit - 1] + "…" if text and len(text) > limit else text


def _text(value: object) -> str | None:
    if isinstance(value, list) and all(isinstance(turn, dict) and "content" in turn for turn in value):
        return " ".join(f"[{turn['role']}] {turn['content']}" for turn in value)
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    return None if value is None else str(value)
