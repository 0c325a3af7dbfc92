"""`han2han prompts` and `han2han score`."""

import json
from collections.abc import Sequence

import click

from han2han_assets.cli.terminal import errors, say
from han2han_assets.datasets.pool.reader import column_reader
from han2han_assets.datasets.pool.recipe import PoolRecipe
from han2han_assets.evaluation.answers import read_answers
from han2han_assets.evaluation.metrics import METRICS, score_answers
from han2han_assets.evaluation.prompts import DIRECTIONS, draw_prompts, eval_sentences
from han2han_assets.inputs.pins import InputFile
from han2han_assets.pipeline.build import Build
from han2han_assets.recipe import Recipe
from han2han_assets.release.manifest import labelled
from han2han_assets.text.tokenizer import Tokenizer, load_tokenizer


def prompts(recipe: Recipe, *, size: int, seed: int) -> None:
    build = recipe.released("pool")
    drawn = draw_prompts(eval_sentences(build), _tokenizer(build), size, seed)
    if build.sample:
        say("Note: these prompts are from the synthetic sample.", "yellow", to=errors)
    for prompt in drawn:
        click.echo(json.dumps(prompt.row(), ensure_ascii=False).encode())  # UTF-8, whatever the locale


def score(recipe: Recipe, file: InputFile, *, size: int, seed: int, as_json: bool) -> None:
    build = recipe.released("pool")
    assert isinstance(build.section, PoolRecipe)
    tokenizer, read = _tokenizer(build), column_reader(build.section.reader, build.section.readings)
    drawn = draw_prompts(eval_sentences(build), tokenizer, size, seed)
    scores = score_answers(drawn, read_answers(file, drawn), read, tokenizer.count)
    if as_json:
        click.echo(json.dumps({"size": size, "seed": seed, "sample": build.sample, "scores": scores}, indent=2))
        return
    rows = [
        (way.title, *("-" if value is None else f"{value:.3f}" for value in scores[way.name].values()))
        for way in DIRECTIONS
    ]
    say(labelled(f"{size:,} eval sentences, seed {seed}", build.sample), "bold")
    _print_columns([("direction", *METRICS), *rows])
    say("Han2Han's formulas are unpublished and may differ: see docs/evaluation.md.", "dim")


def _print_columns(rows: Sequence[Sequence[str]]) -> None:
    """Tighter than a ruled table, so that it fits 80 columns."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        say("  ".join(map(str.ljust, row, widths)).rstrip())


def _tokenizer(build: Build) -> Tokenizer:
    (pin,) = build.pins("tokenizer")
    return load_tokenizer(pin)
