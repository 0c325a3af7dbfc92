"""Masking personal data in the turns of a dialogue. docs/personal-data.md gives the rules and their accuracy."""

from collections import defaultdict
from collections.abc import Collection

import polars as pl

from han2han_assets.korean.scripts import composed
from han2han_assets.text.chat import MESSAGES, dialogues_of, turns_of
from han2han_assets.text.pii import emails, numbers
from han2han_assets.text.pii.masks import MASKS

__all__ = ["KINDS", "MASKS", "mask", "masked"]

KINDS = tuple(MASKS)

_SCREENS = dict.fromkeys(KINDS, numbers.LONG_NUMBER) | {"email": emails.AT_SIGN, "ip": numbers.DOTTED_NUMBER}


def mask(
    turns: pl.Series, kinds: Collection[str], previous: pl.Series | None = None, dialogue: pl.Series | None = None
) -> pl.Series:
    """Return the turns with personal data of these kinds replaced by `MASKS`. A turn without any stays as it is.

    `previous` holds the turn before each, or null. A number that is masked in one turn is masked in all turns of the
    same `dialogue`. Masking the result again changes nothing, even if `previous` has been masked meanwhile: its words
    can only add finds, and masking adds no words.
    """
    if unknown := set(kinds) - set(KINDS):
        raise ValueError(f"unknown kinds of personal data {sorted(unknown)}; choose from {KINDS}")
    if not kinds:
        return turns
    suspects = turns.str.contains("|".join({_SCREENS[kind] for kind in kinds})).arg_true()
    if suspects.is_empty():
        return turns
    # Only now, since compiling their patterns would slow the start of every command.
    from han2han_assets.text.pii.settling import settled
    from han2han_assets.text.pii.turn import Turn

    texts = composed(turns.gather(suspects))  # the Korean words that are looked for do not match decomposed Hangul
    earlier = [None] * len(suspects) if previous is None else composed(previous.gather(suspects))
    owners = suspects if dialogue is None else dialogue.gather(suspects)
    dialogues: dict[int, dict[int, Turn]] = defaultdict(dict)
    for place, text, before, owner in zip(suspects, texts, earlier, owners, strict=True):
        dialogues[owner][place] = Turn(text, before or "")
    masked = {place: turn.text for each in dialogues.values() for place, turn in settled(each, kinds).items()}
    after = pl.Series([masked[place] for place in suspects], dtype=pl.String)
    return turns.clone().scatter(suspects.filter(after != texts), after.filter(after != texts))


def masked(column: pl.Series, kinds: Collection[str]) -> pl.Series:
    """Return texts, or dialogues turn by turn, with personal data of these kinds masked."""
    if column.dtype != MESSAGES:
        return mask(column, kinds)
    turns = turns_of(column)
    previous = turns.select(pl.when(pl.col("dialogue").diff() == 0).then(pl.col("content").shift())).to_series()
    turns = turns.with_columns(content=mask(turns["content"], kinds, previous, turns["dialogue"]))
    return dialogues_of(turns, len(column)).alias(column.name)
