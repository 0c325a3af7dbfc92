"""The figures that the pool's stats and card give beside the funnel."""

from typing import Any

import polars as pl

from han2han_assets.pool.recipe import Leakage
from han2han_assets.stages.build import Build


def of(build: Build) -> dict[str, Any]:
    values = ("corpus", "copyright")
    slices = (
        batch.group_by(values).len("documents") for batch in build.table("raw_okhc").batches(*values, size=1 << 18)
    )
    return {
        "copyright": pl.concat(slices).group_by(values).sum().sort(values).to_dicts(),
        "usable_by_corpus": build.table("leak_free").record.total("groups"),
        "train": _by_corpus(build, "train"),
        "eval": _by_corpus(build, "eval"),
        "leakage": {role: "checked" if build.head.inputs[role] else "not checked" for role in Leakage.model_fields},
    }


def _by_corpus(build: Build, split: str) -> list[dict[str, Any]]:
    year = pl.col("year")
    rows = build.table(split).read("corpus", "okhc_id", "year").group_by("corpus")
    summary = rows.agg(
        sentences=pl.len(), documents=pl.col("okhc_id").n_unique(), first_year=year.min(), last_year=year.max()
    )
    return summary.sort("sentences", "corpus", descending=[True, False]).to_dicts()
