"""The folder where one stage keeps its parts, each named after all that went into it."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal

import polars as pl
import pyarrow as pa
from filelock import FileLock, Timeout

from han2han_assets.errors import UserError, plain_errors
from han2han_assets.storage.files import FileDigest, atomic
from han2han_assets.storage.records import Part, Parts, StageRecord

WORK = ".work"
_SMALL_BYTES = 256 << 10
Side = Literal["kept", "dropped"]
SIDES: tuple[Side, Side] = ("kept", "dropped")
_OUR_FILE = re.compile(r"([0-9a-f]{32})(-\d+\.(kept|dropped)\.arrow|\.json)(\.[0-9a-f]{8}\.tmp)?")


@dataclass(frozen=True)
class Store:
    folder: Path

    def path(self, name: str, side: Side) -> Path:
        return self.folder / f"{name}.{side}.arrow"

    def record_path(self, key: str) -> Path:
        return self.folder / f"{key}.json"

    def write(self, name: str, side: Side, rows: pl.DataFrame) -> FileDigest:
        # Given a path, Polars truncates the file, and ext4 then writes it to the disk while all other syncs wait.
        with atomic(self.path(name, side)) as temporary, temporary.open("xb") as file:
            rows.rechunk().write_ipc(file, record_batch_size=max(rows.height, 1))
        return FileDigest.of(self.path(name, side), ours=True)

    def read(self, part: Part, side: Side, columns: Sequence[str] | None = None) -> pl.DataFrame:
        """Maps the file into memory, so only the rows that are used are ever loaded."""
        self.verify(part, side)
        path, checksum = self.path(part.name, side), getattr(part, side)
        table = _read_small(path, checksum.digest) if checksum.size < _SMALL_BYTES else _open(pa.memory_map(str(path)))
        return pl.DataFrame(table if columns is None else table.select(columns))

    def verify(self, part: Part, side: Side, *, reread: bool = False) -> None:
        if not getattr(part, side).holds(path := self.path(part.name, side), reread=reread):
            raise UserError(f"{path} is missing or damaged. Run `han2han build` to make it again.")

    def finished(self, key: str) -> list[Part] | None:
        """A task's parts, if all are there and whole."""
        if not (task := Parts.load(self.record_path(key))):
            return None
        whole = all(getattr(part, side).holds(self.path(part.name, side)) for part in task.parts for side in SIDES)
        return task.parts if whole else None

    def sweep(self, keep: Iterable[str]) -> None:
        """Delete the files that we wrote, except those of the given stage fingerprints."""
        keys = set(keep)
        for record in [StageRecord.load(self.record_path(key)) for key in keys]:
            keys.update(part.name.split("-")[0] for part in (record.parts if record else ()))
        for path in self.folder.glob("*"):
            if (ours := _OUR_FILE.fullmatch(path.name)) and (ours[1] not in keys or path.suffix == ".tmp"):
                path.unlink()


def _open(source: pa.MemoryMappedFile | bytes) -> pa.Table:
    return pa.ipc.open_file(source, options=pa.ipc.IpcReadOptions(use_threads=False)).read_all()


@lru_cache(maxsize=2048)
def _read_small(path: Path, digest: str) -> pa.Table:
    """Opening a small file costs more than its rows do."""
    return _open(path.read_bytes())


@contextmanager
def exclusive(out: Path, on_wait: Callable[[str], object]) -> Iterator[None]:
    """Hold the output folder. The lock goes with the process, so a killed build leaves none behind."""
    lock = FileLock(out / WORK / "lock")
    with plain_errors():
        (out / WORK).mkdir(parents=True, exist_ok=True)
        if not (ignore := out / WORK / ".gitignore").exists():
            ignore.write_text("*\n")  # the parts hold unmasked text
        try:
            lock.acquire(blocking=False)
        except Timeout:
            on_wait(f"Another build is using {out}. Waiting for it.")
            lock.acquire()
    try:
        yield
    finally:
        lock.release()
