"""The Keural corpus's card, with the evaluation that the original card leaves pending."""

from typing import Any, cast

import polars as pl

from han2han_assets.datasets.keural import turns
from han2han_assets.datasets.keural.columns import COLUMNS, LANGUAGES, RELEASED, SPLITS
from han2han_assets.datasets.keural.invariants import measured_korean_share
from han2han_assets.datasets.keural.recipe import KeuralRecipe
from han2han_assets.datasets.masking import describe_masks
from han2han_assets.pipeline.build import Build
from han2han_assets.release.card import CardSection
from han2han_assets.release.counts import counts_of
from han2han_assets.release.markdown import FUNNEL, code_block, columns_table, escape, paragraphs, table
from han2han_assets.storage.table import Table
from han2han_assets.text.chat import ASSISTANT, USER, plain_text
from han2han_assets.text.draws import draw_order
from han2han_assets.text.same_text import opening_key

PUBLISHED = {"collected": 300_000, "distinct": 295_121, "hanja": 4_470, "repetition": 5, "kept": 290_636}

_DIVERSITY_ROWS = 1000


def describe(build: Build) -> CardSection:
    recipe, counts, rows = cast(KeuralRecipe, build.section), counts_of(build), build.table("assigned")
    sources = _by_source(rows, recipe.seed)
    share = measured_korean_share(rows)
    benchmarks = [file.name for file in build.pins("benchmarks")]
    example = pl.Series("messages", [[{"role": USER, "content": "U"}, {"role": ASSISTANT, "content": "A"}]]).to_frame()

    def view(*keys: str) -> str:
        return table([key.replace("_", " ") for key in keys], [[source[key] for key in keys] for source in sources])

    card = paragraphs(
        f"Conversations for fine-tuning, {share:.1%} of them Korean and the rest English, as measured from their text.",
        columns_table(COLUMNS, RELEASED),
        "`text` has this layout:",
        code_block("text", example.select(turns.ENCODINGS[recipe.encoding].encode(pl.col("messages"))).item()),
        FUNNEL,
        describe_masks(recipe.mask, counts),
        "### Rows and tokens",
        "Dialogues that open with the same user turn are in one split.",
        view("source", "lang", "license", *SPLITS, "tokens", "median_tokens", "max_tokens"),
        "### Diversity",
        f"Measured on up to {_DIVERSITY_ROWS:,} seeded rows of each source: the shares of first user turns, and of "
        "word pairs, that are distinct. The second falls as a sample grows, so compare sources of like size.",
        view("source", "mean_turns", "distinct_openings", "distinct_word_pairs"),
        "### Contamination",
        f"{counts['contaminated']:,} dialogues were removed for overlapping with {escape(', '.join(benchmarks))}."
        if benchmarks
        else "**Contamination was not checked.** The recipe named no benchmark to compare with.",
    )
    facts = {"korean_share": round(share, 4), "sources": sources, "contamination": benchmarks or "not checked"}
    return CardSection(card, facts, [lang for lang in LANGUAGES if any(row["lang"] == lang for row in sources)])


def _by_source(rows: Table, seed: int) -> list[dict[str, Any]]:
    index = rows.read("id", "source", "lang", "license", "split", "token_count").with_row_index()
    tokens = pl.col("token_count")
    summary = index.group_by("source", "lang", "license", maintain_order=True).agg(
        *((pl.col("split") == split).sum().alias(split) for split in SPLITS),
        tokens=tokens.sum(),
        median_tokens=tokens.median().cast(pl.Int64),
        max_tokens=tokens.max(),
    )
    return [
        source | _diversity(rows, index.filter(source=source["source"], lang=source["lang"]), seed)
        for source in summary.to_dicts()
    ]


def _diversity(rows: Table, index: pl.DataFrame, seed: int) -> dict[str, float]:
    some = rows.take(index["index"].gather(draw_order(index["id"], seed).head(_DIVERSITY_ROWS)), ["messages"])
    words = some.select(word=plain_text(pl.col("messages")).str.extract_all(r"\w+")).with_row_index().explode("word")
    pairs = words.select(pl.col("word") + " " + pl.col("word").shift(-1).over("index")).to_series().drop_nulls()
    return {
        "mean_turns": round(float(some["messages"].list.len().sum()) / some.height, 1),
        "distinct_openings": round(opening_key(some["messages"]).n_unique() / some.height, 3),
        "distinct_word_pairs": round(pairs.n_unique() / max(len(pairs), 1), 3),
    }
