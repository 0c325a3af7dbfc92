"""The pool's part of the dataset card, and the figures behind it."""

from dataclasses import replace
from typing import Any, cast

import polars as pl

from han2han_assets.datasets.pool import rules
from han2han_assets.datasets.pool.columns import COLUMNS, PAIR
from han2han_assets.datasets.pool.reader import BUILT_IN
from han2han_assets.datasets.pool.recipe import PoolRecipe
from han2han_assets.datasets.token_counts import count_tokens
from han2han_assets.inputs.pins import Pin
from han2han_assets.pipeline.build import Build
from han2han_assets.pipeline.dataset import Column
from han2han_assets.pipeline.steps import Map, Value
from han2han_assets.release.card import CardSection
from han2han_assets.release.counts import counts_of
from han2han_assets.release.markdown import FUNNEL, columns_table, escape, paragraphs, table

# The card's later counts depend on its private leakage inputs.
PUBLISHED = {
    "documents": 1_282_072,
    "not_public_domain": 670_922,
    "no_year": 1_091,
    "year_too_early": 3_202,
    "sentences": 2_832_865,
    "length": 1_167_531,
    "script": 911_452,
    "archive_marks": 206_156,
    "clean": 547_726,
    "duplicate": 12_313,
    "deduped": 535_413,
    "transcription_length": 0,
    "target_round_trip": 19_682,
    "transcription_round_trip": 0,
    "tokenizer_checked": 515_731,
}
_OF_SOURCES = {
    "source": "The source's name",
    "corpus": "The source's name",
    "okhc_id": "The source's name with the document's id in it",
    "copyright": "The source's licence",
}
_CURATED = (
    "The text was curated and repaired, so `target` is not quite as printed. Rules dropped headings, list items, "
    "fragments, classical text and glosses. Page marks, list labels and invisible characters were removed, and spaces, "
    "punctuation and compatibility ideographs have their plain forms."
)
_LEAKAGE = {
    "ledger": ("ledger of used documents", "ledger"),
    "eval_sentences": ("evaluation sentences", "eval_sentence"),
    "articles": ("evaluation articles", "article_sentence"),
    "demo_article": ("demo article", "demo_article"),
}


def describe(build: Build) -> CardSection:
    recipe, counts = cast(PoolRecipe, build.section), counts_of(build)
    checked = {role: bool(build.pins(role)) for role in _LEAKAGE}
    usable = build.table("leak_free").record.total("groups")
    splits = {split: _by_corpus(build, split) for split in ("train", "eval")}
    copyright_ = _copyright(build)
    drawn = [
        (
            split,
            row["corpus"],
            usable.get(row["corpus"], 0),
            row["sentences"],
            row["documents"],
            "{first_year} to {last_year}".format(**row),
        )
        for split, rows in splits.items()
        for row in rows
    ]
    removed = [
        (description, counts[reason] if checked[role] else "not checked")
        for role, (description, reason) in _LEAKAGE.items()
    ]
    card = paragraphs(
        "Sentences printed in mixed Hanja and Hangul, each paired with a reading in Hangul alone.",
        *([_of_frozen(build)] if recipe.eval_from else []),
        *([_CURATED] if recipe.curate else []),
        columns_table(_columns(recipe), PAIR),
        f"The readings were made by {_reader(recipe)}. Hanja left unread in the sentences that passed the tokenizer "
        f"check: {counts['unread_hanja']:,}.",
        "### Copyright field",
        _admitted(recipe),
        table(["corpus", "value", "documents"], [row.values() for row in copyright_]),
        FUNNEL,
        "### Draw",
        _how_drawn(recipe),
        table(["split", "corpus", "usable sentences", "sentences", "documents", "years"], drawn),
        "### Leakage",
        "The pool was compared with the private inputs counted below. Nothing of them is included."
        if any(checked.values())
        else "**Leakage was not checked.** The recipe named no private evaluation data to compare with.",
        table(["input", "sentences removed"], removed),
    )
    leakage = {role: "checked" if done else "not checked" for role, done in checked.items()}
    facts = {"copyright": copyright_, "usable_by_corpus": usable, **splits, "leakage": leakage}
    names = [*(["OKHC"] if recipe.files else []), *(source.name for source in recipe.sources)]
    return CardSection(card, facts, title=f"Hanja-Hangul sentences from {', '.join(names)}" if recipe.sources else "")


