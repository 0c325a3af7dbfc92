"""Atomic writes, and digests that tell whether a file is still what it was."""

import ctypes
import errno
import fcntl
import hashlib
import json
import os
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

import xxhash
from pydantic import BaseModel

# A file this young could change again within one tick of a coarse file-system clock.
_SETTLED_AFTER_NS = 2 * 10**9


class FileDigest(BaseModel, frozen=True):
    """A file's XXH3-128 digest, with the `stat` stamp under which the digest needs no recomputing."""

    size: int
    digest: str
    stamp: str | None

    @classmethod
    def of(cls, path: Path, *, ours: bool = False) -> Self:
        """Digest a file. `ours` means that we have just written it, so nobody else is still writing."""
        status = path.stat()
        settled = ours or time.time_ns() - status.st_ctime_ns > _SETTLED_AFTER_NS
        digest = _digest(path, xxhash.xxh3_128())
        return cls(size=status.st_size, digest=digest, stamp=_stamp(status) if settled else None)

    def vouches_for(self, path: Path) -> bool:
        """Whether the stamp alone shows that the file is untouched."""
        try:
            return self.stamp == _stamp(path.stat())
        except (FileNotFoundError, NotADirectoryError):
            return False

    def holds(self, path: Path, *, reread: bool = False) -> bool:
        if not reread and self.vouches_for(path):
            return True
        return path.is_file() and path.stat().st_size == self.size and FileDigest.of(path).digest == self.digest


def _stamp(status: os.stat_result) -> str:
    # No program can set ctime, so an edit that restores size and mtime still shows.
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def sha256_of(path: Path) -> str:
    return _digest(path, hashlib.sha256())


def _digest(path: Path, hasher: "xxhash.xxh3_128 | hashlib._Hash") -> str:
    """In larger blocks than `hashlib.file_digest`, since a thread waits for the interpreter after each."""
    with path.open("rb", buffering=0) as file:
        while block := file.read(4 << 20):
            hasher.update(block)
    return hasher.hexdigest()


def fingerprint(*values: object) -> str:
    """32 hex digits that stand for JSON-like values."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:32]


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary path that becomes `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f"{path.name}.{uuid.uuid4().hex[:8]}.tmp")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def clear_leftovers(folder: Path, pattern: str) -> None:
    """Delete what `atomic` left of such files in a killed process. The caller holds a lock on them."""
    for leftover in folder.glob(f"{pattern}.{'[0-9a-f]' * 8}.tmp"):
        leftover.unlink()


def write_text(path: Path, text: str) -> None:
    with atomic(path) as temporary:
        temporary.write_text(text, encoding="utf-8")


def flush(path: Path) -> None:
    """Have a file or folder reach the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold a folder against other processes that ask for it, without writing into it."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # NFS locks only files that are open for writing
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def exchange(first: Path, second: Path) -> bool:
    """Swap two folders in one step. False if the file system cannot (NFS, for one)."""
    libc = ctypes.CDLL(None, use_errno=True)
    swap, here = 2, -100  # RENAME_EXCHANGE or RENAME_SWAP; AT_FDCWD
    if sys.platform == "darwin":
        failed = libc.renamex_np(bytes(first), bytes(second), swap)
    else:
        failed = libc.renameat2(here, bytes(first), here, bytes(second), swap)
    if failed and (code := ctypes.get_errno()) not in (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP):
        raise OSError(code, os.strerror(code), str(second))
    return not failed
