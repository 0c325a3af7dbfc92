"""Writes the RLHF corpus's synthetic sample."""

import random
from pathlib import Path
from typing import Any

import polars as pl

from han2han_assets.datasets.sample_tokenizer import IGNORED, write_byte_level
from han2han_assets.datasets.synthetic_chat import exchange


def write(folder: Path) -> dict[str, Any]:
    rng = random.Random(3)
    pairs = [exchange(rng) for _ in range(3000)]
    question, answer = pairs[0]
    pairs[100:100] = [
        (question, answer),
        (question, " "),
        (question, "문의는 help@example.com으로 보내 주세요."),
        ("짧은 질문", "답"),
        (question, f"{answer}\ufffd"),
        (question, f"\u200b{answer} 끝."),
        (IGNORED * 15, IGNORED * 15),
        (question, " ".join(text for _, text in pairs[:40])),
    ]
    rows = [
        {"instruction": instruction, "input": "" if number % 5 < 4 else "초보자입니다.", "output": output}
        for number, (instruction, output) in enumerate(pairs)
    ]
    pl.DataFrame(rows).write_ndjson(folder / "synthetic_rlhf.jsonl")
    write_byte_level(folder / "bytes_tokenizer.json")
    return {
        "files": ["synthetic_rlhf.jsonl"],
        "tokenizer": "bytes_tokenizer.json",
        "source_dataset": "synthetic sample",
    }
