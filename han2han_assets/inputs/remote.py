"""Fetches the files behind an address, from the cache wherever it can."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Protocol

from han2han_assets.errors import UserError
from han2han_assets.inputs import github, hub, upstreams
from han2han_assets.inputs.addresses import Address, is_commit
from han2han_assets.inputs.network import Progress, outage, status_of, with_server_message
from han2han_assets.inputs.notes import Download, Snapshot
from han2han_assets.storage.files import FileDigest

_PROBES_AT_ONCE = 8


class Host(Protocol):
    NAME: str

    def look_up(self, address: Address) -> Snapshot: ...
    def probe(self, file: Address) -> None: ...
    def cached(self, file: Address) -> Path | None: ...
    def cached_commit(self, file: Address) -> str | None: ...
    def download(self, file: Address, progress: Progress | None, *, again: bool) -> Path: ...
    def refusal(self, error: BaseException, address: Address) -> str | None: ...


@dataclass(frozen=True)
class Fetched:
    file: Address  # at its commit
    path: Path
    checksum: FileDigest
    license: str | None


@dataclass
class Fetcher:
    commits: dict[str, str]  # by `Address.tree`: the branches that are resolved already
    checksums: Mapping[Path, FileDigest]  # of files that were fetched before
    update: bool = False
    progress: Progress | None = None
    _snapshots: dict[Address, Snapshot] = field(default_factory=dict, init=False)

    def fetch(self, key: str, address: Address) -> list[Fetched]:
        files = self._locate(key, address)
        license = self._snapshots[address].license if _wants_license(address) else None
        return [Fetched(file, *self._file(key, file), license) for file in files]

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
        if address not in self._snapshots:
            with _explained(key, address):
                self._snapshots[address] = self._snapshot(address, described=_wants_license(address) or address.is_glob)
        snapshot = self._snapshots[address]
        self.commits[address.tree] = snapshot.commit
        paths = address.among(snapshot.files or ()) if address.is_glob else [address.path]
        if not paths:
            raise UserError(f"{key}: no file matches {address.name} at revision {address.revision}.")
        return [replace(address, revision=snapshot.commit, path=path) for path in paths]

    def _snapshot(self, address: Address, *, described: bool) -> Snapshot:
        """The commit and, if it is to be `described`, its files and licence."""
        address = replace(address, revision=self.commits.get(address.tree, address.revision))
        host, noted = _host_of(address), Snapshot.recall(address.tree)
        if is_commit(address.revision) and not described:
            return Snapshot(commit=address.revision)
        if is_commit(address.revision) and noted:
            return noted
        try:
            snapshot = host.look_up(address)
        except Exception as error:
            if not noted and not address.is_glob and (commit := host.cached_commit(address)):
                noted = Snapshot(commit=commit)
            if self.update or not noted or not outage(error, host.NAME):
                raise
            logging.getLogger(__name__).warning("Using %s as cached: %s is out of reach.", address.tree, host.NAME)
            return noted
        for revision in (address.revision, snapshot.commit):
            snapshot.remember(replace(address, revision=revision).tree)
        return snapshot

    def _file(self, key: str, file: Address) -> tuple[Path, FileDigest]:
        host, subject = _host_of(file), f"{file.tree}/{file.path}"
        with _explained(key, file):
            path, noted = host.cached(file), Download.recall(subject)
        expected = path and (noted.checksum if noted else self.checksums.get(path))
        if path and expected and expected.vouches_for(path):
            return path, expected
        if not (path and expected and (checksum := FileDigest.of(path)).digest == expected.digest):
            with _explained(key, file, damaged=path if expected else None):
                path = host.download(file, self.progress, again=bool(expected))
            checksum = FileDigest.of(path, ours=True)
        Download(checksum=checksum).remember(subject)
        return path, checksum


def _probe(key: str, file: Address) -> None:
    with _explained(key, file):
        try:
            _host_of(file).probe(file)
        except Exception as error:
            if status_of(error) != 429:  # a download waits out a rate limit, so it may yet succeed
                raise


def _wants_license(address: Address) -> bool:
    return address.root == "hf://datasets/" and not upstreams.known(address.repository)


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
