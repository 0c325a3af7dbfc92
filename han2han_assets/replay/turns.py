"""What both halves of the replay set share: their columns, the draw, and the framing as three turns."""

from collections.abc import Callable

import polars as pl

from han2han_assets.errors import UserError
from han2han_assets.korean.scripts import BROKEN, WHITESPACE, comparison_key
from han2han_assets.replay.recipe import TurnsRecipe
from han2han_assets.sources.pins import Inputs, Resolver
from han2han_assets.stages.dataset import Column
from han2han_assets.stages.steps import Add, Call, Filter, Steps, Tally
from han2han_assets.stages.table import Table
from han2han_assets.text.chat import ASSISTANT, MESSAGES, SYSTEM, USER, is_blank, turn
from han2han_assets.text.draws import draw_keys, draw_order

BUCKET = "instruction_following"
RELEASED = ("messages", "bucket", "source")
COLUMNS = {
    "messages": Column(MESSAGES, "A system, a user and an assistant turn, each with role and content", is_text=True),
    "bucket": Column(pl.String, f"Always {BUCKET}"),
    "source": Column(pl.String, "The upstream dataset"),
    "text": Column(pl.String, "The turns, behind their tags", is_text=True),
    "constituent": Column(pl.String, "The dataset that the upstream took the row from"),
    SYSTEM: Column(pl.String, "The row's own instruction, if it has one", is_text=True),
    USER: Column(pl.String, "The input", is_text=True),
    ASSISTANT: Column(pl.String, "The target", is_text=True),
    "file": Column(pl.String, "The input file"),
    "line": Column(pl.Int64, "The line or row in that file"),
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


def pin_files(section: str) -> Callable[[TurnsRecipe, Resolver], Inputs]:
    return lambda recipe, resolver: {"files": resolver.files(f"{section}.files", recipe.files)}


def shuffled(rows: Table, seed: int) -> pl.Series:
    """The table's rows in the seed's order. A row's id is its number among all rows of the input files."""
    return draw_order(pl.Series(rows.origins()), seed)


def first_of(order: pl.Series, size: int, key: str) -> pl.Series:
    if len(order) < size:
        raise UserError(
            f"The data is too small for {key} ({size:,}): it can be at most {len(order):,}. Lower it, or add files."
        )
    return order.head(size)


def draw_train(rows: Table, order: pl.Series, validation: Table, size: int, key: str) -> pl.Series:
    """The first rows of the order whose user turn is not in validation. Only about `size` rows are ever loaded."""
    taken = comparison_key(validation.read(USER).to_series()).implode()
    drawn, step = order.clear(), max(size, 4096)
    for start in range(0, len(order), step):
        candidates = order.slice(start, step)
        drawn.append(candidates.filter(~comparison_key(rows.take(candidates, [USER]).to_series()).is_in(taken)))
        if len(drawn) >= size:
            break
    return first_of(drawn, size, key)


def framed(source: str, split: str, own_instruction: pl.Expr, generic_prompts: list[str], seed: int) -> Steps:
    def generic(inputs: pl.Series) -> pl.Series:
        return pl.Series(generic_prompts).gather(draw_keys(inputs, seed) % len(generic_prompts))

    has_own = pl.col("has_own")
    system = pl.when(has_own).then(own_instruction).otherwise("generic")
    turns = {SYSTEM: system, USER: pl.col(USER), ASSISTANT: pl.col(ASSISTANT)}
    return [
        Add("has_own", ~is_blank(own_instruction)),
        Add("generic", Call(generic, USER)),
        Add("messages", pl.concat_list(turn(role, text.str.strip_chars(WHITESPACE)) for role, text in turns.items())),
        Add("bucket", pl.lit(BUCKET)),
        Add("source", pl.lit(source)),
        Tally(f"{split}_own_prompt", has_own.sum()),
        Tally(f"{split}_generic_prompt", (~has_own).sum()),
    ]
