"""Process settings for our own entry points. They change only the speed, and must come before Polars is imported."""

import atexit
import gc
import os
import sys


def tune_process() -> None:
    # Importing Dagster makes a million long-lived objects, which the collector would scan again and again, and at exit.
    gc.set_threshold(200_000, 20, 100)
    atexit.register(gc.freeze)
    # Worker threads need the interpreter only for moments between calls into Polars and NumPy.
    sys.setswitchinterval(0.0005)
    # Huge pages spare Polars most of its page faults.
    if sys.platform == "linux":
        os.environ.setdefault("POLARS_THP", "1")
