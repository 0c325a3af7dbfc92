"""Dagster's home folder, which holds the run history. Settings are written only into a home that is ours."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from han2han_assets.storage.files import locked, write_text

SETTINGS = "dagster.yaml"

_POOLED_EVENT_LOG = re.compile(
    r"(?m)\n*^event_log_storage: *\n"
    r"(?: +(?:module: han2han_assets\.wiring\.history|class: PooledEventLog) *(?:\n|\Z)){2}"
)


@contextmanager
def prepared_home() -> Iterator[Path]:
    """Yield `DAGSTER_HOME`, or `.dagster` in the current folder, and export it.

    A home is ours if it does not exist yet. Two processes that create the history's tables at once would trip over each
    other, so the home is locked within the block.
    """
    home = Path(os.environ.get("DAGSTER_HOME") or ".dagster").expanduser().absolute()
    is_new = not home.exists()
    home.mkdir(parents=True, exist_ok=True)
    with locked(home):
        if is_new:
            write_text(home / SETTINGS, Path(__file__).with_name(SETTINGS).read_text(encoding="utf-8"))
        migrate_home(home)
        os.environ["DAGSTER_HOME"] = str(home)
        yield home


def prepare_home() -> Path:
    with prepared_home() as home:
        return home


def migrate_home(home: Path) -> None:
    """Take out the event log class that version 0.1.0 named. Dagster's own reads the same files."""
    if (settings := home / SETTINGS).is_file():
        migrated, count = _POOLED_EVENT_LOG.subn("\n", settings.read_text(encoding="utf-8"))
        if count:
            write_text(settings.resolve(), migrated)


def starts_runs_at_once(home: Path) -> bool:
    settings = home / SETTINGS
    return settings.is_file() and "DefaultRunCoordinator" in settings.read_text(encoding="utf-8")
