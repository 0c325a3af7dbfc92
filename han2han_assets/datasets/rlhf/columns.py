"""The RLHF corpus's columns."""

import polars as pl

from han2han_assets.pipeline.dataset import Column

COLUMNS = {
    "content": Column(
        pl.String, "The instruction, the input if any, and the output, on lines of their own", is_text=True
    ),
    "source_dataset": Column(pl.String, "The source dataset's id"),
    "source_split": Column(pl.String, "The source's split"),
    "row_index": Column(pl.Int64, "The row's index in the source, from 0"),
    "token_count": Column(pl.Int64, "Tokens in the content"),
    "instruction": Column(pl.String, "The instruction", is_text=True),
    "input": Column(pl.String, "What the instruction applies to", is_text=True),
    "output": Column(pl.String, "The answer", is_text=True),
}
RELEASED = ("content", "source_dataset", "source_split", "row_index", "token_count")
