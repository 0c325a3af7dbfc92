"""The one dialect in which the masker's patterns are written."""

import regex

Found = regex.Match[str]
Span = tuple[int, int]


def pattern(source: str) -> regex.Pattern[str]:
    """Compile a verbose pattern that ignores case, and in which Hangul is no word character."""
    return regex.compile(source, regex.ASCII | regex.IGNORECASE | regex.VERBOSE)
