"""Pins the pool's inputs."""

from han2han_assets.pool.reader import code_pins
from han2han_assets.pool.recipe import PRIVATE, PoolRecipe
from han2han_assets.sources.pins import Inputs, Resolver


def pin(recipe: PoolRecipe, resolver: Resolver) -> Inputs:
    unnamed = {"name": PRIVATE, "repository": None}
    private = {
        role: tuple(pin.model_copy(update=unnamed) for pin in resolver.files(f"pool.leakage.{role}", names))
        for role, names in recipe.leakage
    }
    tokenizer = resolver.tokenizer("pool.tokenizer", recipe.tokenizer)
    reader_code = code_pins(recipe.reader)
    return {
        "files": resolver.files("pool.files", recipe.files),
        "tokenizer": tokenizer,
        "reader_code": reader_code,
        **private,
    }
