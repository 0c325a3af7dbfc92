"""What the card promises of both halves of the replay set."""

import polars as pl

from han2han_assets.datasets.masking import Masks, unmasked_rows
from han2han_assets.datasets.replay.turns import BUCKET, RELEASED, source_of_row
from han2han_assets.inputs.pins import Pins
from han2han_assets.pipeline.dataset import Dataset, Stage
from han2han_assets.pipeline.findings import Finding, counted
from han2han_assets.storage.table import Table
from han2han_assets.text.chat import ASSISTANT, SYSTEM, USER, content, is_blank, role
from han2han_assets.text.same_text import opening_key

messages = pl.col("messages")


def train_size(rows: Table, train_size: int) -> Finding:
    """Train has exactly the recipe's number of rows."""
    return counted(rows.count(), train_size, "rows")


def validation_size(rows: Table, validation_size: int) -> Finding:
    """Validation has exactly the recipe's number of rows."""
    return counted(rows.count(), validation_size, "rows")


def three_turns(rows: Table) -> Finding:
    """Every row is exactly a system, a user and an assistant turn, and none is empty."""
    roles = messages.list.eval(role.fill_null("")).list.join(" ")
    return rows.read().filter(
        roles.ne_missing(f"{SYSTEM} {USER} {ASSISTANT}") | messages.list.eval(is_blank(content)).list.any()
    )


def user_turns_disjoint(rows: Table, validation: Table) -> Finding:
    """No user turn is in both splits, spacing and punctuation aside."""
    train = rows.read()
    return train.filter(opening_key(train["messages"]).is_in(opening_key(validation.read()["messages"]).implode()))


def bucket_and_source(rows: Table, files: Pins) -> Finding:
    """Every row has the instruction-following bucket, and its file's source."""
    source = source_of_row(files)
    misnamed = (source != "") & (pl.col("source") != source)
    return rows.read(*RELEASED, "file").filter((pl.col("bucket") != BUCKET) | misnamed)


def no_unmasked_pii(rows: Table, mask: Masks) -> Finding:
    """No turn holds personal data of a kind that the recipe masks."""
    return unmasked_rows(rows, "messages", mask)


def declare(dataset: Dataset, train: Stage, validation: Stage) -> None:
    dataset.check(validation)(validation_size)
    dataset.check(train)(train_size)
    dataset.check(train)(user_turns_disjoint)
    for invariant in (three_turns, bucket_and_source, no_unmasked_pii):
        dataset.check(validation, train)(invariant)
