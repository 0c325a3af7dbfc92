"""Errors that are shown without a traceback."""

import difflib
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


class UserError(Exception):
    """Something that the user can put right. The message names the cause and the remedy."""


class TooFewRowsError(UserError):
    """A stage has less to draw from than it is asked for. The funnel so far is added to the message."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """Return a sentence to append, or nothing."""
    return "".join(f" Did you mean {other}?" for other in difflib.get_close_matches(name, list(known), 1))


@contextmanager
def plain_errors() -> Iterator[None]:
    """A full disk or a missing permission is the user's to fix."""
    try:
        yield
    except BrokenPipeError:
        raise  # as in `| head`, which is no error
    except OSError as error:
        place = f" at {error.filename}" if error.filename else ""
        raise UserError(
            f"Cannot read or write{place}: {error.strerror or error}. Fix that, and run it again."
        ) from None


def printable(text: str) -> str:
    """With control characters spelled out, so that they can neither end a line nor steer a terminal."""
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
