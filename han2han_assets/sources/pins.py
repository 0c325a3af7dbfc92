"""Turns the paths, globs and Hub names of a recipe into pinned files."""

import glob
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from pydantic import BaseModel

from han2han_assets.errors import UserError
from han2han_assets.files import Seal

_LFS_POINTER = b"version https://git-lfs"


class Pin(BaseModel, frozen=True):
    """One input file, fixed by its content."""

    name: str  # free of local paths: a file name or a remote address
    path: Path
    seal: Seal
    repository: str | None = None
    revision: str | None = None
    license: str | None = None  # as a Hub repository declares it
    options: tuple[tuple[str, str], ...] = ()  # how this file is to be read, where files differ

    @property
    def identity(self) -> tuple[object, ...]:
        return self.name, self.seal.digest, self.revision, self.license, self.options

    def verify(self) -> None:
        if not self.seal.holds(self.path):
            raise UserError(f"{self.path} has changed or gone since it was pinned. Run `han2han build` again.")


Inputs = dict[str, Pin | tuple[Pin, ...]]


def pins_of(value: Pin | tuple[Pin, ...]) -> tuple[Pin, ...]:
    return (value,) if isinstance(value, Pin) else value


def all_pins(inputs: Inputs) -> list[Pin]:
    return [pin for value in inputs.values() for pin in pins_of(value)]


class Resolver:
    """Pins inputs, and spares files the rehashing when an earlier pin vouches for them."""

    def __init__(self, earlier: Iterable[Pin] = (), *, update: bool = False) -> None:
        self._update = update  # resolve branches afresh
        self._seals = {pin.path: pin.seal for pin in earlier}

    def files(self, key: str, patterns: Sequence[str]) -> tuple[Pin, ...]:
        """The files that the recipe's `key` names, in its order; a glob's matches are sorted."""
        pins = tuple(self._pin(key, path) for pattern in patterns for path in _expand(key, pattern))
        seen: set[Path] = set()
        for pin in pins:
            if (path := pin.path.resolve()) in seen:
                raise UserError(f"{key} lists {pin.path} twice. Name each file once.")
            seen.add(path)
        return pins

    def tokenizer(self, key: str, name: str) -> Pin:
        path = Path(name)
        return self._pin(key, path / "tokenizer.json" if path.is_dir() else path)

    def _pin(self, key: str, path: Path) -> Pin:
        if not path.is_file():
            problem = f"is a folder. Name its files, as in {path}/*.jsonl" if path.is_dir() else "does not exist"
            raise UserError(f"{key}: {path} {problem}.")
        with path.open("rb") as file:
            start = file.read(len(_LFS_POINTER))
        if not start:
            raise UserError(f"{key}: {path} is empty.")
        if start == _LFS_POINTER:
            raise UserError(f"{key}: {path} is a Git LFS pointer, not the data. Run `git lfs pull` in its repository.")
        known = self._seals.get(path)
        return Pin(name=path.name, path=path, seal=known if known and known.vouches_for(path) else Seal.of(path))


def _expand(key: str, pattern: str) -> list[Path]:
    path = Path(pattern)
    if os.path.lexists(path) or not re.search(r"[*?\[]", pattern):
        return [path]
    # Folders that exist are meant literally, brackets and all.
    root = next(parent for parent in path.parents if parent.is_dir())
    matches = glob.glob(str(path.relative_to(root)), root_dir=root, recursive=True)  # noqa: PTH207
    if not (files := [root / match for match in sorted(matches) if not (root / match).is_dir()]):
        raise UserError(f"{key}: no file matches {pattern}.")
    return files
