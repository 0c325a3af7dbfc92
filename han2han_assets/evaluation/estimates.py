"""Means over sentences, with intervals from resampling their documents, whose sentences rise and fall together."""

from typing import NamedTuple

import numpy as np
import numpy.typing as npt
import polars as pl

from han2han_assets.evaluation.metrics import OF_A_SENTENCE

METRICS = (*OF_A_SENTENCE, "hanja_f1")
RESAMPLES = 2000

Draws = npt.NDArray[np.float64]  # the value on the sentences as they are, then on each resample


class Estimate(NamedTuple):
    value: float
    interval: tuple[float, float] | None  # 95%; one document gives none


Estimates = dict[str, Estimate]  # of the metrics that apply


def estimates(scored: pl.DataFrame) -> Estimates:
    """Return the means of one direction's scored answers."""
    return {name: _estimate(draws) for name, draws in _resampled(scored).items()}


def differences(scored: pl.DataFrame, other: pl.DataFrame) -> Estimates:
    """Return how far the first answers are ahead of others to the same prompts. Both get the same resamples."""
    ours, theirs = _resampled(scored), _resampled(other)
    return {name: _estimate(ours[name] - theirs[name]) for name in ours if name in theirs}


def in_words(estimate: Estimate | None) -> str:
    if estimate is None:
        return "-"
    return f"{estimate.value:z.3f}" + (" ({:z.3f}, {:z.3f})".format(*estimate.interval) if estimate.interval else "")


def _resampled(scored: pl.DataFrame) -> dict[str, Draws]:
    metrics = pl.col(OF_A_SENTENCE)
    documents = scored.group_by("okhc_id").agg(metrics.sum(), metrics.count().name.suffix(" count")).sort("okhc_id")
    count = documents.height
    weights = np.ones((1 + RESAMPLES * (count > 1), count))
    weights[1:] = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), len(weights) - 1)
    with np.errstate(invalid="ignore"):
        means = {
            name: (weights @ documents[name].to_numpy()) / (weights @ documents[f"{name} count"].to_numpy())
            for name in OF_A_SENTENCE
        }
    if not np.isnan((recall := means["hanja_recall"])[0]):
        means["hanja_precision"] = precision = np.nan_to_num(means["hanja_precision"])  # no Hanja earns nothing
        means["hanja_f1"] = 2 * precision * recall / np.maximum(precision + recall, 1e-12)
    return {name: draws for name, draws in means.items() if not np.isnan(draws[0])}


def _estimate(draws: Draws) -> Estimate:
    if len(draws) == 1:
        return Estimate(float(draws[0]), None)
    low, high = np.nanquantile(draws[1:], [0.025, 0.975])
    return Estimate(float(draws[0]), (float(low), float(high)))
