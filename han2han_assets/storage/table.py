"""A stage's stored rows.

A stage stores only the columns that it computes, and each row's number in the stage before. So text is written once,
however many stages it passes, and any row leads back to its line in an input file.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import numpy.typing as npt
import polars as pl

from han2han_assets.pipeline.dataset import Finding, Stage
from han2han_assets.pipeline.steps import ROW, columns_of
from han2han_assets.storage.records import StageRecord
from han2han_assets.storage.store import Store

Numbers = npt.NDArray[np.int64]

_SPARSE = 8


@dataclass(frozen=True, eq=False)
class Table:
    stage: Stage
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
        return self.take(np.arange(len(self)), columns or self.stage.columns)

    def batches(self, *columns: str, size: int = 1 << 16) -> Iterator[pl.DataFrame]:
        """As `read`, a slice at a time, with each row's number in `ROW`. There is always a first slice."""
        for start in range(0, len(self) or 1, size):
            rows = np.arange(start, min(start + size, len(self)))
            yield self.take(rows, columns or self.stage.columns).with_row_index(ROW, start)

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
        if len(own) < len(columns):
            before = np.concatenate(
                [self._rows_before(index)[some] + self.starts_in[index] for index, some in within.items()]
            )
            found[ROW] = pl.Series(ROW, before.astype(np.uint32))
            if self.parent and (inherited := [name for name in columns if name not in found]):
                found |= self.parent.take(before, inherited).to_dict()
        return pl.DataFrame([found[name] for name in columns])

    def where(self, offends: pl.Expr | Callable[[pl.DataFrame], pl.DataFrame], *columns: str) -> pl.DataFrame:
        """For checks on large tables: the rows that a condition, or a function of each batch, picks."""
        if isinstance(offends, pl.Expr):
            found = (batch.filter(offends)[ROW] for batch in self.batches(*columns_of(offends), size=1 << 14))
        else:
            found = (offends(batch)[ROW] for batch in self.batches(*columns, size=1 << 14))
        return self.take(pl.concat(found), self.stage.columns)

    def origins(self) -> Numbers:
        """Each row's number among all rows of the input files."""
        rows, table = np.arange(len(self)), self
        while table.parent:
            rows, table = table.take(rows, [ROW])[ROW].to_numpy(), table.parent
        return rows.astype(np.int64)

    def has_size(self, expected: int) -> Finding:
        """For checks: counts the stored rows."""
        found = sum(self.store.read(part, "kept", [ROW]).height for part in self.record.parts)
        return None if found == expected else f"There are {found:,} rows, not {expected:,}."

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
            dropped.append(self.store.read(part, "dropped").with_columns(absolute).filter(wanted))
        return pl.concat(kept), pl.concat(dropped)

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
