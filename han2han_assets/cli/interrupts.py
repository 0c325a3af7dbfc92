"""Ctrl-C ends the command at once.

An exception cannot do that reliably, since Python drops one that is raised in a finalizer. So the handler exits without
unwinding, which is safe because whatever is written must also survive SIGKILL.
"""

import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

_last_words: list[Callable[[], object]] = []


def exit_on_interrupt() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) != signal.SIG_IGN:  # as a shell has it for background jobs
            signal.signal(number, _exit)


def reclaim_interrupts() -> None:
    """Undo the hook that importing Polars sets, which resumes a blocked read and raises in every worker thread."""
    signal.signal(signal.SIGINT, signal.getsignal(signal.SIGINT))


@contextmanager
def on_interrupt(action: Callable[[], object]) -> Iterator[None]:
    """Have a quick `action` run if the command is interrupted within the block."""
    _last_words.append(action)
    try:
        yield
    finally:
        _last_words.remove(action)


def _exit(number: int, _: object) -> None:
    signal.signal(number, signal.SIG_DFL)  # a second Ctrl-C does not wait
    for action in reversed(_last_words):
        with suppress(Exception):
            action()
    with suppress(OSError):
        os.write(2, b"\nInterrupted.\n")
    signal.raise_signal(number)  # so that a shell loop stops too
    os._exit(128 + number)  # a container's first process is immune to that
