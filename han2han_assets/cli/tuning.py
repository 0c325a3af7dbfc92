"""Process settings for our own entry points. They change only the speed, and must come before Polars is imported."""

import atexit
import ctypes
import gc
import os
import platform
import sys
import time

STARTED = time.perf_counter()  # before any large import

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # from glibc's malloc.h


def tune_process() -> None:
    # Importing Dagster makes a million long-lived objects, which the collector would scan again and again, and at exit.
    gc.set_threshold(200_000, 20, 100)
    atexit.register(gc.freeze)
    # Worker threads need the interpreter only for moments between calls into Polars and NumPy.
    sys.setswitchinterval(0.0005)
    if sys.platform == "linux":
        _recycle_memory()


def _recycle_memory() -> None:
    """Have one batch's memory serve the next. Fresh pages from the kernel cost a tenth of a build's time."""
    arenas = max(len(os.sched_getaffinity(0)) // 2, 1)
    os.environ.setdefault("POLARS_THP", "1")
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    os.environ.setdefault("_RJEM_MALLOC_CONF", f"narenas:{arenas},oversize_threshold:0,dirty_decay_ms:5000")
    if platform.libc_ver()[0] == "glibc":
        for option, value in {_M_ARENA_MAX: arenas, _M_MMAP_THRESHOLD: 32 << 20, _M_TRIM_THRESHOLD: 256 << 20}.items():
            ctypes.CDLL(None).mallopt(option, value)
