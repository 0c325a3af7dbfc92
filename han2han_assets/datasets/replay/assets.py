"""The stages of the replay turns from open-korean-instructions."""

from collections.abc import Iterator
from functools import partial

import polars as pl

from han2han_assets.datasets import masking
from han2han_assets.datasets.masking import Masks
from han2han_assets.datasets.replay import card, invariants, sample, turns
from han2han_assets.datasets.replay.recipe import ReplayRecipe
from han2han_assets.inputs.frames import read_rows
from han2han_assets.inputs.pins import Pin, Pins
from han2han_assets.inputs.upstreams import INSTRUCTIONS
from han2han_assets.korean.scripts import WHITESPACE
from han2han_assets.pipeline.dataset import Dataset, Export
from han2han_assets.pipeline.steps import Add, Draw, Filter, Steps
from han2han_assets.storage.table import Table
from han2han_assets.text.chat import ASSISTANT, SYSTEM, USER

REPLAY = Dataset(
    name="replay",
    title="Han2Han RL data",
    section=ReplayRecipe,
    columns=turns.COLUMNS,
    folder="han2han-rl-data",
    reuse=True,
    redact=masking.redact,
    measures=card.measures,
    write_sample=sample.write_instructions,
    published={"empty": 0},
    group="constituent",
)
REPLAY.input(partial(turns.pin_labelled, "replay.files", INSTRUCTIONS, "open_kor_instructions"), "files")
TAGS = {SYSTEM: "<sys>", USER: "<usr>", ASSISTANT: "<bot>"}

text = pl.col("text")


@REPLAY.source(columns=("text", "constituent"), counted_as="rows")
def raw(file: Pin) -> Iterator[pl.DataFrame]:
    """One row is a conversation in the input files, with a tag before each turn."""
    for rows in read_rows(file, ["text", "source"], optional=["source"]):
        yield rows.select("line", text.fill_null(""), constituent=pl.col("source").fill_null("unnamed"))


@REPLAY.stage(raw, columns=(SYSTEM, USER, ASSISTANT, "constituent"), nullable=(SYSTEM,), counted_as="usable")
def single_turn(own_rules: Steps, files: Pins) -> Steps:
    """One row is one input and its target, with the row's own instruction if it has one."""
    systems, users, bots = (text.str.count_matches(tag, literal=True) for tag in TAGS.values())
    tags_fit = (users == 1) & (bots == 1) & (systems <= 1)
    in_order = text.str.contains(r"(?s)^\s*<(usr|sys)>") & ~text.str.contains("(?s)<bot>.*<(usr|sys)>")
    tags = pl.format("{} <usr>, {} <bot> and {} <sys>", users, bots, systems)

    def after(tag: str) -> pl.Expr:
        rest = text.str.split(tag).list.get(1, null_on_oob=True)
        return rest.str.split("|".join(TAGS.values()), literal=False).list.first().str.strip_chars(WHITESPACE)

    return [
        Filter(
            "not_single_turn",
            "not one question followed by one answer",
            ~(tags_fit & in_order),
            why=pl.when(tags_fit)
            .then(pl.lit("the answer is not last, or text stands before the first tag"))
            .otherwise(tags),
        ),
        *(Add(role, after(tag)) for role, tag in TAGS.items()),
        turns.EMPTY,
        turns.broken(*TAGS),
        *turns.under_own_rules(own_rules, files),
    ]


@REPLAY.stage(single_turn, columns=turns.RELEASED, counted_as="validation")
def validation(
    single_turn: Table, validation_size: int, generic_prompts: list[str], seed: int, mask: Masks, files: Pins
) -> Steps:
    """One row is a validation example, framed as a system, a user and an assistant turn."""
    return [
        Draw(lambda: turns.first_of(turns.shuffled(single_turn, seed), validation_size, "replay.validation_size")),
        *turns.Framing(pl.col(SYSTEM), generic_prompts, seed, mask, files).steps("validation"),
    ]


@REPLAY.stage(single_turn, columns=turns.RELEASED, counted_as="train")
def train(
    single_turn: Table,
    validation: Table,
    train_size: int,
    generic_prompts: list[str],
    seed: int,
    mask: Masks,
    files: Pins,
) -> Steps:
    """One row is a training example in the same form, whose user turn is not in validation."""
    framing = turns.Framing(pl.col(SYSTEM), generic_prompts, seed, mask, files)

    def draw() -> pl.Series:
        return framing.draw_train(
            single_turn, turns.shuffled(single_turn, seed), validation, train_size, "replay.train_size"
        )

    return [Draw(draw), *framing.steps("train")]


REPLAY.release(
    {
        "replay/train.parquet": Export(train, "replay chat turns", "replay", "train"),
        "replay/validation.parquet": Export(validation, "held-out chat turns", "replay", "validation"),
    },
    card.describe_replay,
)
invariants.declare(REPLAY, train, validation)
