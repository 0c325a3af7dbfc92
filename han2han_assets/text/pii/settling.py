"""Masks the suspect turns of one dialogue."""

from collections.abc import Collection

from han2han_assets.text.pii import emails, numbers
from han2han_assets.text.pii.masks import MASKS
from han2han_assets.text.pii.rules import RULES
from han2han_assets.text.pii.turn import Turn


def settled(turns: dict[int, Turn], kinds: Collection[str]) -> dict[int, Turn]:
    """Mask until nothing changes, as a mask can bare the edge of a neighbour."""
    known: dict[str, str] = {}  # the digits of each masked number, and its mask
    while True:
        masked = {place: _masked_once(turn, kinds, known) for place, turn in turns.items()}
        if masked == turns:
            return turns
        turns = masked


def _masked_once(turn: Turn, kinds: Collection[str], known: dict[str, str]) -> Turn:
    if "email" in kinds:
        turn = turn.replaced(emails.find(turn.plain), MASKS["email"])
    for rule in RULES if turn.starts else ():
        if rule.kind in kinds and (spans := rule.find(turn)):
            known |= {numbers.bare(turn.plain[start:end]): MASKS[rule.kind] for start, end in spans}
            turn = turn.replaced(spans, MASKS[rule.kind])
    for token in MASKS.values() if known and turn.starts else ():
        again = (found for found in numbers.RUN.finditer(turn.plain) if known.get(numbers.bare(found[0])) == token)
        turn = turn.replaced([found.span() for found in again], token)
    return turn
