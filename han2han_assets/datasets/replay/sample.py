"""Writes the synthetic samples of both halves, in their upstreams' layouts."""

import random
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from han2han_assets.datasets.synthetic_chat import exchange
from han2han_assets.inputs.upstreams import INSTRUCTIONS, KOMAGPIE

_ROWS = 6000
_LAYOUTS = (
    *["<usr> {0}\n<bot> {1}"] * 15,
    "<usr> {0}\n<sys> 세 문장으로 답하시오.\n<bot> {1}",
    "<sys>여행 안내원으로서 답하시오.\n<usr> {0}\n<bot> {1}",
    "<usr> {0}\n<bot> {1}\n<usr> 고맙습니다.\n<bot> 천만에요.",
    "<usr> {0}\n<bot> ",
    "<usr> {0}\n<bot> \ufffd{1}",
)


def write_instructions(folder: Path) -> dict[str, Any]:
    rng = random.Random(1)
    texts = [_LAYOUTS[number % len(_LAYOUTS)].format(*exchange(rng)) for number in range(_ROWS)]
    sources = ["synthetic-a" if number % 3 else "synthetic-b" for number in range(_ROWS)]
    pl.DataFrame({"source": sources, "text": texts}).write_ndjson(folder / "synthetic_instructions.json")
    return {"files": ["synthetic_instructions.json"], "copy_of": INSTRUCTIONS.repository, "license": None}


def write_komagpie(folder: Path) -> dict[str, Any]:
    rng = random.Random(2)
    pairs = [exchange(rng) for _ in range(_ROWS)]
    rows = [
        {"instruction": question, "output": {0: " ", 1: "\ufffd"}.get(number % 50, answer)}
        for number, (question, answer) in enumerate(pairs)
    ]
    pq.write_table(pa.Table.from_pylist(rows), folder / "synthetic_komagpie.parquet")
    return {"files": ["synthetic_komagpie.parquet"], "copy_of": KOMAGPIE.repository, "license": None}
