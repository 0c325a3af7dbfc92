"""Turns the paths, globs and remote names of a recipe into pinned files."""

import glob
import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from han2han_assets.errors import UserError
from han2han_assets.inputs.addresses import Address, is_glob, is_remote
from han2han_assets.inputs.pins import Pin
from han2han_assets.storage.files import FileDigest

if TYPE_CHECKING:
    from han2han_assets.inputs.remote import Fetcher

_LFS_POINTER = b"version https://git-lfs"


class Resolver:
    """Pins inputs. Earlier pins hold branches at their commits, and spare files the rehashing."""

    def __init__(
        self,
        earlier: Iterable[Pin] = (),
        *,
        update: bool = False,
        progress: Callable[[str, int, int], None] | None = None,
    ) -> None:
        """`update` resolves branches afresh. `progress` takes the place of the Hub client's own bars."""
        pins = list(earlier)
        self._update, self._progress = update, progress
        self._checksums = {pin.path: pin.checksum for pin in pins}
        self._held = [] if update else pins

    def probe(self, key: str, patterns: Sequence[str]) -> None:
        """Raise what `files` would for a file that is missing or closed to us, but download and hash nothing."""
        addresses = []
        for pattern in patterns:
            if not is_remote(pattern):
                for path in _expand(key, pattern):
                    _require_data(key, path)
            elif not self._intact_pins(address := Address.parse(key, pattern)):
                addresses.append(address)
        if addresses:
            self._fetcher.probe(key, addresses)

    def files(self, key: str, patterns: Sequence[str], *, may_be_empty: bool = False) -> tuple[Pin, ...]:
        """Pin the files that the recipe's `key` names, in its order; a glob's matches are sorted."""
        pins: list[Pin] = []
        for pattern in patterns:
            if is_remote(pattern):
                pins += self._remote(key, Address.parse(key, pattern))
            else:
                pins += [self._local(key, path, may_be_empty) for path in _expand(key, pattern)]
        seen: set[Path] = set()
        for pin in pins:
            # Remote files of equal content link to one file in the cache.
            if (path := pin.path if pin.repository else pin.path.resolve()) in seen:
                raise UserError(f"{key} lists {pin.name if pin.repository else pin.path} twice. Name each file once.")
            seen.add(path)
        # Local files of one name are told apart by their folder.
        names = Counter(pin.name for pin in pins)
        return tuple(
            pin
            if names[pin.name] == 1 or pin.repository
            else pin.model_copy(update={"name": f"{pin.path.parent.name}/{pin.name}"})
            for pin in pins
        )

    def tokenizer(self, key: str, name: str) -> Pin:
        """Pin a tokenizer. An absolute path is local; any other name is a Hub id or an address."""
        if (path := Path(name)).is_absolute():
            return self._local(key, path / "tokenizer.json" if path.is_dir() else path)
        first, *others = self._remote(key, Address.of_tokenizer(key, name))
        if others:
            raise UserError(f"{key}: {name} matches several files. Name one.")
        return first

    @cached_property
    def _fetcher(self) -> "Fetcher":
        from han2han_assets.inputs.remote import Fetcher  # the slow import of the Hub's client

        commits = {pin.asked[0]: pin.revision for pin in self._held if pin.asked and pin.revision}
        return Fetcher(commits, self._checksums, self._update, self._progress)

    def _local(self, key: str, path: Path, may_be_empty: bool = False) -> Pin:
        if not (may_be_empty and path.is_file() and not path.stat().st_size):
            _require_data(key, path)
        known = self._checksums.get(path)
        self._checksums[path] = known if known and known.vouches_for(path) else FileDigest.of(path)
        return Pin(name=path.name, path=path, checksum=self._checksums[path])

    def _intact_pins(self, address: Address) -> list[Pin]:
        """Return the earlier pins of this address, unless one of their files has been touched."""
        asked = address.tree, address.path
        # A private input's pins have lost their names, so they are found through the cache.
        held = list({pin.name: pin for pin in self._held if pin.asked == asked and is_remote(pin.name)}.values())
        return held if all(pin.checksum.vouches_for(pin.path) for pin in held) else []

    def _remote(self, key: str, address: Address) -> list[Pin]:
        if held := self._intact_pins(address):
            return [pin.model_copy(update={"options": {}}) for pin in held]
        pins = self._fetcher.fetch(key, address)
        for pin in pins:
            _refuse_stub(f"{key}: {pin.name}", pin.path, "Fetch it with `git lfs`, and name the local file.")
        return pins


def _require_data(key: str, path: Path) -> None:
    if not path.is_file():
        problem = f"is a folder. Name its files, as in {path}/*.jsonl" if path.is_dir() else "does not exist"
        raise UserError(f"{key}: {path} {problem}.")
    _refuse_stub(f"{key}: {path}", path, "Run `git lfs pull` in its repository.")


def _refuse_stub(subject: str, path: Path, remedy: str) -> None:
    with path.open("rb") as file:
        start = file.read(len(_LFS_POINTER))
    if not start:
        raise UserError(f"{subject} is empty.")
    if start == _LFS_POINTER:
        raise UserError(f"{subject} is a Git LFS pointer, not the data. {remedy}")


def _expand(key: str, pattern: str) -> list[Path]:
    path = Path(pattern)
    if os.path.lexists(path) or not is_glob(pattern):
        return [path]
    # Folders that exist are meant literally, brackets and all.
    root = next(parent for parent in path.parents if parent.is_dir())
    matches = glob.glob(str(path.relative_to(root)), root_dir=root, recursive=True)  # noqa: PTH207
    if not (files := [root / match for match in sorted(matches) if not (root / match).is_dir()]):
        raise UserError(f"{key}: no file matches {pattern}.")
    return files
