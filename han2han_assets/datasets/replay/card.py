"""The replay set's parts of the dataset card."""

from typing import cast

import polars as pl

from han2han_assets.datasets.masking import describe_masks
from han2han_assets.datasets.replay.recipe import KomagpieRecipe, ReplayRecipe
from han2han_assets.datasets.replay.turns import COLUMNS, RELEASED
from han2han_assets.pipeline.build import Build
from han2han_assets.pipeline.steps import Value
from han2han_assets.release.card import CardSection
from han2han_assets.release.counts import counts_of
from han2han_assets.release.markdown import FUNNEL, columns_table, paragraphs, table
from han2han_assets.text.chat import content

_SPLITS = ("train", "validation")


def describe_replay(build: Build) -> CardSection:
    recipe, counts = cast(ReplayRecipe, build.section), counts_of(build)
    groups = {stage: build.table(stage).record.total("groups") for stage in ("raw", "single_turn", *_SPLITS)}
    constituents = [(name, *(found.get(name, 0) for found in groups.values())) for name in groups["raw"]]
    prompts = [(split, counts[f"{split}_own_prompt"], counts[f"{split}_generic_prompt"]) for split in _SPLITS]
    card = paragraphs(
        "Single exchanges of instruction following. A row's own instruction is its system turn; a row without one "
        f"gets one of the recipe's {len(recipe.generic_prompts)} generic prompts.",
        columns_table(COLUMNS, RELEASED),
        FUNNEL,
        "### Draw",
        f"Rows are ordered by SHA-256 of the seed ({recipe.seed}) and their number. Validation takes the first, and "
        "train the next ones whose user turn is not in validation.",
        table(["constituent", "rows", "usable", *_SPLITS], constituents),
        table(["split", "own instruction", "generic prompt"], prompts),
        describe_masks(recipe.mask, counts),
    )
    return CardSection(card, {"constituents": groups})


def describe_komagpie(build: Build) -> CardSection:
    recipe = cast(KomagpieRecipe, build.section)
    card = paragraphs(
        "Single exchanges to add to the replay rows. Every system turn is a generic prompt.",
        columns_table(COLUMNS, RELEASED),
        FUNNEL,
        "### Draw",
        f"In the order of seed {recipe.split_seed}, {recipe.validation_share * 100:g}% of the rows are set aside, and "
        f"at least {recipe.validation_size:,}. With seed {recipe.seed}, validation is drawn from those and train from "
        "the rest. No user turn is in both.",
        describe_masks(recipe.mask, counts_of(build)),
    )
    return CardSection(card, {})


def measures() -> dict[str, Value]:
    lengths = pl.col("messages").list.eval(content.str.len_chars())
    return {"characters in the user turn": lengths.list.get(1), "characters in the assistant turn": lengths.list.get(2)}
