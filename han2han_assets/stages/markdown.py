"""Markdown in which data stays text."""

import re
from collections.abc import Iterable, Sequence

from han2han_assets.errors import printable
from han2han_assets.stages.manifest import Manifest

_MARKUP = re.compile(r"[\\`*\[\]<>|&~$#!{}@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


def escape(value: object) -> str:
    text = f"{value:,}" if type(value) is int else "" if value is None else str(value)
    return _MARKUP.sub(r"\\\g<0>", printable(text))


def table(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    body = [list(row) for row in rows]
    rule = ["--:" if body and type(body[0][index]) is int else "---" for index in range(len(header))]
    lines = [[*map(escape, header)], rule, *([*map(escape, row)] for row in body)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def funnel_table(manifest: Manifest) -> str:
    rows = [
        (stage.name, f"dropped: {drop.says}", drop.rows) if drop else (stage.name, "kept", stage.rows)
        for stage, drop in manifest.funnel()
    ]
    return table(["stage", "rows", "count"], rows)
