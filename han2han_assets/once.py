"""Memoising for work that several threads may ask for at the same moment."""

import functools
import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


def once(function: Function) -> Function:
    """Like a small `lru_cache`, but a second caller waits for the first and does not repeat its work."""
    cached = functools.lru_cache(maxsize=6)(function)  # `diff` loads three leakage lists of each of two builds
    lock = threading.RLock()

    @functools.wraps(function)
    def wrapper(*args: Any, **keywords: Any) -> Any:
        with lock:
            return cached(*args, **keywords)

    return cast(Function, wrapper)
