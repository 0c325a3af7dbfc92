"""What all requests share: retries, the words for an outage, and download progress."""

import re
import time
from collections.abc import Callable
from contextlib import suppress
from json import JSONDecodeError
from math import ceil
from typing import Any, TypeVar

from huggingface_hub import constants, errors
from huggingface_hub.utils import httpx, tqdm  # type: ignore[attr-defined]  # exported lazily

from han2han_assets.errors import printable

Result = TypeVar("Result")
Progress = Callable[[str, int, int], None]  # what is under way, how much is done, and how much there is

_WAITS = (0.5, 1, 2)  # seconds
_LONGEST_QUOTE = 500  # characters
_URL = re.compile(r"(?P<scheme>https?://)([^\s/]*@)?(?P<host>[^\s/?)]+)(?P<path>[^\s?)]*)[^\s)]*")


class DamagedDownload(Exception):
    """The bytes that arrived are not those that the server announced."""


def cause_of(error: BaseException) -> BaseException:
    """Return what went wrong, which the client wraps in a general error for a HEAD request or a Git LFS upload."""
    wrappers = (errors.LocalEntryNotFoundError, errors.RevisionResolutionError, RuntimeError, ValueError)
    return error.__cause__ if type(error) in wrappers and error.__cause__ else error


def status_of(error: BaseException) -> int | None:
    cause = cause_of(error)
    return cause.response.status_code if isinstance(cause, errors.HfHubHTTPError) else None


def is_failed_transfer(error: BaseException) -> bool:
    """Return whether this is a general error, as the client raises for a short body and Xet for every fault."""
    cause = cause_of(error)
    if isinstance(cause, OSError):
        return cause.errno is None and type(cause).__module__ in ("builtins", "hf_xet")
    return type(cause) in (RuntimeError, ValueError)


def outage(error: BaseException, host: str) -> str | None:
    """Return the cause and the remedy, if the error is no answer about the thing that was asked for."""
    cause, status = cause_of(error), status_of(error)
    if isinstance(cause, errors.OfflineModeIsEnabled):
        return f"HF_HUB_OFFLINE is set, so {host} is not asked. Unset it and run again."
    if isinstance(cause, errors.EgressLimitError):
        return f"The 30-day download allowance at {host} is used up. Raise it, or run again once it has recovered."
    if status == 429:
        return f"The rate limit of {host} is reached. Wait a few minutes and run again."
    if status and (status >= 500 or status == 408):
        return f"There is an outage at {host} (HTTP {status}). Run again later."
    if isinstance(cause, DamagedDownload):
        return f"The file keeps arriving cut off or damaged from {host}. Check the connection and run again."
    if is_failed_transfer(error):
        bypass = "" if constants.HF_HUB_DISABLE_XET else " If it lasts, set HF_HUB_DISABLE_XET=1 to use plain HTTP."
        remedy = "Check the connection, any proxy and disk space, and run again."
        return f"The transfer failed ({_detail(cause)}). {remedy}{bypass}"
    if isinstance(cause, JSONDecodeError):
        return f"The answer from {host} is not JSON, as in an outage or behind a login page. Run again later."
    if isinstance(cause, httpx.RequestError | httpx.InvalidURL | ConnectionError | errors.FileMetadataError):
        return f"Cannot reach {host} ({_detail(cause)}). Check the connection and any proxy, and run again."
    return None


def with_server_message(problem: str, error: BaseException) -> str:
    """Add the server's own words, which often hold the remedy. Those for a 401 or a 404 only repeat ours."""
    cause = cause_of(error)
    if not isinstance(cause, errors.HfHubHTTPError) or status_of(error) in (401, 404):
        return problem
    message = cause.server_message or ""
    with suppress(ValueError, LookupError, TypeError, httpx.StreamError):
        message = message or str(cause.response.json()["message"])  # where GitHub puts it
    if not message or message.startswith("<"):  # a storage server's XML may repeat the signature
        return problem
    quote = _one_line(_URL.sub(r"\g<scheme>\g<host>\g<path>", message))
    return f'{problem} The server says: "{quote}"'


def retried(call: Callable[[], Result], *, download: bool = False) -> Result:
    """Try again after a passing fault. In a `download`, the client retries all but a 5xx and a short body."""
    for wait in _WAITS:
        try:
            return call()
        except Exception as error:
            cause, status = cause_of(error), status_of(error) or 0
            passing = status >= 500 or (type(cause) is OSError and is_failed_transfer(error))
            passing |= not download and (status in (408, 429) or isinstance(cause, httpx.TransportError))
            if not passing or isinstance(error, errors.LocalEntryNotFoundError):
                raise
        time.sleep(wait)
    return call()


def report_bytes(progress: Progress | None, name: str, done: float, total: float) -> None:
    if progress:
        progress(f"{name} (MiB)", ceil(done / 2**20), ceil(total / 2**20))


def bar_for(name: str, progress: Progress | None) -> type[tqdm]:
    """Return a bar for the client that draws nothing, and reports to `progress` instead."""

    class Bar(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"disable": True})  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            report_bytes(progress, name, self.n, self.total or self.n)

        def update_transfer(self, *_: object, **__: object) -> None:
            """With these two methods, a Xet download uses one bar and not two."""

        set_transfer_postfix_str = update_transfer

    return Bar


def _detail(error: BaseException) -> str:
    """Return the error's first line with each URL cut down to its host, since the rest may be signed."""
    return _one_line(_URL.sub(r"\g<host>", str(error).partition("\n")[0])) or type(error).__name__


def _one_line(text: str) -> str:
    return printable(" ".join(text.split())[:_LONGEST_QUOTE])
