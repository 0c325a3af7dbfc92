"""Marks what matters inside a text, and shortens the text around it."""

import difflib
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from han2han_assets.text.pii import MASKS

# What has no glyph, looks like a space, or is drawn otherwise in each font.
_UNSEEN = regex.compile(r"([^\P{C}\n]|[^\P{Z} ]|[\p{Default_Ignorable_Code_Point}\ufffd])")
_CODE_POINT = re.compile(r"(?s)(.) U\+[0-9A-F]{4,6}\b")
_MASK = re.compile("|".join(map(re.escape, MASKS.values())))
_MOST_MARKS, _MOST_COMPARED = 12, 20_000


class Span(NamedTuple):
    start: int
    stop: int
    kind: str  # decided, differs or masked


class Piece(NamedTuple):
    text: str
    mark: str = ""  # the kind of its span
    is_code: bool = False  # it names a character, or says how many are left out


def decided(text: str, why: str | None) -> list[Span]:
    """Return where the deciding value stands in the text, or else where the text is broken."""
    if why and (named := _CODE_POINT.match(why)):
        pattern = "^ | {2,}| $" if named[1] == " " else re.escape(named[1])
    else:
        pattern = re.escape(why) if why and why in text else "[\0\ufffd]"
    return [Span(*found.span(), "decided") for found in re.finditer(pattern, text)]


def masked(text: str) -> list[Span]:
    return [Span(*found.span(), "masked") for found in _MASK.finditer(text)]


def differing(text: str, other: str) -> list[Span]:
    """Return what the text has and the other lacks, by characters or, in long texts, by words."""
    unit = r"(?s)." if max(len(text), len(other)) < 200 else r"\S+|\s+"
    ours, theirs = (list(re.finditer(unit, each[:_MOST_COMPARED])) for each in (text, other))
    changes = difflib.SequenceMatcher(None, [each[0] for each in ours], [each[0] for each in theirs]).get_opcodes()
    lacking = ((start, stop) for change, start, stop, *_ in changes if change in ("replace", "delete"))
    return [Span(ours[start].start(), ours[stop - 1].end(), "differs") for start, stop in lacking]


def pieces(text: str, spans: Sequence[Span], room: int) -> Iterator[Piece]:
    """Yield about `room` characters of the text. What is left out lies between the first marks, never across one."""
    shown = sorted(sorted(spans, key=lambda span: span.kind != "decided")[:_MOST_MARKS])
    context, done = room if len(text) <= room else max(room // (2 * len(shown) or 2), 25), 0
    for start, stop, kind in (*shown, Span(len(text), len(text), "")):
        if start >= done:
            head, tail = (context if done or not shown else context // 3), (context if kind or not shown else 0)
            yield from _shortened(text[done:start], "", *((room, 0) if len(text) <= room else (head, tail)))
            yield from _shortened(text[start:stop], kind, room // 2, room // 2)
            done = stop


def spelled_out(text: str, mark: str = "") -> Iterator[Piece]:
    """Yield the text with the code point of each character that cannot be seen."""
    if mark and text.isspace():
        yield Piece(" ".join(f"U+{ord(each):04X}" for each in text[:4]), mark, is_code=True)
        return
    for place, part in enumerate(_UNSEEN.split(text)):
        if part:
            yield Piece(f"U+{ord(part):04X}", mark, is_code=True) if place % 2 else Piece(part, mark)


def named(why: str) -> Iterator[Piece]:
    """Yield a deciding value. A lone character gets its code point, since many look alike."""
    yield from spelled_out(why[:300])
    if len(why) == 1 and not _UNSEEN.match(why):
        yield Piece(f"U+{ord(why):04X}", is_code=True)


def _shortened(text: str, mark: str, head: int, tail: int) -> Iterator[Piece]:
    if (left_out := len(text) - head - tail) < 20:
        yield from spelled_out(text, mark)
        return
    yield from spelled_out(text[:head], mark)
    yield Piece(f"… {left_out:,} more …", is_code=True)
    yield from spelled_out(text[len(text) - tail :], mark)
