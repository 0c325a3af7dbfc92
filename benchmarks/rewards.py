"""What the reward pays for ways around the task, and how fast: python benchmarks/rewards.py EVAL.parquet"""

import random
import sys
import time
from collections.abc import Callable

import numpy as np
import polars as pl

from han2han_assets.evaluation import reward
from han2han_assets.evaluation.directions import DIRECTIONS

rng = random.Random(0)
rows = pl.read_parquet(sys.argv[1])
spelt = dict(
    pair
    for pair in zip(*("".join(rows[name]) for name in ("transcription", "target")), strict=True)
    if pair[0] != pair[1]
)


def two_misses(given: str, wanted: str) -> str:
    due = [place for place, (old, new) in enumerate(zip(given, wanted, strict=True)) if old != new]
    missed = rng.sample(due, min(2, len(due)))
    return "".join(("뷁" if "가" <= new <= "힣" else "龘") if at in missed else new for at, new in enumerate(wanted))


ANSWERS: dict[str, Callable[[str, str], str]] = {
    "the reference": lambda given, wanted: wanted,
    "two wrong characters": two_misses,
    "a copy of the input": lambda given, wanted: given,
    "empty": lambda given, wanted: "",
    "the reference twice": lambda given, wanted: wanted * 2,
    "only the converted characters": lambda given, wanted: "".join(
        new for old, new in zip(given, wanted, strict=True) if old != new
    ),
    "the reference, with every other syllable in Hanja too": lambda given, wanted: "".join(
        spelt.get(each, each) for each in wanted
    ),
}

for way in DIRECTIONS.values():
    inputs, references, honest = rows[way.given].to_list(), rows[way.wanted].to_list(), None
    prompts = [[{"role": "user", "content": text}] for text in inputs]
    for name, answer in ANSWERS.items():
        answers, began = list(map(answer, inputs, references)), time.process_time()
        found = np.array(reward(answers, prompts=prompts, reference=references))
        seconds, honest = time.process_time() - began, found if answer is two_misses else honest
        below = "" if honest is None else f", under two wrong characters in {(found < honest).mean():.1%}"
        print(f"{way.title}, {name}: {found.mean():.3f}{below}; {seconds:.2f} CPU s for {len(found):,}")
