"""Work on a text column's UTF-8 bytes, which is several times as fast as a pattern."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import numpy.typing as npt
import polars as pl
import pyarrow as pa


@dataclass(frozen=True)
class Utf8:
    data: npt.NDArray[np.uint8]  # the texts, end to end
    bounds: npt.NDArray[np.uint64]  # where each starts, then the end

    @classmethod
    def of(cls, texts: pl.Series) -> Self:
        _, offsets, data = texts.rechunk().to_arrow(compat_level=pl.CompatLevel.oldest()).buffers()
        return cls(np.frombuffer(data or b"", np.uint8), np.frombuffer(offsets, np.uint64, len(texts) + 1))

    def count(self, marked: npt.NDArray[np.bool_]) -> npt.NDArray[np.int64]:
        """The marked bytes of each text."""
        return np.diff(self._before_bounds(marked))

    def only(self, marked: npt.NDArray[np.bool_]) -> pl.Series:
        """The texts with just their marked bytes, which must be whole characters. A null becomes empty."""
        return _texts(self._before_bounds(marked), pl.Series(self.data).filter(pl.Series(marked)).to_numpy())

    def joined(self, counts: npt.NDArray[np.integer]) -> pl.Series:
        """The texts, joined in runs of these lengths."""
        return _texts(self.bounds[np.append(0, counts.cumsum(dtype=np.int64))], self.data)

    def _before_bounds(self, marked: npt.NDArray[np.bool_]) -> npt.NDArray[np.int64]:
        words = np.zeros(len(self.data) // 64 + 1, "<u8")
        words.view(np.uint8)[: (len(marked) + 7) // 8] = np.packbits(marked, bitorder="little")
        word, bit = np.divmod(self.bounds, np.uint64(64))
        before = np.bitwise_count(words).cumsum(dtype=np.int64)[word] - np.bitwise_count(words[word] >> bit)
        return np.asarray(before, np.int64)


def _texts(bounds: npt.NDArray[np.int64 | np.uint64], data: npt.NDArray[np.uint8]) -> pl.Series:
    return pl.Series(pa.LargeStringArray.from_buffers(len(bounds) - 1, pa.py_buffer(bounds), pa.py_buffer(data)))
