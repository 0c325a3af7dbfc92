"""Fetches the files behind an address, from the cache wherever it can."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Protocol

import yaml
from huggingface_hub import errors, metadata_load

from han2han_assets.errors import UserError
from han2han_assets.inputs import github, hub, upstreams
from han2han_assets.inputs.addresses import Address, is_commit
from han2han_assets.inputs.network import Progress, outage, with_server_message
from han2han_assets.inputs.old_notes import read_note
from han2han_assets.inputs.pins import Pin
from han2han_assets.storage.files import FileDigest

_PROBES_AT_ONCE = 8
_log = logging.getLogger(__name__)


class Host(Protocol):
    NAME: str

    def resolve(self, address: Address) -> str: ...
    def last_commit(self, address: Address) -> str | None: ...
    def probe(self, file: Address) -> object: ...
    def cached(self, file: Address) -> Path | None: ...
    def is_intact(self, file: Address, path: Path) -> bool: ...
    def download(self, file: Address, progress: Progress | None) -> Path: ...
    def refusal(self, error: BaseException, address: Address) -> str | None: ...


@dataclass
class Fetcher:
    commits: dict[str, str]  # by `Address.tree`: the branches that are resolved already
    checksums: Mapping[Path, FileDigest]  # of files that were fetched before
    update: bool = False
    progress: Progress | None = None
    _licenses: dict[Address, str | None] = field(default_factory=dict, init=False)  # by card

    def fetch(self, key: str, address: Address) -> list[Pin]:
        files = {file: self._file(key, file) for file in self._locate(key, address)}
        card = replace(address, revision=self.commits[address.tree], path="README.md")
        if card not in self._licenses:
            self._licenses[card] = self._license(key, card)
        license, asked = self._licenses[card], (address.tree, address.path)
        pin = partial(Pin, repository=card.repository, revision=card.revision, license=license, asked=asked)
        return [pin(name=file.name, path=path, checksum=checksum) for file, (path, checksum) in files.items()]

    def probe(self, key: str, addresses: Iterable[Address]) -> None:
        """Raise what `fetch` would for a file that is neither cached nor to be had, but download nothing."""
        files: list[Address] = []
        for address in addresses:
            located = self._locate(key, address)
            with _explained(key, address):
                # A glob's matches are known to exist, so one of them tests the access to all.
                files += [file for file in located if not _host_of(file).cached(file)][:1]
        with ThreadPoolExecutor(_PROBES_AT_ONCE) as threads:
            list(threads.map(partial(_probe, key), files))

    def _locate(self, key: str, address: Address) -> list[Address]:
        """Return the files that the address names, at their commit."""
        with _explained(key, address):
            if address.tree not in self.commits:
                self.commits[address.tree] = address.revision if is_commit(address.revision) else self._resolve(address)
            pinned, paths = replace(address, revision=self.commits[address.tree]), [address.path]
            if address.is_glob:
                paths = address.among(read_note("snapshot", pinned.tree).files or hub.list_files(pinned))
        if not paths:
            raise UserError(f"{key}: no file matches {address.name} at revision {address.revision}.")
        return [replace(pinned, path=path) for path in paths]

    def _resolve(self, address: Address) -> str:
        """Return the branch's commit or, in an outage, the last that is known."""
        host = _host_of(address)
        try:
            return host.resolve(address)
        except Exception as error:
            commit = host.last_commit(address) or read_note("snapshot", address.tree).commit
            if self.update or not commit or not outage(error, host.NAME):
                raise
            _log.warning("Using %s as cached: %s is out of reach.", address.tree, host.NAME)
            return commit

    def _file(self, key: str, file: Address) -> tuple[Path, FileDigest]:
        """Return the cached file if it is sound, and otherwise a new download."""
        host = _host_of(file)
        with _explained(key, file):
            path = host.cached(file)
            earlier = path and (self.checksums.get(path) or read_note("download", f"{file.tree}/{file.path}").checksum)
            if path and earlier and earlier.vouches_for(path):
                return path, earlier
            sound = path and (earlier.holds(path) if earlier else host.is_intact(file, path))
        if not (path and sound):
            with _explained(key, file, damaged=path):
                path = host.download(file, self.progress)
        return path, FileDigest.of(path, ours=True)

    def _license(self, key: str, card: Address) -> str | None:
        """Return the licence that a Hub dataset's card declares, unless we have our own account of it."""
        if card.repo_type != "dataset" or upstreams.known(card.repository) or hub.is_known_missing(card):
            return None
        if (note := read_note("snapshot", card.tree)).commit:
            return note.license
        if not hub.cached(card):
            with _explained(key, card):
                try:
                    hub.download(card, lambda *_: None)
                except errors.RemoteEntryNotFoundError:
                    return None
                except Exception as error:
                    if self.update or not outage(error, hub.NAME):
                        raise
                    _log.warning("No licence is known for %s until --update: the Hub is out of reach.", card.repository)
                    return None
        return _declared_license(self._file(key, card)[0])


def _declared_license(card: Path) -> str | None:
    """Return the licence in a card's metadata. Several at once are `other`, as the Hub has no name for them."""
    try:
        declared = (metadata_load(card) or {}).get("license") or []
    except (ValueError, yaml.YAMLError):
        return None
    names = {str(name).lower() for name in (declared if isinstance(declared, list) else [declared])}
    if not names or "unknown" in names:
        return None
    return names.pop() if len(names) == 1 else "other"


def _probe(key: str, file: Address) -> None:
    with _explained(key, file):
        _host_of(file).probe(file)


def _host_of(address: Address) -> Host:
    return github if address.root == "github://" else hub


@contextmanager
def _explained(key: str, address: Address, damaged: Path | None = None) -> Iterator[None]:
    host = _host_of(address)
    try:
        yield
    except Exception as error:
        if not (problem := outage(error, host.NAME) or host.refusal(error, address) or _disk_fault(error)):
            raise
        damage = f", whose cached copy {damaged} is damaged" if damaged else ""
        raise UserError(f"{key}: cannot fetch {address.name}{damage}. {with_server_message(problem, error)}") from None


def _disk_fault(error: Exception) -> str | None:
    if not isinstance(error, OSError) or not error.strerror:
        return None
    place = f" at {error.filename}" if error.filename else ""
    return f"Cannot use the cache{place}: {error.strerror}. Fix that, or set HF_HOME to another folder."
