"""The stages of the replay turns from KoMagpie."""

import math
from collections.abc import Iterator
from functools import partial

import polars as pl

from han2han_assets.datasets import masking
from han2han_assets.datasets.masking import Masks
from han2han_assets.datasets.replay import card, invariants, sample, turns
from han2han_assets.inputs.pins import Pin
from han2han_assets.inputs.rows import read_rows
from han2han_assets.inputs.upstreams import KOMAGPIE as UPSTREAM
from han2han_assets.pipeline.build import Build
from han2han_assets.pipeline.dataset import Dataset
from han2han_assets.pipeline.steps import ROW, Draw, Steps
from han2han_assets.release.exports import Export, Release
from han2han_assets.storage.table import Table
from han2han_assets.text.chat import ASSISTANT, USER

KOMAGPIE = Dataset(
    name="komagpie",
    title="Han2Han RL data",
    folder="han2han-rl-data",
    columns=turns.COLUMNS,
    pin=turns.pin_files("komagpie", UPSTREAM, "komagpie"),
    shown=masking.shown,
    measures=card.measures,
    write_sample=sample.write_komagpie,
)
NO_INSTRUCTION = pl.lit(None, pl.String)


@KOMAGPIE.source(columns=(USER, ASSISTANT, "file", "line"), nullable=(USER, ASSISTANT), counted_as="rows")
def raw(file: Pin) -> Iterator[pl.DataFrame]:
    """One row is an instruction and its output in the input files."""
    for rows in read_rows(file.path, ["instruction", "output"]):
        yield rows.rename({"instruction": USER, "output": ASSISTANT})


@KOMAGPIE.stage(raw, columns=(USER, ASSISTANT), counted_as="usable")
def filled() -> Steps:
    """One row is an instruction and its output, neither empty."""
    return [turns.EMPTY, turns.broken(USER, ASSISTANT)]


@KOMAGPIE.stage(filled, counted_as="set_aside")
def set_aside(filled: Table, validation_share: float, validation_size: int, split_seed: int) -> Steps:
    """One row is an example that is kept out of train, for validation to be drawn from."""
    size = max(math.floor(len(filled) * validation_share + 1e-9), validation_size)
    return [Draw(lambda: turns.first_of(turns.shuffled(filled, split_seed), size, "komagpie.validation_size"))]


@KOMAGPIE.stage(set_aside, columns=turns.RELEASED, counted_as="validation")
def validation(
    set_aside: Table, validation_size: int, generic_prompts: list[str], seed: int, mask: Masks, files: tuple[Pin, ...]
) -> Steps:
    """One row is a validation example, framed as a system, a user and an assistant turn."""
    return [
        Draw(lambda: turns.shuffled(set_aside, seed).head(validation_size)),
        *turns.Framing(NO_INSTRUCTION, generic_prompts, seed, mask, files).steps("validation"),
    ]


@KOMAGPIE.stage(filled, columns=turns.RELEASED, counted_as="train")
def train(
    filled: Table,
    set_aside: Table,
    validation: Table,
    train_size: int,
    generic_prompts: list[str],
    seed: int,
    mask: Masks,
    files: tuple[Pin, ...],
) -> Steps:
    """One row is a training example in the same form, not set aside, whose user turn is not in validation."""
    framing = turns.Framing(NO_INSTRUCTION, generic_prompts, seed, mask, files)

    def draw() -> pl.Series:
        order = turns.shuffled(filled, seed)
        order = order.filter(~order.is_in(set_aside.read(ROW)[ROW].cast(order.dtype).implode()))
        return framing.draw_train(filled, order, validation, train_size, "komagpie.train_size")

    return [Draw(draw), *framing.steps("train")]


@KOMAGPIE.release
def release(train: Table, validation: Table, build: Build) -> Release:
    """The train and validation files, for local use: KoMagpie states no licence, so they are never published."""
    files = {
        "replay/komagpie_train.parquet": Export(train, "more replay chat turns", "komagpie", "train"),
        "replay/komagpie_validation.parquet": Export(validation, "more held-out chat turns", "komagpie", "validation"),
    }
    return Release(files, partial(card.describe_komagpie, build))


invariants.declare(KOMAGPIE, train, validation)
