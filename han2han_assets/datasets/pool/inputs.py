"""Pins the pool's inputs."""

import polars as pl

from han2han_assets.datasets.pool import leakage
from han2han_assets.datasets.pool.leakage import Pins
from han2han_assets.datasets.pool.ledger import load_ledger
from han2han_assets.datasets.pool.reader import column_reader
from han2han_assets.datasets.pool.recipe import PRIVATE, PoolRecipe
from han2han_assets.inputs.pins import Inputs
from han2han_assets.inputs.resolver import Resolver


def pin(recipe: PoolRecipe, resolver: Resolver) -> Inputs:
    tokenizer = resolver.tokenizer("pool.tokenizer", recipe.tokenizer)
    return {"files": resolver.files("pool.files", recipe.files), "tokenizer": tokenizer}


def pin_held_out(recipe: PoolRecipe, resolver: Resolver) -> Inputs:
    unnamed = {"name": PRIVATE, "repository": None}
    return {
        role: tuple(pin.model_copy(update=unnamed) for pin in resolver.files(f"pool.leakage.{role}", names))
        for role, names in recipe.leakage
    }


def preflight(
    ledger: Pins, eval_sentences: Pins, articles: Pins, demo_article: Pins, shingle_size: int, reader: str
) -> None:
    column_reader(reader, {})(pl.Series(dtype=pl.String))
    load_ledger(ledger, shingle_size)
    for files in (eval_sentences, articles, demo_article):
        leakage.load_texts(files)
