"""Histogram bins with round edges, and the SVG paths of their bars."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import numpy.typing as npt
import polars as pl

Floats = npt.NDArray[np.float64]

_BINS = 30  # at most


@dataclass(frozen=True)
class Bins:
    edges: Floats
    open_ended: bool  # the last bin also holds a long tail
    whole: bool

    @classmethod
    def of(cls, values: pl.Series) -> Self:
        numbers, whole = values.drop_nulls().to_numpy(), values.dtype.is_integer()
        low, most, high = np.quantile(numbers, [0, 0.99, 1], method="higher") if len(numbers) else (0, 0, 0)
        most = max(most, low + _BINS - 1) if whole else most
        top = most if high - low > 1.5 * (most - low) > 0 else high
        stop = top + 1 if whole or top == low else top
        power = 10 ** np.floor(np.log10((stop - low) / _BINS))
        step = max(next(each * power for each in (1, 2, 5, 10) if each * power * _BINS >= stop - low), whole)
        edges = np.round(np.arange(np.floor(low / step), np.ceil(stop / step) + 1) * step, 12)
        return cls(edges, bool(high >= edges[-1] and top < high), whole)

    def shares(self, values: pl.Series) -> Floats:
        numbers = values.drop_nulls().to_numpy()
        counts, _ = np.histogram(np.clip(numbers, self.edges[0], self.edges[-1]), self.edges)
        return np.asarray(counts / max(len(numbers), 1), np.float64)

    @property
    def count(self) -> int:
        return len(self.edges) - 1

    @property
    def ticks(self) -> list[float]:
        """The values at the left end, the middle if it has a round one, and the right end."""
        first, last = self.edges[0], self.edges[-1]
        if self.whole and last - first == self.count:
            return [first, last - 1] if self.count > 1 else [first]
        middle = (first + last) / 2
        return [first, last] if self.whole and middle % 1 else [first, middle, last]

    def paths(self, series: Mapping[str, pl.Series]) -> dict[str, str]:
        """Return each one's bars, side by side in bins of width 1. The highest is 100."""
        shares, width = {name: self.shares(values) for name, values in series.items()}, 0.9 / len(series)
        peak = max(each.max() for each in shares.values()) or 1
        return {
            name: "".join(
                f"M{place + index * width:.2f} 100v-{np.ceil(100 * share / peak):.0f}h{width:.2f}V100z"
                for place, share in enumerate(each)
                if share
            )
            for index, (name, each) in enumerate(shares.items())
        }
