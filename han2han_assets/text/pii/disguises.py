"""Seeing through typography, markup and escapes, without losing the positions in the text as written."""

import html
import re
from urllib.parse import unquote

_DASHES = "‐‑‒–—―−⁃﹘﹣˗ㅡᅳーｰ─━➖"
_SPACES = "\xa0\u2000-\u200a\u202f\u205f\u3000\u3164"
_INVISIBLE = "\xad\u034f\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff"
_TAG = "</?(?:b|i|u|em|strong|wbr)>"
_ESCAPE = "%(?:[289A-Fa-f][0-9A-Fa-f]|[35][A-Fa-f]|40|0[9ADad])|&(?:nbsp|[nm]dash|#4[356]|#64|#x40);"
_STARS = r"\*{4,}|(?<=[0-9) ])\*(?=[0-9( ])"  # a hidden part or a product, and no emphasis

FILLER = rf"[{_DASHES}{_SPACES}{_INVISIBLE}*`\\]|~~|{_TAG}|{_ESCAPE}"
"""What stands for a separator or for nothing, in a syntax that Polars reads too."""

_DISGUISE = re.compile(
    rf"(?=[{_DASHES}{_SPACES}{_INVISIBLE}！-～*`\\~<%&])"  # lets the search skip ordinary text
    rf"(?:(?P<dash>[{_DASHES}])|(?P<space>[{_SPACES}])|(?P<wide>[！-～])|(?P<escape>{_ESCAPE})|(?P<stars>{_STARS})"
    rf"|[{_INVISIBLE}`]|\*+|~~|\\(?=[-_.+@()])|{_TAG})"
)


def plain(text: str) -> str:
    """Return the text with each disguised character in its ASCII form, and without emphasis or invisible characters."""
    return _DISGUISE.sub(_revealed, text)


def origins(text: str) -> list[int]:
    """Return where in the text each character of `plain(text)` starts."""
    starts: list[int] = []
    end = 0
    for found in _DISGUISE.finditer(text):
        starts += range(end, found.start() + len(_revealed(found)))
        end = found.end()
    return [*starts, *range(end, len(text))]


def _revealed(found: re.Match[str]) -> str:
    match found.lastgroup:
        case "dash":
            return "-"
        case "space":
            return " "
        case "wide":
            return chr(ord(found[0]) - 0xFEE0)
        case "escape":
            return plain(html.unescape(unquote(found[0])).replace("*", " "))
        case "stars":
            return found[0]
    return ""
