"""A whole dataset: Korean proverbs, one on each line of a text file."""

from collections.abc import Iterator

import polars as pl

from han2han_assets import Add, Column, Dataset, Export, Filter, Pin, Section, SomeFiles, Steps, Table, earlier_copy


class Keys(Section):
    files: SomeFiles
    """Text files with a proverb on each line."""
    min_length: int = 7
    """The fewest characters in a proverb."""


PROVERBS = Dataset(
    "proverbs",
    title="Korean proverbs",
    section=Keys,
    columns={"text": Column(pl.String, "The proverb", is_text=True), "words": Column(pl.UInt32, "Its number of words")},
    reuse=True,  # the functions below read nothing but their parameters
)
text = pl.col("text")


@PROVERBS.source(columns=["text"], counted_as="lines")
def raw(file: Pin) -> Iterator[pl.DataFrame]:
    """One row is a line."""
    lines = file.path.read_text("utf-8-sig").splitlines()
    yield pl.DataFrame({"text": lines, "line": range(1, len(lines) + 1)}).with_columns(text.str.strip_chars())


@PROVERBS.stage(raw, columns=["text", "words"], counted_as="kept")
def clean(raw: Table, min_length: int) -> Steps:
    """One row is a distinct Korean proverb."""
    return [
        Filter("short", f"under {min_length} characters", text.str.len_chars() < min_length),
        Filter("not_korean", "no Hangul", ~text.str.contains("[가-힣]")),
        earlier_copy(raw, text.str.replace_all(" ", ""), named_by=pl.format("line {}", "line")),
        Filter("duplicate", "duplicate", pl.col("first_copy").is_not_null(), why=pl.col("first_copy")),
        Add("words", text.str.split(" ").list.len()),
    ]


@PROVERBS.check(clean)
def several_words(rows: Table) -> pl.DataFrame:
    """Every proverb has more than one word."""
    return rows.where(pl.col("words") < 2)


PROVERBS.release({"train.parquet": Export(clean, "the proverbs")})
