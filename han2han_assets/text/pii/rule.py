"""Finding the numbers that have a shape and enough evidence."""

from collections.abc import Callable
from dataclasses import dataclass

import regex

from han2han_assets.text.pii.patterns import Found, Span, pattern
from han2han_assets.text.pii.turn import Evidence, Turn

_MANY = 30  # from this many numbers on, looking for the words is quicker than trying each
_LIST_GAP = pattern(r"[ ]?(?:[,/;\n]|and|or|또는|이?나|[와과])[ ]?")


@dataclass(frozen=True)
class Rule:
    kind: str
    needs: Evidence
    shape: regex.Pattern[str]
    check: Callable[[str], bool] = bool

    def find(self, turn: Turn) -> list[Span]:
        """Return the spans to mask. The evidence for a number carries over to a like one that is listed after it."""
        if self.needs > Evidence.NONE and len(turn.starts) > _MANY and not turn.brings_up(self.kind):
            return []
        spans: list[Span] = []
        done = 0
        for start in turn.starts:
            if start >= done and (found := self.shape.match(turn.plain, start)):
                done = found.end()
                needs = min(self.needs, Evidence.NONE) if spans and _continues(spans[-1], found) else self.needs
                if self.check(found[0]) and turn.shows(needs, self.kind, found):
                    spans.append(found.span())
        return spans


def _continues(last: Span, found: Found) -> bool:
    start, end = last
    return abs(len(found[0]) - (end - start)) <= 1 and bool(_LIST_GAP.fullmatch(found.string, end, found.start()))
