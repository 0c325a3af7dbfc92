"""A turn of a dialogue, and what its words say about a number in it."""

from collections.abc import Sequence
from enum import IntEnum, auto
from functools import cached_property

import regex

from han2han_assets.text.pii import disguises, numbers, words
from han2han_assets.text.pii.patterns import Found, Span, pattern


class Evidence(IntEnum):
    """How strongly the words say that a number is of a kind."""

    CORPORATE = auto()  # it is labelled as a corporate number
    CONTRARY = auto()  # it is labelled as something impersonal, or is part of a sum
    NONE = auto()
    TOPIC = auto()  # this turn or the one before brings up the kind
    NEAR = auto()  # such a word is close by
    ASKED = auto()  # it comes early in the reply to a turn that names such a number
    LABELLED = auto()


_REACH, _OPENING = 48, 100

# The words beside a number end at the next number or mask, so masking one does not change the verdict on another.
_BEFORE = pattern(r"(?r)[^\d\]]*")
_AFTER = pattern(r"[^\d\[\n]* [\d\[\n]?")
_OPERATOR = r"[ ]?[=×÷^*+][ ]?"
_OPERATOR_BEFORE, _OPERATOR_AFTER = pattern(rf"[\d)!]{_OPERATOR}\Z"), pattern(rf"{_OPERATOR}\d")


class Turn:
    def __init__(self, text: str, previous: str) -> None:
        self.text = text
        self.plain = disguises.plain(text)
        self.starts = numbers.starts(self.plain)
        self._previous = previous
        self._searched: dict[tuple[regex.Pattern[str], str], bool] = {}

    def replaced(self, spans: Sequence[Span], token: str) -> "Turn":
        """Return the turn with the token in place of these spans of `plain`."""
        if not spans:
            return self
        origin = disguises.origins(self.text)
        starts = [0, *(origin[end - 1] + 1 for _, end in spans)]
        ends = [*(origin[start] for start, _ in spans), len(self.text)]
        return Turn(token.join(self.text[start:end] for start, end in zip(starts, ends, strict=True)), self._previous)

    def brings_up(self, kind: str) -> bool:
        return any(self._has(words.MENTIONS[kind], text) for text in (self.plain, self._plain_previous))

    def shows(self, needed: Evidence, kind: str, found: Found) -> bool:
        """Return whether there is this much evidence, or more, that the number is of the kind."""
        start, end = found.span()
        before = _BEFORE.findall(self.plain[max(start - _REACH, 0) : start])[0]
        after = _AFTER.findall(self.plain[end : end + _REACH // 2])[0]
        label = words.label_between(before, after)
        settled = {kind: Evidence.LABELLED, words.CORPORATE: Evidence.CORPORATE, words.OTHER: Evidence.CONTRARY}
        if label in settled:
            return needed <= settled[label]
        if label and needed > Evidence.TOPIC:
            return False
        if not label and self._is_arithmetic(found):
            return needed <= Evidence.CONTRARY

        mention, opens = words.MENTIONS[kind], start < _OPENING
        return (
            needed <= Evidence.NONE
            or (needed <= Evidence.TOPIC and self.brings_up(kind))
            or (needed <= Evidence.NEAR and bool(mention.search(before + found[0] + after)))
            or (needed <= Evidence.NEAR and opens and self._has(mention, self._plain_previous))
            or (needed <= Evidence.ASKED and opens and self._has(words.REQUESTS[kind], self._plain_previous))
        )

    @cached_property
    def _plain_previous(self) -> str:
        return disguises.plain(self._previous)

    def _has(self, word: regex.Pattern[str], text: str) -> bool:
        """Search once, however many numbers the turn holds."""
        if (word, text) not in self._searched:
            self._searched[word, text] = bool(word.search(text))
        return self._searched[word, text]

    def _is_arithmetic(self, found: Found) -> bool:
        """Return whether the number is an integer beside an operator, or a power of two or one less."""
        if not found[0].isdigit() or found[0].startswith("0"):
            return False
        return (
            1 in (int(found[0]).bit_count(), (int(found[0]) + 1).bit_count())
            or bool(_OPERATOR_BEFORE.search(self.plain[max(found.start() - 4, 0) : found.start()]))
            or bool(_OPERATOR_AFTER.match(self.plain, found.end()))
        )
