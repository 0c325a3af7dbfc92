"""The stages of the replay turns from KoMagpie."""

import math
from collections.abc import Iterator
from functools import partial

import polars as pl

from han2han_assets.datasets import masking
from han2han_assets.datasets.masking import Masks
from han2han_assets.datasets.replay import card, invariants, sample, turns
from han2han_assets.datasets.replay.recipe import KomagpieRecipe
from han2han_assets.inputs.frames import read_rows
from han2han_assets.inputs.pins import Pin, Pins
from han2han_assets.inputs.upstreams import KOMAGPIE as UPSTREAM
from han2han_assets.pipeline.dataset import Dataset, Export
from han2han_assets.pipeline.steps import Draw, Steps
from han2han_assets.storage.table import ROW, Table
from han2han_assets.text.chat import ASSISTANT, USER

KOMAGPIE = Dataset(
    name="komagpie",
    title="Han2Han RL data",
    section=KomagpieRecipe,
    columns=turns.COLUMNS,
    folder="han2han-rl-data",
    reuse=True,
    publishable=False,
    redact=masking.redact,
    measures=card.measures,
    write_sample=sample.write_komagpie,
)
KOMAGPIE.input(partial(turns.pin_labelled, "komagpie.files", UPSTREAM, "komagpie"), "files")
NO_INSTRUCTION = pl.lit(None, pl.String)


@KOMAGPIE.source(columns=(USER, ASSISTANT), nullable=(USER, ASSISTANT), counted_as="rows")
def raw(file: Pin) -> Iterator[pl.DataFrame]:
    """One row is an instruction and its output in the input files."""
    for rows in read_rows(file, ["instruction", "output"]):
        yield rows.rename({"instruction": USER, "output": ASSISTANT})


@KOMAGPIE.stage(raw, columns=(USER, ASSISTANT), counted_as="usable")
def filled(own_rules: Steps, files: Pins) -> Steps:
    """One row is an instruction and its output, neither empty."""
    return [turns.EMPTY, turns.broken(USER, ASSISTANT), *turns.under_own_rules(own_rules, files)]


@KOMAGPIE.stage(filled, counted_as="set_aside")
def set_aside(filled: Table, validation_share: float, validation_size: int, split_seed: int) -> Steps:
    """One row is an example that is kept out of train, for validation to be drawn from."""
    size = max(math.floor(len(filled) * validation_share + 1e-9), validation_size)
    return [Draw(lambda: turns.first_of(turns.shuffled(filled, split_seed), size, "komagpie.validation_size"))]


@KOMAGPIE.stage(set_aside, columns=turns.RELEASED, counted_as="validation")
def validation(
    set_aside: Table, validation_size: int, generic_prompts: list[str], seed: int, mask: Masks, files: Pins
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
    files: Pins,
) -> Steps:
    """One row is a training example in the same form, not set aside, whose user turn is not in validation."""
    framing = turns.Framing(NO_INSTRUCTION, generic_prompts, seed, mask, files)

    def draw() -> pl.Series:
        order = turns.shuffled(filled, seed)
        order = order.filter(~order.is_in(set_aside.read(ROW)[ROW].cast(order.dtype).implode()))
        return framing.draw_train(filled, order, validation, train_size, "komagpie.train_size")

    return [Draw(draw), *framing.steps("train")]


KOMAGPIE.release(
    {
        "replay/komagpie_train.parquet": Export(train, "more replay chat turns", "komagpie", "train"),
        "replay/komagpie_validation.parquet": Export(validation, "more held-out chat turns", "komagpie", "validation"),
    },
    card.describe_komagpie,
)
invariants.declare(KOMAGPIE, train, validation)
