"""The asset pool/baseline, which stands downstream of the pool as a user's own asset would."""

from typing import cast

import dagster as dg
import polars as pl

from han2han_assets.datasets.pool.reader import column_reader
from han2han_assets.datasets.pool.recipe import PoolRecipe
from han2han_assets.evaluation.baseline import answer
from han2han_assets.evaluation.directions import DIRECTIONS, TO_HANJA
from han2han_assets.evaluation.estimates import estimates, in_words
from han2han_assets.evaluation.metrics import score_answers
from han2han_assets.evaluation.prompts import draw_prompts
from han2han_assets.orchestration import metadata
from han2han_assets.orchestration.resources import OUTPUT, as_failure
from han2han_assets.orchestration.run import Run
from han2han_assets.orchestration.versions import code_versions
from han2han_assets.pipeline.build import Build
from han2han_assets.pipeline.code import code_of
from han2han_assets.release.manifest import labelled
from han2han_assets.storage.files import fingerprint

NAME = "baseline"


def baseline_of(build: Build) -> list[dg.AssetsDefinition]:
    """Return the asset, if the build is of a pool whose recipe asks for it."""
    if not (isinstance(build.section, PoolRecipe) and build.section.baseline):
        return []

    @dg.asset(
        key=["pool", NAME],
        description=labelled("One row is an eval prompt, answered by a small model trained on train.", build.sample),
        ins={"train": dg.AssetIn(["pool", "train"]), "held_out": dg.AssetIn(["pool", "eval"])},
        group_name="pool",
        code_version=_version(code_versions(build)),
        io_manager_key=OUTPUT,
        required_resource_keys={"pool"},
    )
    def baseline(
        context: dg.AssetExecutionContext, train: pl.DataFrame, held_out: pl.DataFrame
    ) -> dg.Output[pl.DataFrame]:
        run: Run = context.resources.pool
        with as_failure(), run.working_on(NAME):
            scored = _scored(train, held_out, cast(PoolRecipe, run.build.section))
            found = {way: estimates(scored.filter(direction=way)) for way in DIRECTIONS}
        shown = {name: found[TO_HANJA.name].get(f"hanja_{name}") for name in ("f1", "precision", "recall")}
        summary = ", ".join(f"{name} {in_words(estimate)}" for name, estimate in shown.items())
        run.remarks.append(f"Baseline on {held_out.height:,} eval sentences, Hangul to Hanja: {summary}.")
        figures: metadata.Metadata = {
            name if name.startswith(("hanja", "reading")) else f"{way}/{name}": estimate.value
            for way, each in found.items()
            for name, estimate in each.items()
        }
        shown_too: metadata.Metadata = {
            "with_intervals": summary,
            "train_sentences": train.height,
            "dagster/row_count": scored.height,
        }
        tags = {"dagster/code_version": _version(run.versions)}
        return dg.Output(scored, metadata=figures | shown_too | metadata.of_any(run, NAME), tags=tags)

    return [baseline]


def _scored(train: pl.DataFrame, held_out: pl.DataFrame, recipe: PoolRecipe) -> pl.DataFrame:
    read = column_reader(recipe.reader, recipe.readings)
    return score_answers(answer(draw_prompts(held_out), train, read), read, None)


def _version(versions: dict[str, str]) -> str:
    return fingerprint(code_of(_scored), versions["train"])[:12]
