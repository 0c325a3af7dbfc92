"""Replaces a release folder in one step, carrying over whatever else is in it."""

import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from han2han_assets.storage.files import exchange, flush


@contextmanager
def switched(folder: Path, without: Collection[str]) -> Iterator[Path]:
    """Yield a twin of `folder` that lacks the files `without`. It takes the folder's place if the block succeeds.

    The twin's files are hard links, so the block may add files but must not write to those that are there.
    """
    folder = folder.resolve()
    staging, previous = _beside(folder, "staging"), _beside(folder, "previous")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        shutil.copytree(folder, staging, symlinks=True, copy_function=_link)
        for name in without:
            (staging / name).unlink(missing_ok=True)
        yield staging
        if not exchange(staging, folder):
            folder.rename(previous)
            staging.rename(folder)
        flush(folder.parent)
    finally:
        recover(folder)


def recover(folder: Path) -> None:
    """Clear up after a switch, finished or not."""
    if (previous := _beside(folder, "previous")).exists() and not folder.exists():
        previous.rename(folder)
    for leftover in (previous, _beside(folder, "staging")):
        shutil.rmtree(leftover, ignore_errors=True)


def _beside(folder: Path, role: str) -> Path:
    return folder.with_name(f".{folder.name}.{role}")


def _link(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:  # a file system without hard links
        shutil.copy2(source, target)
