"""The steps that `curate: true` adds to the pool's stages."""

import polars as pl

from han2han_assets.datasets.pool import curation_repairs as repairs
from han2han_assets.datasets.pool import curation_rules as rules
from han2han_assets.korean.scripts import without_whitespace
from han2han_assets.pipeline.steps import Add, Filter, Map, Step, Steps, Tally, Value, evaluate

target, mended, released, why = map(pl.col, ("target", "mended", "released", "evidence"))

# Each rule gives its evidence in the column `released`, or null. A sentence is counted under its first.
RULES: dict[str, tuple[str, Value]] = {
    "list_item": ("list item", rules.list_item(released)),
    "heading": ("heading", rules.heading(released)),
    "fragment": ("fragment of a sentence", rules.fragment(released)),
    "classical": ("mostly classical Chinese", rules.classical(released)),
    "gloss": ("a word beside its own reading", Map(rules.gloss, "released")),
}


def _repair(name: str, value: pl.Expr) -> Steps:
    """Return the steps that replace `target`, and count the sentences that change."""
    return [Add("mended", value), Tally(f"repaired_{name}", mended != target), Add("target", mended)]


def _filters() -> Steps:
    steps: list[Step] = [Add("released", repairs.unified(target))]
    for name, (description, evidence) in RULES.items():
        steps += [Add("evidence", evidence), Filter(name, description, why.is_not_null(), why=why)]
    return steps


REPAIRS = [
    *_repair("characters", repairs.with_plain_characters(target)),
    *_repair("page_marks", repairs.without_clear_page_marks(target)),
    *_repair("spaces", repairs.with_single_spaces(target)),
    *_repair("labels", repairs.without_label(target)),
]
FILTERS = _filters()
# After the reader, which takes a compatibility ideograph as a hint at its reading.
UNIFICATION = [
    *_repair("ideographs", repairs.unified(target)),
    Add("transcription", repairs.unified(pl.col("transcription"))),
]


def released_key(texts: pl.Series) -> pl.Series:
    """Return a key that is equal for sentences whose released forms differ only in whitespace."""
    return without_whitespace(texts.to_frame("target").select(repairs.unified(target)).to_series())


def broken_rule(texts: pl.Series) -> pl.Series:
    """Return the first rule that holds for each released sentence, with its evidence, or null."""
    rows = texts.to_frame("released")
    found = pl.DataFrame({name: evaluate(rows, evidence) for name, (_, evidence) in RULES.items()})
    return found.select(pl.coalesce(f"{name}: " + pl.col(name) for name in RULES)).to_series()
