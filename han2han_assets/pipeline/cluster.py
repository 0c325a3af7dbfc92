"""Runs tasks on a Dask cluster whose workers see the same folders."""

import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import TypeVar

from han2han_assets.errors import UserError

Result = TypeVar("Result")

CONNECT_SECONDS = 10
WORKER_SECONDS = 60


def run_on_cluster(address: str, tasks: Sequence[Callable[[], Result]]) -> Iterator[Result]:
    """Results in the order of the tasks. Dask runs a task again elsewhere if its worker dies."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise UserError("`cluster` needs Dask. Install this package with its `cluster` extra.") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UserError(f"cluster: no Dask scheduler answers at {address} ({error}).") from None
    with client:
        # Unique keys, or Dask would take two builds' tasks for the same work.
        for future in [client.submit(task, key=f"han2han-{uuid.uuid4().hex}") for task in tasks]:
            try:
                while not future.done():
                    client.wait_for_workers(1, timeout=WORKER_SECONDS)
                    with suppress(TimeoutError):
                        future.exception(timeout=5)
                yield future.result()
            except (TimeoutError, OSError, CancelledError) as error:
                raise UserError(f"cluster: {address} has no workers, or has gone away ({error}).") from None
            except KilledWorker:
                raise UserError(f"cluster: workers at {address} keep dying. Give them more memory.") from None
