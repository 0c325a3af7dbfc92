"""How many sentences of the card's draw teach as much as one of `draw: coverage`: python benchmarks/draws.py RECIPE

The judge is a character 4-gram that turns readings back into mixed script. It is not the RL run.
"""

import argparse
import math
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import polars as pl

from han2han_assets.orchestration.run import Run
from han2han_assets.recipe import load_recipe

ORDER, BEAM, DISCOUNT = 4, 6, 0.75


class Judge:
    """Interpolated absolute discounting, with a beam over the characters that each syllable was seen to stand for."""

    def __init__(self, train: pl.DataFrame) -> None:
        self.after: dict[str, Counter[str]] = defaultdict(Counter)
        self.spellings: dict[str, set[str]] = defaultdict(set)
        for target, reading in train.select("target", "transcription").rows():
            padded = "\n" * (ORDER - 1) + target
            for place, (character, syllable) in enumerate(zip(target, reading, strict=True)):
                self.spellings[syllable].add(character)
                for start in range(place, place + ORDER):
                    self.after[padded[start : place + ORDER - 1]][character] += 1
        self.totals = {history: counts.total() for history, counts in self.after.items()}

    def convert(self, reading: str) -> str:
        beam = [(0.0, "\n" * (ORDER - 1))]
        for syllable in reading:
            options = sorted(self.spellings.get(syllable, set()) | {syllable})
            best: dict[str, tuple[float, str]] = {}
            for score, text in beam:
                for character, chance in zip(options, self._chances(text[1 - ORDER :], options), strict=True):
                    grown = score + math.log(chance), text + character
                    best[state] = max(best.get(state := grown[1][1 - ORDER :], grown), grown)
            beam = sorted(best.values(), reverse=True)[:BEAM]
        return beam[0][1][ORDER - 1 :]

    def _chances(self, history: str, options: list[str]) -> list[float]:
        chances = [1e-5] * len(options)
        for start in range(len(history), -1, -1):
            if not (counts := self.after.get(history[start:])):
                break
            total, rest = self.totals[history[start:]], DISCOUNT * len(counts)
            chances = [
                (max(counts.get(each, 0) - DISCOUNT, 0) + rest * low) / total
                for each, low in zip(options, chances, strict=True)
            ]
        return chances


def hanja_f1(train: pl.DataFrame, held_out: pl.DataFrame) -> float:
    judge, right, written, due = Judge(train), 0, 0, 0
    for target, reading in held_out.select("target", "transcription").rows():
        for ours, theirs, syllable in zip(judge.convert(reading), target, reading, strict=True):
            right += ours == theirs != syllable
            written += ours != syllable
            due += theirs != syllable
    return 2 * right / (written + due)


def measure(recipe: Path, seed: int, draw: str, size: int) -> tuple[float, int]:
    """Return the judge's F1 after a draw of this size, and the draw's characters."""
    overrides = [f"pool.seed={seed}", f"pool.draw={draw}", f"pool.train_size={size}"]
    run = Run(load_recipe(recipe, overrides=overrides).build("pool"))
    run.pin()
    tables = {name: run.stage(name).table for name in run.build.dataset.stages}
    train = tables["train"].read()
    return hanja_f1(train, tables["eval"].read()), int(train["target"].str.len_chars().sum())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--documents", type=int, nargs="+", default=[5000, 10_000, 20_000, 40_000])
    parser.add_argument("--coverage", type=int, nargs="+", default=[1600, 3200, 6400])
    options = parser.parse_args()
    scores, characters = zip(
        *(measure(options.recipe, options.seed, "documents", n) for n in options.documents), strict=True
    )
    print("| draw | sentences | Hanja F1 | as many of the card's | for each sentence | for each character |")
    for size, score in zip(options.documents, scores, strict=True):
        print(f"| documents | {size:,} | {score:.3f} | | | |")
    for size in options.coverage:
        score, own = measure(options.recipe, options.seed, "coverage", size)
        # Between the measured sizes, F1 is taken to grow with the logarithm of the size. Outside them it is unknown.
        worth, text = (
            np.exp(np.interp(score, scores, np.log(sizes), np.nan, np.nan)) for sizes in (options.documents, characters)
        )
        print(f"| coverage | {size:,} | {score:.3f} | {worth:,.0f} | {worth / size:.1f}x | {text / own:.1f}x |")


if __name__ == "__main__":
    main()
