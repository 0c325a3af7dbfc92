"""The units of work: read some files, or take one batch through a stage's steps. Any worker can run them."""

import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

import polars as pl

from han2han_assets.errors import UserError
from han2han_assets.inputs.pins import Pin, Pins
from han2han_assets.pipeline.batch import Batch
from han2han_assets.pipeline.steps import Draw, Steps
from han2han_assets.progress import tracked
from han2han_assets.storage.records import Part, Parts, identity_of
from han2han_assets.storage.store import Store
from han2han_assets.storage.table import ROW, Table
from han2han_assets.workers import one_ahead

PART_BYTES = 24 << 20
_SMALL_BYTES, _FEW_FILES, _BUNDLE_FILES = 256 << 10, 64, 256


@dataclass(frozen=True)
class Task:
    key: str
    store: Store
    columns: tuple[str, ...]
    group: str | None

    def __call__(self) -> list[Part]:
        parts = list(self.parts())
        Parts(parts=parts).save(self.store.record_path(self.key))
        return parts

    def parts(self) -> Iterator[Part]:
        raise NotImplementedError

    def _save(self, index: int, batch: Batch, *, start: int, rows_in: int, weight: int, input_digest: str = "") -> Part:
        name = f"{self.key}-{index}"
        groups = batch.evaluate(pl.col(self.group)).value_counts().rows() if self.group else []
        columns = list(dict.fromkeys([*batch.given, *(column for column in self.columns if column in batch.added)]))
        # Row numbers are stored from the batch's start, so the part stays valid when earlier files change.
        within = pl.col(ROW) - start
        return Part(
            name=name,
            input_digest=input_digest,
            kept=self.store.write(name, "kept", batch.kept.select(within, *map(batch.to_store, columns))),
            dropped=self.store.write(name, "dropped", batch.dropped.with_columns(within)),
            columns=columns,
            amends={name: of for name, of in batch.amends.items() if name in columns},
            rows_in=rows_in,
            rows=batch.kept.height,
            weight=weight,
            tallies=dict(batch.tallies),
            groups={str(group): count for group, count in groups},
        )


@dataclass(frozen=True)
class ReadFiles(Task):
    files: Pins
    read: Callable[..., Iterator[pl.DataFrame]]
    read_together: Callable[..., pl.DataFrame | None] | None

    def parts(self) -> Iterator[Part]:
        self._verify()
        frames = tracked(f"rows of {self.files[0].name}", self._frames(), None, len)
        for index, rows in enumerate(one_ahead(_regroup(frames))):
            rows = rows.with_row_index(ROW)
            batch = Batch(rows, lambda _, columns: pl.DataFrame(), added=list(self.columns))
            yield self._save(index, batch, start=0, rows_in=rows.height, weight=int(rows.estimated_size()))
        self._verify()

    def _frames(self) -> Iterator[pl.DataFrame]:
        with suppress(UserError):  # one at a time, the error names its file
            if self.read_together and self.files[1:] and (rows := self.read_together(files=self.files)) is not None:
                yield rows.cast({"line": pl.Int64})
                return
        for file in self.files:
            for rows in self.read(file=file):
                yield rows.with_columns(pl.col("line").cast(pl.Int64), file=pl.lit(file.name))

    def _verify(self) -> None:
        for file in self.files:
            file.verify()


@dataclass(frozen=True)
class RunSteps(Task):
    steps: Steps
    parent: Table
    span: range  # the parent's parts that make up this batch

    def parts(self) -> Iterator[Part]:
        start, stop = (int(self.parent.starts[index]) for index in (self.span.start, self.span.stop))
        parts = self.parent.record.parts[self.span.start : self.span.stop]
        in_order = not any(isinstance(step, Draw) for step in self.steps)
        cuts = [start, *(int(self.parent.starts[self.span.start + span.stop]) for span in spans_of(parts) if in_order)]
        batch = Batch(pl.int_range(start, stop, dtype=pl.UInt32, eager=True).to_frame(ROW), self.parent.take, cuts)
        for step in self.steps:
            batch.apply(step)
        weight = sum(part.weight for part in parts)
        yield self._save(0, batch, start=start, rows_in=stop - start, weight=weight, input_digest=identity_of(parts))


def bundles_of(files: Pins) -> Iterator[Pins]:
    """Yield each file alone or, of many, the small ones with their neighbours.

    Names decide where a bundle ends, so one more file changes one bundle.
    """
    bundle: list[Pin] = []
    for file in files:
        alone = len(files) <= _FEW_FILES or file.checksum.size > _SMALL_BYTES
        if bundle and (alone or zlib.crc32(file.name.encode()) % _BUNDLE_FILES == 0 or bundle[2 * _BUNDLE_FILES :]):
            yield tuple(bundle)
            bundle = []
        if alone:
            yield (file,)
        else:
            bundle.append(file)
    if bundle:
        yield tuple(bundle)


def spans_of(parts: list[Part]) -> Iterator[range]:
    """Batches of neighbouring parts, so that a thousand small files do not make a thousand tasks."""
    start = weight = 0
    for index, part in enumerate(parts):
        if index > start and weight + part.weight > PART_BYTES:
            yield range(start, index)
            start, weight = index, 0
        weight += part.weight
    yield range(start, len(parts))


def _regroup(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    held: list[pl.DataFrame] = []
    size = 0.0
    for frame in frames:
        held.append(frame)
        if (size := size + frame.estimated_size()) >= PART_BYTES:
            yield _joined(held)
            held, size = [], 0
    if held:
        yield _joined(held)


def _joined(frames: list[pl.DataFrame]) -> pl.DataFrame:
    """Files of different layouts may give their columns in different orders."""
    return pl.concat(frames, how="diagonal_relaxed", rechunk=True)
