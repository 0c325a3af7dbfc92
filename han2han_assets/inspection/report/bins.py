"""Histogram bins with round edges."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import numpy.typing as npt
import polars as pl
from matplotlib.ticker import MaxNLocator

Floats = npt.NDArray[np.float64]

_BINS = 30  # at most


@dataclass(frozen=True)
class Bins:
    edges: Floats
    open_ended: bool  # the last bin also holds a long tail

    @classmethod
    def of(cls, values: pl.Series) -> Self:
        numbers, whole = values.drop_nulls().to_numpy(), values.dtype.is_integer()
        low, most, high = np.quantile(numbers, [0, 0.99, 1], method="higher") if len(numbers) else (0, 0, 0)
        most = max(most, low + _BINS - 1) if whole else most
        top = most if high - low > 1.5 * (most - low) > 0 else high
        locator = MaxNLocator(_BINS, steps=[1, 2, 5, 10], integer=whole)
        edges = np.round(locator.tick_values(low, top + 1 if whole or top == low else top), 12)
        if whole and edges[1] - edges[0] == 1:
            edges -= 0.5  # each bar stands over its number
        return cls(edges, bool(high >= edges[-1] and top < high))

    def shares(self, values: pl.Series) -> Floats:
        numbers = values.drop_nulls().to_numpy()
        counts, _ = np.histogram(np.minimum(numbers, self.edges[-1]), self.edges)
        return np.asarray(counts / max(len(numbers), 1), np.float64)
