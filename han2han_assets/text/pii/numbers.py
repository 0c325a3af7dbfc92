"""Where numbers stand in a text, and where one ends.

A number is bounded by its own characters, never by `\\b`, which does not see the edge of 010-1234-5678로.
"""

import re
from itertools import chain

import regex

from han2han_assets.text.pii.disguises import FILLER
from han2han_assets.text.pii.patterns import pattern

# Polars screens the turns as written with these two, so they allow for disguises.
_DIGIT, _LETTER = "[0-9０-９]", "[A-Za-zＡ-Ｚａ-ｚ]"
_NEXT_DIGIT = f"(?:(?:[-_/.() \n·ㆍ－＿／．（）]|{FILLER})*{_DIGIT})"
LONG_NUMBER = f"{_DIGIT}{_NEXT_DIGIT}{{6,}}|{_LETTER}{_DIGIT}{{5,}}|{_DIGIT}{{2}}{_LETTER}{_DIGIT}{{2,}}"
DOTTED_NUMBER = f"{_DIGIT}{_NEXT_DIGIT}{{3}}"

# These read plain text. `re` scans it faster than `regex` does.
_FURTHER = r"(?:[-_/.() \n·ㆍ]{0,5}+\d)"
_STRETCH = re.compile(rf"\d(?:{_FURTHER}{{6,}}|(?<=[A-Za-z]\d)\d{{4,}}|\d[A-Za-z]\d\d+|(?:\.\d{{1,3}}){{3}})", re.ASCII)
_OPENING = re.compile(
    rf"""(?: [+(] | (?<!\d)(?=\d) ) (?= \+? {_FURTHER}{{7}} | \d{{1,3}}(?:\.\d{{1,3}}){{3}} )
       | (?<![A-Za-z\d]) (?= \d{{0,8}} [A-Za-z]{{1,5}} [ -]? \d )""",
    re.ASCII | re.VERBOSE,
)
_IMPERSONAL = pattern(r"""
    \d{20,} | (?: (?:0|[1-9]\d{0,2})? \.\d++ (?:[ ]|$) )+ | (?:19|20)\d\d (?:[-./][ ]?\d\d?){2} (?:[ ]\d\d?)?
""")
RUN = re.compile(r"(?<![A-Za-z\d])[A-Za-z]{0,2}\d++(?:[-.]\d++|[ ]\d{3,}+|[A-Za-z]\d++)*+", re.ASCII)
_MARGIN = 10  # holds the letters of a code, as in GB00 BANK 1234
_ID_PREFIX = r"[a-z]-(?<!(?:tel|fax|phone|mobile|card|rrn|account|passport|licen[cs]e)-)"
_UNIT = (
    r"[ ]?(?: % | 달러 | (?:won|usd|krw|dollars)(?![a-z']) ) | 원(?!하|해|래|장) | [건명개회년][이을은의]?(?![가-힣])"
)


def starts(text: str) -> list[int]:
    """Return where a personal number could start: in or just before a long number that is no date or decimal."""
    spans = [found.span() for found in _STRETCH.finditer(text) if not _IMPERSONAL.fullmatch(found[0])]
    openings = (_OPENING.finditer(text, start - _MARGIN, end + _MARGIN) for start, end in spans)
    return sorted({found.start() for found in chain.from_iterable(openings)})


def whole(shapes: str) -> regex.Pattern[str]:
    """Compile shapes that are not part of a longer number, an identifier or an amount."""
    return pattern(rf"""
        (?: (?=[+(]) | (?=\d)(?<=\b(?:tel|fax|hp|no))
          | (?<! [\da-z$₩€£] | \d[-.] | \d,(?=\d{{3}}[ ]) | {_ID_PREFIX} ) )
        (?:{shapes})
        (?! \d | (?!ext)[a-z] | \.\d | -[a-f]{{0,4}}\d | {_UNIT} )
    """)


def unmistakable(shapes: str) -> regex.Pattern[str]:
    """Compile shapes that count even where they touch letters or follow the number of a list item."""
    return pattern(rf"(?<! \d-? | {_ID_PREFIX} ) (?:{shapes}) (?!-?\d)")


def digits(least: int, most: int, gap: str = "[ -]") -> str:
    """Return the shape of this many digits, grouped in any way, though a lone digit after a space is no part of it."""
    return rf"\d (?:(?![ ]\d(?!\d)) {gap}? \d){{{least - 1},{most - 1}}}"


def bare(number: str) -> str:
    """Return a number without its separators."""
    return "".join(filter(str.isalnum, number)).upper()


def passes_luhn(number: str) -> bool:
    backwards = [int(digit) for digit in reversed(number) if digit.isdigit()]
    return (sum(backwards[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in backwards[1::2])) % 10 == 0
