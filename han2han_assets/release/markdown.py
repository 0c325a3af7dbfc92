"""Markdown in which data stays text."""

import re
from collections.abc import Iterable, Mapping, Sequence

from han2han_assets.errors import printable
from han2han_assets.pipeline.dataset import Column
from han2han_assets.release.manifest import Manifest

FUNNEL = "<!-- funnel -->"  # where a dataset's part of the card wants its filter table

_MARKUP = re.compile(r"[\\`*\[\]<>|&~$#!{}@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


def escape(value: object) -> str:
    text = f"{value:,}" if type(value) is int else "" if value is None else str(value)
    return _MARKUP.sub(r"\\\g<0>", printable(text))


def table(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    body = [list(row) for row in rows]
    rule = ["--:" if any(type(row[index]) in (int, float) for row in body) else "---" for index in range(len(header))]
    lines = [[*map(escape, header)], rule, *([*map(escape, row)] for row in body)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def code_block(language: str, text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def paragraphs(*blocks: str) -> str:
    return "\n\n".join(filter(None, blocks))


def columns_table(columns: Mapping[str, Column], names: Iterable[str]) -> str:
    return table(["column", "content"], [(name, columns[name].description) for name in names])


def funnel_table(manifest: Manifest) -> str:
    published = ["published"] if manifest.published else []
    header = ["stage", "step", "dropped", "rows", *published]
    return table(header, (line[: len(header)] for line in manifest.funnel()))
