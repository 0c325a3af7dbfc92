"""A stage's stored rows.

A stage stores only the columns that it computes, and each row's number in the stage before. So text is written once,
however many stages it passes, and any row leads back to its line in an input file.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import numpy.typing as npt
import polars as pl

from han2han_assets.errors import UserError
from han2han_assets.storage.files import fingerprint
from han2han_assets.storage.records import Layout, StageRecord
from han2han_assets.storage.store import Store
from han2han_assets.workers import run_in_threads

Numbers = npt.NDArray[np.int64]

ROW = "_row"  # a row's number in the stage before
_SPARSE = 8
_MAPPED_ROWS = 1 << 13


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    columns: tuple[str, ...]
    store: Store
    record: StageRecord
    parent: "Table | None"
    _links: dict[int, npt.NDArray[np.uint32]] = field(default_factory=dict)

    def __len__(self) -> int:
        return int(self.starts[-1])

    def __bool__(self) -> bool:
        """An empty table is still a table."""
        return True

    @cached_property
    def starts(self) -> Numbers:
        """The number of each part's first row, then the total."""
        return np.cumsum([0, *(part.rows for part in self.record.parts)])

    @cached_property
    def starts_in(self) -> Numbers:
        """The same for the rows that went into each part."""
        return np.cumsum([0, *(part.rows_in for part in self.record.parts)])

    @property
    def stored_columns(self) -> list[str]:
        return self.record.parts[0].columns

    def read(self, *columns: str) -> pl.DataFrame:
        """All rows: of the stage's own columns, or of any that it or an earlier stage has."""
        return self.take(np.arange(len(self)), columns or self.columns)

    def batches(self, *columns: str, size: int = 1 << 16) -> Iterator[pl.DataFrame]:
        """As `read`, a slice at a time, with each row's number in `ROW`. There is always a first slice."""
        return (self._slice(start, size, columns) for start in range(0, len(self) or 1, size))

    def take(self, rows: npt.ArrayLike | pl.Series, columns: Sequence[str]) -> pl.DataFrame:
        """The given rows, in the given order. `ROW` among the columns gives their numbers in the stage before."""
        numbers = np.asarray(rows, dtype=np.int64)
        if (np.diff(numbers) < 0).any():
            order = np.argsort(numbers, kind="stable")
            return self.take(numbers[order], columns)[np.argsort(order)]
        cuts = np.searchsorted(numbers, self.starts)
        within = {
            index: numbers[cuts[index] : cuts[index + 1]] - self.starts[index]
            for index in np.flatnonzero(np.diff(cuts)).tolist() or [0]
        }
        found: dict[str, pl.Series] = {}
        if own := [name for name in columns if name in self.stored_columns]:
            found = pl.concat(self._gather(index, some, own) for index, some in within.items()).to_dict()
        amends = {name: of for index in within for name, of in self.record.parts[index].amends.items() if name in own}
        if amends or len(own) < len(columns):
            before = np.concatenate(
                [self._rows_before(index)[some] + self.starts_in[index] for index, some in within.items()]
            )
            found[ROW] = pl.Series(ROW, before, nan_to_null=True).cast(pl.UInt32)  # a given row has none
            wanted = dict.fromkeys([*(name for name in columns if name not in found), *amends.values()])
            if self.parent and wanted:
                inherited = self.parent.take(before, list(wanted)).to_dict()
                found = inherited | found | {name: found[name].fill_null(inherited[of]) for name, of in amends.items()}
        return pl.DataFrame([found[name] for name in columns])

    def map(self, function: Callable[[pl.DataFrame], pl.Series], *columns: str, size: int = _MAPPED_ROWS) -> pl.Series:
        """Return a function's results for all `batches`, end to end. They are worked on side by side."""

        def result(start: int) -> pl.Series:
            return function(self._slice(start, size, columns))

        return pl.concat(run_in_threads([partial(result, start) for start in range(0, len(self) or 1, size)]))

    def where(self, offends: pl.Expr | Callable[[pl.DataFrame], pl.DataFrame], *columns: str) -> pl.DataFrame:
        """For checks on large tables: the rows that a condition, or a function of each batch, picks."""
        if isinstance(offends, pl.Expr):
            columns = tuple(filter(None, dict.fromkeys(offends.meta.root_names())))

        def picked(batch: pl.DataFrame) -> pl.Series:
            return (batch.filter(offends) if isinstance(offends, pl.Expr) else offends(batch))[ROW]

        return self.take(self.map(picked, *columns), self.columns)

    def origins(self) -> Numbers:
        """Each row's number among all rows of the input files."""
        rows, table = np.arange(len(self)), self
        while table.parent:
            rows, table = table.take(rows, [ROW])[ROW].to_numpy(), table.parent
        return rows.astype(np.int64)

    def count(self) -> int:
        """Count the stored rows, where `len` trusts the record."""
        return sum(self.store.read(part, "kept", [ROW]).height for part in self.record.parts)

    def dropped(self) -> Iterator[pl.DataFrame]:
        """The dropped rows' numbers in the stage before, each with its `reason` and `why`."""
        for part, start in zip(self.record.parts, self.starts_in.tolist(), strict=False):
            yield self.store.read(part, "dropped").with_columns(pl.col(ROW) + start)

    def outcomes(self, rows_before: pl.Series) -> tuple[pl.DataFrame, pl.DataFrame]:
        """What became of rows of the stage before (`ROW`): each `row` that was kept of them, and their drop records."""
        kept, dropped, wanted = [], [], pl.col(ROW).is_in(rows_before.cast(pl.UInt32).implode())
        for index in np.unique(np.searchsorted(self.starts_in, rows_before.to_numpy(), side="right") - 1).tolist():
            part, absolute = self.record.parts[index], pl.col(ROW) + int(self.starts_in[index])
            numbered = self.store.read(part, "kept", [ROW]).with_row_index("row", int(self.starts[index]))
            kept.append(numbered.with_columns(absolute).filter(wanted))
            dropped.append(
                self.store.read(part, "dropped", [ROW, "reason", "why"]).with_columns(absolute).filter(wanted)
            )
        return pl.concat(kept), pl.concat(dropped)

    def _slice(self, start: int, size: int, columns: Sequence[str]) -> pl.DataFrame:
        rows = np.arange(start, min(start + size, len(self)))
        return self.take(rows, columns or self.columns).with_row_index(ROW, start)

    def _rows_before(self, index: int) -> npt.NDArray[np.uint32]:
        if index not in self._links:
            self._links[index] = self.store.read(self.record.parts[index], "kept", [ROW])[ROW].to_numpy().copy()
        return self._links[index]

    def _gather(self, index: int, rows: Numbers, columns: list[str]) -> pl.DataFrame:
        """`rows` are in order."""
        stored = self.store.read(self.record.parts[index], "kept", columns)
        steps = np.diff(rows, prepend=-1)
        if max(int(np.count_nonzero(steps)), _SPARSE) * _SPARSE < stored.height:
            # Copied, or the few rows would keep all the pages around them in memory.
            copied = pl.DataFrame(stored[rows[steps > 0]].to_arrow(compat_level=pl.CompatLevel.oldest()))
            return copied[np.cumsum(steps > 0) - 1]
        return stored.slice(int(rows[0]), len(rows)) if len(rows) and (steps[1:] == 1).all() else stored[rows]


@dataclass(frozen=True)
class Tables:
    """Opens the stages of one build of a dataset, and refuses any that was made from other upstream rows."""

    work: Path
    fingerprint_of: Callable[[str], str]
    layouts: Mapping[str, Layout]  # as declared; a dataset that is not at hand has them in its records
    refusal: Callable[[str], UserError]
    opened: dict[str, Table] = field(default_factory=dict)

    def open(self, name: str) -> Table:
        if name not in self.opened:
            store = Store(self.work / name)
            record = StageRecord.load(store.record_path(self.fingerprint_of(name)))
            layout = (record and record.layout) or self.layouts.get(name)
            upstream = self.identity_of(layout.upstream) if layout else None
            if not layout or not record or record.upstream != upstream:
                raise self.refusal(name)
            parent = self.open(layout.upstream[0]) if layout.upstream else None
            self.opened[name] = Table(name, layout.columns, store, record, parent)
        return self.opened[name]

    def identity_of(self, names: Sequence[str]) -> str:
        return fingerprint([self.open(name).record.identity for name in names])
