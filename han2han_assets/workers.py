"""Runs tasks side by side."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from threading import Event
from typing import TypeVar

import polars as pl

from han2han_assets.progress import abandoned

Item = TypeVar("Item")
Result = TypeVar("Result")

# Each task holds a batch in memory, and Polars spreads its own work over all cores anyway.
_MAX_THREADS = 8


def run_in_threads(tasks: Sequence[Callable[[], Result]]) -> Iterator[Result]:
    """Results in the order of the tasks, so the first error is always the same one."""
    ended = Event()
    events = (*abandoned.get(), ended)
    pool = ThreadPoolExecutor(_thread_count(), initializer=abandoned.set, initargs=(events,))
    try:
        yield from pool.map(lambda task: task(), tasks)
    finally:
        ended.set()
        pool.shutdown(cancel_futures=True)


def map_in_threads(function: Callable[[Item], Result], items: Iterator[Item]) -> Iterator[Result]:
    """Yield the results in order, with only one item for each thread in memory."""
    while some := list(islice(items, _thread_count())):
        yield from run_in_threads([partial(function, item) for item in some])


def one_ahead(items: Iterable[Result]) -> Iterator[Result]:
    """Yield the items, none of which is None, while another thread makes the next."""
    with ThreadPoolExecutor(1, initializer=abandoned.set, initargs=(abandoned.get(),)) as pool:
        coming = pool.submit(next, iterator := iter(items), None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, iterator, None)
            yield item


def _thread_count() -> int:
    return min(pl.thread_pool_size(), _MAX_THREADS)
