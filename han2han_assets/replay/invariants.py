"""What the card promises of both halves of the replay set."""

import polars as pl

from han2han_assets.korean.scripts import comparison_key
from han2han_assets.replay.turns import BUCKET
from han2han_assets.stages.dataset import Dataset, Finding, Stage
from han2han_assets.stages.table import Table
from han2han_assets.text.chat import ASSISTANT, SYSTEM, USER, content, first_user_turn, is_blank, role

messages = pl.col("messages")


def train_size(rows: Table, train_size: int) -> Finding:
    """Train has exactly the recipe's number of rows."""
    return rows.has_size(train_size)


def validation_size(rows: Table, validation_size: int) -> Finding:
    """Validation has exactly the recipe's number of rows."""
    return rows.has_size(validation_size)


def three_turns(rows: Table) -> Finding:
    """Every row is exactly a system, a user and an assistant turn, and none is empty."""
    roles = messages.list.eval(role.fill_null("")).list.join(" ")
    return rows.read().filter(
        roles.ne_missing(f"{SYSTEM} {USER} {ASSISTANT}") | messages.list.eval(is_blank(content)).list.any()
    )


def user_turns_disjoint(rows: Table, validation: Table) -> Finding:
    """No user turn is in both splits, whitespace aside."""
    train = rows.read()
    ours, theirs = (
        comparison_key(split.select(first_user_turn(messages)).to_series()) for split in (train, validation.read())
    )
    return train.filter(ours.is_in(theirs.implode()))


def declare(dataset: Dataset, train: Stage, validation: Stage, source: str) -> None:
    def bucket_and_source(rows: Table) -> Finding:
        """Every row has the instruction-following bucket and this half's source."""
        return rows.read().filter((pl.col("bucket") != BUCKET) | (pl.col("source") != source))

    dataset.check(validation_size, validation)
    dataset.check(train_size, train)
    dataset.check(user_turns_disjoint, train)
    dataset.check(three_turns, validation, train)
    dataset.check(bucket_and_source, validation, train)
