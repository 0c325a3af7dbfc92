"""The RLHF corpus's stages: the card's content rule, then its six filters in order."""

from collections.abc import Iterator

import polars as pl
from pydantic import BaseModel

from han2han_assets.datasets import masking
from han2han_assets.datasets.masking import Masks, mask_steps
from han2han_assets.datasets.rlhf import card, invariants, rules, sample
from han2han_assets.datasets.rlhf.columns import COLUMNS, RELEASED
from han2han_assets.datasets.rlhf.recipe import RlhfRecipe
from han2han_assets.datasets.token_counts import count_tokens
from han2han_assets.inputs.frames import read_rows
from han2han_assets.inputs.pins import Pin, Pins
from han2han_assets.inputs.resolver import Resolver
from han2han_assets.pipeline.dataset import Dataset, Document, Export
from han2han_assets.pipeline.file_keys import Entries, pin_files
from han2han_assets.pipeline.repeats import earlier_copy
from han2han_assets.pipeline.steps import Add, Filter, Map, Steps, Survey
from han2han_assets.release.licenses import LOCAL
from han2han_assets.storage.table import ROW, Table
from han2han_assets.text.chat import is_blank

content, tokens = pl.col("content"), pl.col("token_count")

RLHF = Dataset(
    name="rlhf",
    title="Korean RLHF content, filtered",
    section=RlhfRecipe,
    columns=COLUMNS,
    reuse=True,
    write_sample=sample.write,
    published=card.PUBLISHED,
    names=("row_index",),
    redact=masking.redact,
    measures=lambda: {"length in characters": content.str.len_chars(), "length in tokens": tokens},
)
FIELDS = ("instruction", "input", "output")


class Labels(BaseModel):
    source_dataset: str


@RLHF.input
def files(
    resolver: Resolver,
    files: Entries,
    charset: str | None,
    rows: str | None,
    source_dataset: str | None,
    copy_of: str | None,
) -> Pins:
    pins, local = pin_files(resolver, "rlhf.files", files, charset, rows), source_dataset or copy_of or LOCAL
    return tuple(pin.with_options(Labels(source_dataset=pin.repository or local)) for pin in pins)


@RLHF.source(columns=(*FIELDS, "source_dataset"), nullable=FIELDS, counted_as="rows")
def raw(file: Pin) -> Iterator[pl.DataFrame]:
    """One row is an instruction, its input and its output in the input files."""
    for rows in read_rows(file, FIELDS, optional=["input"]):
        yield rows.with_columns(source_dataset=pl.lit(file.options_as(Labels).source_dataset))


@RLHF.stage(raw, columns=("content", "source_dataset"))
def clean(min_length: int, max_control_share: float, mask: Masks) -> Steps:
    """One row is the normalised and masked content of a complete, unbroken row of usable length."""
    instruction, input_, output = map(pl.col, FIELDS)
    length, breakage = content.str.len_chars(), pl.col("breakage")
    return [
        Filter(
            "missing_core",
            "no instruction or no output",
            is_blank(instruction) | is_blank(output),
            why=pl.when(is_blank(instruction)).then(pl.lit("no instruction")).otherwise(pl.lit("no output")),
        ),
        Add("joined", rules.content_of(instruction, input_, output)),
        Add("content", rules.normalised(pl.col("joined"))),
        *mask_steps("content", mask, dialogues=False),
        Filter("too_short", f"under {min_length} characters", length < min_length, why=pl.format("length {}", length)),
        Add("breakage", rules.breakage(pl.col("joined"), content, max_control_share)),
        Filter("broken", "broken text", breakage.is_not_null(), why=breakage),
    ]


@RLHF.stage(clean, columns=("content", "source_dataset", "token_count"))
def tokenized(tokenizer: Pin, max_tokens: int) -> Steps:
    """One row is content whose number of tokens is in range."""
    return [
        count_tokens("content", tokenizer),
        Filter("zero_tokens", "no tokens", tokens == 0),
        Filter("too_long", f"over {max_tokens:,} tokens", tokens > max_tokens, why=pl.format("{} tokens", tokens)),
    ]


@RLHF.stage(tokenized, columns=RELEASED, counted_as="kept")
def train(tokenized: Table, source_split: str) -> Steps:
    """One row is the first of the rows whose content has one SHA-1."""
    first = pl.col("first_copy")
    return [
        earlier_copy(tokenized, Map(rules.sha1, "content"), named_by=pl.format("{}, line {}", "file", "line")),
        Filter("duplicate", "duplicate", first.is_not_null(), why=pl.format("of {}", first)),
        Survey(lambda: pl.DataFrame({"row_index": tokenized.origins()}).with_row_index(ROW)),
        Add("source_split", pl.lit(source_split)),
    ]


RLHF.release(
    {
        "train.jsonl": Export(train, "the filtered rows"),
        "filtering_stats.json": Document(card.filtering_stats, "what each filter dropped"),
    },
    card.describe,
)
for invariant in invariants.ALL:
    RLHF.check(train)(invariant)
