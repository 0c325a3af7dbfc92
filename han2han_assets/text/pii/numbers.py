"""Where numbers stand in a text, and where one ends.

A number is bounded by its own characters, never by `\\b`, which does not see the edge of 010-1234-5678로.
"""

import regex

from han2han_assets.text.pii.disguises import FILLER
from han2han_assets.text.pii.patterns import Span, pattern

# Polars screens the turns as written with these two, so they allow for disguises.
_DIGIT, _LETTER = "[0-9０-９]", "[A-Za-zＡ-Ｚａ-ｚ]"
_NEXT_DIGIT = f"(?:(?:[-_/.() ·ㆍ－＿／．（）]|{FILLER})*{_DIGIT})"
LONG_NUMBER = f"{_DIGIT}{_NEXT_DIGIT}{{6,}}|{_LETTER}{_DIGIT}{{5,}}|{_DIGIT}{{2}}{_LETTER}{_DIGIT}{{2,}}"
DOTTED_NUMBER = f"{_DIGIT}{_NEXT_DIGIT}{{3}}"

_STRETCH = regex.compile(r"[0-9](?:[-_/.() ·ㆍA-Za-z]{0,4}+[0-9]){3,}+")
_UNIT = r"[ ]?(?:%|달러|won\b|usd\b|krw\b|dollars\b) | 원(?!하|해|래|장) | [건명개회년](?![가-힣]) | [건명개][이을은의입]"


def stretches(text: str) -> list[Span]:
    """Return the runs of digits and separators that could hold personal data."""
    return [found.span() for found in _STRETCH.finditer(text) if len(found[0]) >= 6]


def whole(shapes: str) -> regex.Pattern[str]:
    """Compile shapes that are not part of a longer number, an identifier or an amount."""
    return pattern(rf"""
        (?: (?=[+(]) | (?=\d)(?<=\b(?:tel|fax|hp|no))
          | (?<! [\da-z$₩€£] | \d[-.] | \d,(?=\d{{3}}[ ]) | \b[a-z]{{1,20}}-(?<!(?:tel|fax|phone|mobile|card)-) ) )
        (?:{shapes})
        (?! \d | (?!ext)[a-z] | [-.]\d | {_UNIT} )
    """)


def unmistakable(shapes: str) -> regex.Pattern[str]:
    """Compile shapes that count even where they touch letters or follow the number of a list item."""
    return pattern(rf"(?<! \d | [\da-z]- ) (?:{shapes}) (?!-?\d)")


def digits(least: int, most: int, gap: str = "[ -]") -> str:
    """Return the shape of this many digits, grouped in any way, though a lone digit after a space is no part of it."""
    return rf"\d (?:(?![ ]\d(?!\d)) {gap}? \d){{{least - 1},{most - 1}}}"


def passes_luhn(number: str) -> bool:
    backwards = [int(digit) for digit in reversed(number) if digit.isdigit()]
    return (sum(backwards[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in backwards[1::2])) % 10 == 0