def _of_frozen(build: Build) -> str:
    values = build.table("eval").read("copyright").to_series().unique().sort()
    return (
        "**Eval is that of another build**, whose rules, repairs and reader may differ. What this card says of those, "
        f"and of copyright, describes train. The `copyright` of eval is {escape(', '.join(values))}."
    )


def _how_drawn(recipe: PoolRecipe) -> str:
    by_documents = "The last document of a quota is cut to fit."
    by_coverage = "Each quota takes the sentences that add the most widely used Hanja pairs, not whole documents."
    sentences = (
        f"Documents are ordered by SHA-256 of the seed ({recipe.seed}) and their id.",
        "Eval is given." if recipe.eval_from else "The first ones fill eval.",
        "The others fill one train quota for each corpus, in proportion to its usable sentences and capped at "
        f"{recipe.max_corpus_share * 100:g}% of train.",
        by_coverage if recipe.draw == "coverage" else by_documents,
        f"A drawn document gives at most {recipe.max_per_document:,} sentences." if recipe.max_per_document else "",
        "No document is in both splits. Train passes over each sentence that reads as an eval sentence, quotes one or "
        f"has a 4-gram Jaccard of {recipe.min_twin_jaccard} or more with one, and over reprints of the eval documents.",
    )
    return " ".join(filter(None, sentences))


def _admitted(recipe: PoolRecipe) -> str:
    if not recipe.sources:
        return "Only text marked Public Domain is used."
    own = (
        f"The text of {escape(', '.join(source.name for source in recipe.sources))} is used on the terms stated for it."
    )
    return f"{own} Of the files in the OKHC layout, only text marked Public Domain is used." if recipe.files else own


def _columns(recipe: PoolRecipe) -> dict[str, Column]:
    """Return the columns as they are filled from the recipe's sources."""
    own = {
        name: f"{text}, or {COLUMNS[name].description.replace('The', 'the', 1)}" if recipe.files else text
        for name, text in _OF_SOURCES.items()
    }
    return COLUMNS | {name: replace(COLUMNS[name], description=text) for name, text in own.items() if recipe.sources}


def measures(tokenizer: Pin) -> dict[str, Value]:
    target = pl.col("target")
    return {
        "year": pl.col("year"),
        "length in characters": rules.length(target),
        "Hanja ratio": Map(rules.hanja_ratio, "target"),
        "length in tokens": count_tokens("target", tokenizer).value,
    }


def _reader(recipe: PoolRecipe) -> str:
    if recipe.reader != BUILT_IN:
        return f"`{recipe.portable()['reader']}`"
    overrides = f", with the recipe's {len(recipe.readings):,} overrides" if recipe.readings else ""
    return f"the built-in dictionary reader of han2han-assets{overrides}"


def _copyright(build: Build) -> list[dict[str, Any]]:
    values = ("corpus", "copyright")
    batches = build.table("raw_okhc").batches(*values)
    return (
        pl.concat(batch.group_by(values).len("documents") for batch in batches)
        .group_by(values)
        .sum()
        .sort(values)
        .to_dicts()
    )


def _by_corpus(build: Build, split: str) -> list[dict[str, Any]]:
    year = pl.col("year")
    rows = build.table(split).read("corpus", "okhc_id", "year").group_by("corpus")
    summary = rows.agg(
        sentences=pl.len(), documents=pl.col("okhc_id").n_unique(), first_year=year.min(), last_year=year.max()
    )
    return summary.sort("sentences", "corpus", descending=[True, False]).to_dicts()
