"""What all requests share: retries, the words for an outage, and download progress."""

import time
from collections.abc import Callable
from json import JSONDecodeError
from typing import Any, TypeVar

from huggingface_hub import errors
from huggingface_hub.utils import httpx, tqdm  # type: ignore[attr-defined]  # exported lazily

Result = TypeVar("Result")
Progress = Callable[[str, int, int], None]  # what is under way, how much is done, and how much there is

_WAITS = (0.5, 1, 2)  # seconds


class DamagedDownload(Exception):
    """The bytes that arrived are not those that the server announced."""


def cause_of(error: BaseException) -> BaseException:
    """The client wraps what went wrong on a HEAD request in one of two general errors."""
    wrapped = isinstance(error, errors.LocalEntryNotFoundError) or type(error) is ValueError
    return error.__cause__ if wrapped and error.__cause__ else error


def status_of(error: BaseException) -> int | None:
    cause = cause_of(error)
    return cause.response.status_code if isinstance(cause, errors.HfHubHTTPError) else None


def is_offline(error: BaseException) -> bool:
    return isinstance(cause_of(error), errors.OfflineModeIsEnabled)


def outage(error: BaseException, host: str) -> str | None:
    """The cause and the remedy, if the error is no answer about the thing that was asked for."""
    cause, status = cause_of(error), status_of(error)
    if is_offline(error):
        return f"HF_HUB_OFFLINE is set, so {host} is not asked. Unset it and run again."
    if status == 429 or isinstance(cause, errors.EgressLimitError):
        return f"The rate limit of {host} is reached. Wait a few minutes and run again."
    if status and (status >= 500 or status == 408):
        return f"There is an outage at {host} (HTTP {status}). Run again later."
    if _is_short(cause) or isinstance(cause, DamagedDownload):
        return f"The file keeps arriving cut off or damaged from {host}. Check the connection and run again."
    if isinstance(cause, JSONDecodeError):
        return f"The answer from {host} is not JSON, as in an outage or behind a login page. Run again later."
    if isinstance(cause, httpx.RequestError | httpx.InvalidURL | ConnectionError | errors.FileMetadataError):
        detail = str(cause).partition("\n")[0][:100] or type(cause).__name__
        return f"Cannot reach {host} ({detail}). Check the connection and any proxy, and run again."
    return None


def retried(call: Callable[[], Result], *, download: bool = False) -> Result:
    """Try again after a passing fault. In a `download`, the client has itself retried all but two kinds."""
    for wait in _WAITS:
        try:
            return call()
        except Exception as error:
            cause, status = cause_of(error), status_of(error) or 0
            passing = status >= 500 or _is_short(cause)
            passing |= not download and (status in (408, 429) or isinstance(cause, httpx.TransportError))
            if not passing or isinstance(error, errors.LocalEntryNotFoundError):
                raise
        time.sleep(wait)
    return call()


def bar_for(name: str, progress: Progress | None) -> type[tqdm] | None:
    """A bar for the client that draws nothing, and reports to `progress` instead."""
    if progress is None:
        return None
    report = progress

    class Bar(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"disable": True})  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            report(f"{name} (MiB)", *(-(-int(size) >> 20) for size in (self.n, self.total or self.n)))

        def update_transfer(self, *_: object, **__: object) -> None:
            """With these two methods, a Xet download uses one bar and not two."""

        set_transfer_postfix_str = update_transfer

    return Bar


def _is_short(error: BaseException) -> bool:
    # The client's size check raises a bare OSError, which only its words tell from a full disk.
    return type(error) is OSError and str(error).startswith("Consistency check failed")
