"""Masking personal data in the turns of a dialogue. docs/personal-data.md gives the rules and their accuracy."""

from collections.abc import Collection

import polars as pl

from han2han_assets.text.pii import emails, numbers
from han2han_assets.text.pii.rules import RULES
from han2han_assets.text.pii.turn import Turn

MASKS = {
    "email": "[EMAIL]",
    "phone": "[PHONE]",
    "card": "[CARD]",
    "resident_number": "[RRN]",
    "bank_account": "[ACCOUNT]",
    "passport": "[PASSPORT]",
    "driver_license": "[LICENSE]",
    "ip": "[IP]",
}
KINDS = tuple(MASKS)

_SCREENS = dict.fromkeys(KINDS, numbers.LONG_NUMBER) | {"email": emails.AT_SIGN, "ip": numbers.DOTTED_NUMBER}


def mask(turns: pl.Series, kinds: Collection[str], previous: pl.Series | None = None) -> pl.Series:
    """Return the turns with personal data of these kinds replaced by `MASKS`.

    `previous` holds the turn before each, or null. Masking the result again changes nothing, even if `previous` has
    been masked meanwhile: its words can only add finds, and masking adds no words.
    """
    if unknown := set(kinds) - set(KINDS):
        raise ValueError(f"unknown kinds of personal data {sorted(unknown)}; choose from {KINDS}")
    if not kinds:
        return turns
    suspects = turns.str.contains("|".join({_SCREENS[kind] for kind in kinds})).arg_true()
    earlier = [None] * len(suspects) if previous is None else previous.gather(suspects)
    masked = [_settled(text, before or "", kinds) for text, before in zip(turns.gather(suspects), earlier, strict=True)]
    return turns.clone().scatter(suspects, pl.Series(masked, dtype=pl.String))


def _settled(text: str, previous: str, kinds: Collection[str]) -> str:
    """Mask until nothing changes, as a mask can bare the edge of a neighbour."""
    while (masked := _masked_once(text, previous, kinds)) != text:
        text = masked
    return text


def _masked_once(text: str, previous: str, kinds: Collection[str]) -> str:
    turn = Turn(text, previous)
    if "email" in kinds:
        turn = turn.replaced(emails.find(turn.plain), MASKS["email"])
    for rule in RULES if turn.starts else ():
        if rule.kind in kinds:
            turn = turn.replaced(rule.find(turn), MASKS[rule.kind])
    return turn.text
