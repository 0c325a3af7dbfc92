"""Runs tasks side by side."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from typing import TypeVar

import polars as pl

from han2han_assets.progress import abandoned

Result = TypeVar("Result")

# Each task holds a batch in memory, and Polars spreads its own work over all cores anyway.
_MAX_THREADS = 8


def run_in_threads(tasks: Sequence[Callable[[], Result]]) -> Iterator[Result]:
    """Results in the order of the tasks, so the first error is always the same one."""
    ended = Event()
    events = (*abandoned.get(), ended)
    pool = ThreadPoolExecutor(min(pl.thread_pool_size(), _MAX_THREADS), initializer=abandoned.set, initargs=(events,))
    try:
        yield from pool.map(lambda task: task(), tasks)
    finally:
        ended.set()
        pool.shutdown(cancel_futures=True)


def one_ahead(items: Iterable[Result]) -> Iterator[Result]:
    """Yield the items, none of which is None, while another thread makes the next."""
    with ThreadPoolExecutor(1, initializer=abandoned.set, initargs=(abandoned.get(),)) as pool:
        coming = pool.submit(next, iterator := iter(items), None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, iterator, None)
            yield item
