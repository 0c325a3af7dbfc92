"""What `curate` and `draw: coverage` do to the baseline's scores: python benchmarks/ablations.py RECIPE

Every recipe is scored on one frozen eval. A plain character 4-gram is run beside the baseline, for scale.
"""

import argparse
import math
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

import polars as pl

from han2han_assets.evaluation.baseline import Converter
from han2han_assets.evaluation.directions import TO_HANJA
from han2han_assets.evaluation.estimates import differences, estimates, in_words
from han2han_assets.evaluation.metrics import score_answers
from han2han_assets.evaluation.prompts import draw_prompts
from han2han_assets.korean.reading import transcribe_column
from han2han_assets.orchestration.run import Run
from han2han_assets.recipe import load_recipe

VARIANTS = {40_000: ("", "curate=true", "draw=coverage"), 6400: ("", "curate=true", "draw=coverage")}
ORDER, BEAM, DISCOUNT = 4, 6, 0.75


class FourGram:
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

    def convert(self, readings: pl.Series) -> pl.Series:
        return pl.Series(map(self._convert, readings))

    def _convert(self, reading: str) -> str:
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


def splits(recipe: Path, out: Path, *keys: str) -> tuple[pl.DataFrame, pl.DataFrame]:
    run = Run(load_recipe(recipe, out=out, overrides=[f"pool.{key}" for key in keys if key]).build("pool"))
    run.pin()
    tables = {name: run.stage(name).table for name in run.build.dataset.stages}
    return tables["train"].read(), tables["eval"].read()


def scored(model: type[Converter | FourGram], train: pl.DataFrame, held_out: pl.DataFrame) -> pl.DataFrame:
    prompts, began = draw_prompts(held_out, directions=[TO_HANJA.name]), time.perf_counter()
    outputs = model(train).convert(prompts["input"])
    answered = prompts.with_columns(output=outputs, terminated=True, seconds=time.perf_counter() - began)
    return score_answers(answered, transcribe_column, None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print("| sentences | change | characters | Hanja F1 | against the card's | seconds |")
    with tempfile.TemporaryDirectory() as scratch:
        seed, frozen = f"seed={options.seed}", Path(scratch, "eval.parquet")
        splits(options.recipe, Path(scratch), seed)[1].write_parquet(frozen)
        for size, changes in VARIANTS.items():
            found: dict[str, pl.DataFrame] = {}
            for change, model in [*((change, Converter) for change in changes), ("", FourGram)]:
                keys = seed, f"eval_from={frozen}", f"train_size={size}", change
                train, held_out = splits(options.recipe, Path(scratch), *keys)
                rows = found[label := change if model is Converter else "4-gram"] = scored(model, train, held_out)
                figures = (in_words(each["hanja_f1"]) for each in (estimates(rows), differences(rows, found[""])))
                characters, seconds = train["target"].str.len_chars().sum(), rows["seconds"][0]
                print(f"| {size:,} | {label} | {characters:,} | {' | '.join(figures)} | {seconds:.1f} |")


if __name__ == "__main__":
    main()
