"""Pins the pool's leakage inputs, and tries them before a build."""

from collections.abc import Callable
from functools import partial

import polars as pl

from han2han_assets.datasets.pool.leakage import load_phrases
from han2han_assets.datasets.pool.ledger import load_ledger
from han2han_assets.datasets.pool.reader import column_reader
from han2han_assets.datasets.pool.recipe import Leakage
from han2han_assets.inputs.pins import PRIVATE, Pins
from han2han_assets.inputs.resolver import Resolver
from han2han_assets.pipeline.file_keys import pin_files
from han2han_assets.workers import run_in_threads


def pin_private(role: str, resolver: Resolver, leakage: Leakage) -> Pins:
    """Pin one of the leakage inputs, under a name that says nothing."""
    pins = pin_files(resolver, f"pool.leakage.{role}", getattr(leakage, role), leakage.charset, leakage.rows)
    return tuple(pin.model_copy(update={"name": PRIVATE, "repository": None, "private": True}) for pin in pins)


def preflight(
    ledger: Pins,
    eval_sentences: Pins,
    articles: Pins,
    demo_article: Pins,
    shingle_size: int,
    terminators: str,
    curate: bool,
    reader: str,
) -> None:
    column_reader(reader, {})(pl.Series(dtype=pl.String))
    lists = [files for files in (eval_sentences, articles, demo_article) if files]
    loaders: list[Callable[[], object]] = [partial(load_ledger, ledger, shingle_size)]
    loaders += [partial(load_phrases, files, terminators, curate) for files in lists]
    list(run_in_threads(loaders))
