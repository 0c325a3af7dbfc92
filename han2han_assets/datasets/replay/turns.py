"""What both halves of the replay set share: their columns, the draw, and the framing as three turns."""

from dataclasses import dataclass

import polars as pl
from pydantic import BaseModel

from han2han_assets.datasets.masking import Masks, mask_steps
from han2han_assets.errors import TooFewRowsError
from han2han_assets.inputs.pins import Pins
from han2han_assets.inputs.resolver import Resolver
from han2han_assets.inputs.upstreams import Upstream, known
from han2han_assets.korean.scripts import BROKEN, WHITESPACE
from han2han_assets.pipeline.batch import Batch
from han2han_assets.pipeline.dataset import Column
from han2han_assets.pipeline.file_keys import Entries, pin_files
from han2han_assets.pipeline.steps import Add, Filter, Map, Steps, Tally
from han2han_assets.release.licenses import LOCAL
from han2han_assets.storage.table import ROW, Table
from han2han_assets.text.chat import ASSISTANT, MESSAGES, SYSTEM, USER, is_blank, turn
from han2han_assets.text.draws import draw_keys, draw_order
from han2han_assets.text.same_text import opening_key

BUCKET = "instruction_following"
RELEASED = ("messages", "bucket", "source")
COLUMNS = {
    "messages": Column(MESSAGES, "A system, a user and an assistant turn, each with role and content", is_text=True),
    "bucket": Column(pl.String, f"Always {BUCKET}"),
    "source": Column(pl.String, "Where the row comes from"),
    "text": Column(pl.String, "The turns, behind their tags", is_text=True),
    "constituent": Column(pl.String, "The dataset that the upstream took the row from"),
    SYSTEM: Column(pl.String, "The row's own instruction, if it has one", is_text=True),
    USER: Column(pl.String, "The input", is_text=True),
    ASSISTANT: Column(pl.String, "The target", is_text=True),
}

_no_input = is_blank(pl.col(USER))
EMPTY = Filter(
    "empty",
    "empty input or target",
    _no_input | is_blank(pl.col(ASSISTANT)),
    why=pl.when(_no_input).then(pl.lit("no input")).otherwise(pl.lit("no target")),
)


def broken(*roles: str) -> Filter:
    marked = (pl.col(role).str.contains(BROKEN) for role in roles)
    return Filter("broken", "broken text (NUL or a replacement character)", pl.any_horizontal(marked))


class Labels(BaseModel):
    """What a file's rows are called. The pins of version 0.1.0 do not say."""

    source: str = ""


def pin_labelled(
    key: str,
    upstream: Upstream,
    source: str,
    resolver: Resolver,
    files: Entries,
    charset: str | None,
    rows: str | None,
    copy_of: str | None,
) -> Pins:
    """Pin each file with its rows' `source`. Only the card's `upstream` and its copies get the card's name for it."""
    origins = {file: file.repository or copy_of for file in pin_files(resolver, key, files, charset, rows)}
    names = {file: source if known(origin) is upstream else origin or LOCAL for file, origin in origins.items()}
    return tuple(file.with_options(Labels(source=name)) for file, name in names.items())


def source_of_row(files: Pins) -> pl.Expr:
    return pl.col("file").replace_strict({file.name: file.options_as(Labels).source for file in files})


def under_own_rules(own_rules: Steps, files: Pins) -> Steps:
    """Return the rules after the released columns that they may read. `messages` lacks its system turn as yet."""
    exchange = pl.concat_list(turn(who, pl.col(who)) for who in (USER, ASSISTANT))
    columns = [Add("messages", exchange), Add("bucket", pl.lit(BUCKET)), Add("source", source_of_row(files))]
    return [*columns, *own_rules] if own_rules else []


def shuffled(rows: Table, seed: int) -> pl.Series:
    """The table's rows in the seed's order. A row's id is its number among all rows of the input files."""
    return draw_order(pl.Series(rows.origins()), seed)


def first_of(order: pl.Series, size: int, key: str) -> pl.Series:
    if len(order) < size:
        raise TooFewRowsError(
            f"The data is too small for {key} ({size:,}): it can be at most {len(order):,}. Lower it, or add files."
        )
    return order.head(size)


@dataclass(frozen=True)
class Framing:
    """Makes a system, a user and an assistant turn of a row, with its personal data masked."""

    own_instruction: pl.Expr
    generic_prompts: list[str]
    seed: int
    mask: Masks
    files: Pins

    def steps(self, split: str) -> Steps:
        def generic(inputs: pl.Series) -> pl.Series:
            return pl.Series(self.generic_prompts).gather(draw_keys(inputs, self.seed) % len(self.generic_prompts))

        has_own = pl.col("has_own")
        system = pl.when(has_own).then(self.own_instruction).otherwise("generic")
        turns = {SYSTEM: system, USER: pl.col(USER), ASSISTANT: pl.col(ASSISTANT)}
        return [
            Add("has_own", ~is_blank(self.own_instruction)),
            Add("generic", Map(generic, USER)),
            Add("messages", pl.concat_list(turn(who, text.str.strip_chars(WHITESPACE)) for who, text in turns.items())),
            *mask_steps("messages", self.mask),
            Add("bucket", pl.lit(BUCKET)),
            Add("source", source_of_row(self.files)),
            Tally(f"{split}_own_prompt", has_own),
            Tally(f"{split}_generic_prompt", ~has_own),
        ]

    def draw_train(self, rows: Table, order: pl.Series, validation: Table, size: int, key: str) -> pl.Series:
        """Return the first rows of the order whose masked user turn is not in validation.

        Only about `size` rows are ever loaded.
        """
        taken = opening_key(validation.read("messages").to_series()).implode()
        drawn, step = order.clear(), max(size, 4096)
        for start in range(0, len(order), step):
            candidates = Batch(order.slice(start, step).to_frame(ROW), rows.take)
            for each in self.steps("train"):
                candidates.apply(each)
            drawn.append(candidates.kept[ROW].filter(~opening_key(candidates.kept["messages"]).is_in(taken)))
            if len(drawn) >= size:
                break
        return first_of(drawn, size, key)
