"""`han2han prompts` and `han2han baseline`."""

import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast

import polars as pl

from han2han_assets.cli.commands import EVAL_SIZE
from han2han_assets.cli.terminal import notify, progress_bars
from han2han_assets.datasets.pool.recipe import PoolRecipe
from han2han_assets.errors import UserError
from han2han_assets.evaluation.answers import read_prompts
from han2han_assets.evaluation.baseline import answer
from han2han_assets.evaluation.directions import DIRECTIONS
from han2han_assets.evaluation.prompts import ASKED, FORMATS, draw_prompts, with_budget
from han2han_assets.evaluation.released import ReleasedPool
from han2han_assets.inputs.pins import InputFile
from han2han_assets.recipe import Recipe


def released_pool(recipe: Recipe) -> ReleasedPool:
    section = cast(PoolRecipe, recipe.section("pool"))
    return ReleasedPool.find(Path(recipe.out), section if section.model_fields_set or not recipe.sample else None)


def prompts(
    recipe: Recipe, *, split: str, form: str | None, size: int | None, seed: int, directions: Sequence[str]
) -> None:
    pool, form = released_pool(recipe), form or {"train": "grpo", "eval": "eval"}[split]
    size = size or (EVAL_SIZE if (form, split) == ("eval", "eval") else None)
    drawn = draw_prompts(pool.split(split), size, seed, dict.fromkeys(directions or DIRECTIONS))
    if form == "eval":
        drawn = with_budget(drawn, pool.count_tokens)
        if not pool.count_tokens:
            notify("Note: the build's tokenizer is not at hand, so budgets count bytes.")
            notify("To name it, give a recipe, or --hub --set pool.tokenizer=PATH.")
    if pool.sample:
        notify("Note: these prompts are from the synthetic sample.")
    _print(drawn.select(FORMATS[form]))


def baseline(recipe: Recipe, file: Path) -> None:
    pool = released_pool(recipe)
    with TemporaryDirectory() as scratch:
        if str(file) != "-":
            asked = read_prompts(InputFile(path=file))
        elif sys.stdin.isatty():
            raise UserError("No prompts are given. Run: han2han prompts | han2han baseline > answers.jsonl")
        else:
            with (spooled := Path(scratch, "stdin.jsonl")).open("wb") as copy:
                shutil.copyfileobj(sys.stdin.buffer, copy)
            try:
                asked = read_prompts(InputFile(path=spooled))
            except UserError as error:
                raise UserError(str(error).replace(str(spooled), "Standard input")) from None
    with progress_bars():
        answered = answer(asked, pool.split("train"), pool.reader)
    _print(answered.select("id", "direction", ASKED.alias("messages"), "output", "terminated"))


def _print(rows: pl.DataFrame) -> None:
    """As JSON Lines in UTF-8, whatever the locale."""
    for some in rows.iter_slices():
        sys.stdout.buffer.write(some.write_ndjson().encode())
