"""The RLHF corpus's card and filtering statistics."""

import json
from typing import cast

from han2han_assets.datasets.masking import describe_masks
from han2han_assets.datasets.rlhf import invariants
from han2han_assets.datasets.rlhf.columns import COLUMNS, RELEASED
from han2han_assets.datasets.rlhf.recipe import RlhfRecipe
from han2han_assets.pipeline.build import Build
from han2han_assets.release.card import CardSection
from han2han_assets.release.counts import counts_of
from han2han_assets.release.markdown import FUNNEL, columns_table, paragraphs

PUBLISHED = {
    "rows": 107_172,
    "missing_core": 52,
    "too_short": 60,
    "broken": 3,
    "zero_tokens": 0,
    "too_long": 8,
    "duplicate": 41,
    "kept": 107_008,
}
_STATS = {
    "raw_rows": "rows",
    "kept_rows": "kept",
    "dropped_missing_core": "missing_core",
    "dropped_too_short": "too_short",
    "dropped_broken": "broken",
    "dropped_duplicates": "duplicate",
    "dropped_token_too_long": "too_long",
    "dropped_zero_token": "zero_tokens",
}


def filtering_stats(build: Build) -> str:
    counts, train = counts_of(build), build.table("train")
    stats = {name: counts[count] for name, count in _STATS.items()} | {
        "rows_with_nul": invariants.no_nul(train).height,
        "rows_with_invisible_chars": invariants.no_invisible_characters(train).height,
    }
    return json.dumps(stats | ({"synthetic": True} if build.sample else {}), indent=2) + "\n"


def describe(build: Build) -> CardSection:
    tokens = int(build.table("train").read("token_count").to_series().sum())
    card = paragraphs(
        f"Instruction data as running text, {tokens:,} tokens in all, for language modelling. The text is in NFC with "
        "plain newlines, and its control and zero-width characters are removed.",
        columns_table(COLUMNS, RELEASED),
        FUNNEL,
        describe_masks(cast(RlhfRecipe, build.section).mask, counts_of(build)),
    )
    return CardSection(card, {"tokens": tokens})
