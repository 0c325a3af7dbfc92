"""Long loops say here how far they are, from any thread. Whoever runs the work decides who hears it."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event
from typing import TypeVar

Item = TypeVar("Item")
Listener = Callable[[str, int, int | None], None]  # what is under way, how much is done, and of how much if known

_listeners: list[Listener] = []
abandoned: ContextVar[tuple[Event, ...]] = ContextVar(
    "abandoned", default=()
)  # one is set once nobody awaits this work


@contextmanager
def heard_by(listener: Listener) -> Iterator[None]:
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


def report(name: str, done: int, total: int | None) -> None:
    """Also raises if the work is no longer awaited, since a thread cannot be stopped from outside."""
    if any(event.is_set() for event in abandoned.get()):
        raise CancelledError
    for listener in _listeners:
        listener(name, done, total)


def tracked(
    name: str, items: Iterable[Item], total: int | None, size: Callable[[Item], int] = lambda _: 1
) -> Iterator[Item]:
    """Yield the items, and report the sum of their sizes so far."""
    report(name, done := 0, total)
    for item in items:
        report(name, done := done + size(item), total)
        yield item
    report(name, done, done)
