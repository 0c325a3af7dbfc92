"""A Bloom filter of 64-bit hashes that looks at one word for each."""

import numpy as np
import numpy.typing as npt

from han2han_assets.text.shingles import Hashes

_SLICE = 1 << 18
_PATTERN_BITS = 12
# Words with about five bits set. Which ones changes only the speed.
_PATTERNS = np.bitwise_or.reduce(
    np.uint64(1) << np.random.default_rng(0).integers(64, size=(5, 1 << _PATTERN_BITS), dtype=np.uint64)
)


class BloomFilter:
    """Passes every hash that it was made from, and about one in 500 others. It reads only a hash's top 40 bits."""

    def __init__(self, hashes: Hashes) -> None:
        """Quickest from sorted hashes."""
        self._bits = min(max(len(hashes).bit_length() - 1, 1), 40 - _PATTERN_BITS)
        self._words = np.zeros(1 << self._bits, np.uint64)
        for start in range(0, len(hashes), _SLICE):
            np.bitwise_or.at(self._words, *self._places(hashes[start : start + _SLICE]))

    def passing(self, hashes: Hashes) -> npt.NDArray[np.intp]:
        """The positions of the hashes that pass."""
        slots, patterns = self._places(hashes)
        return np.flatnonzero(self._words.take(slots) & patterns == patterns)

    def _places(self, hashes: Hashes) -> tuple[npt.NDArray[np.int64], Hashes]:
        top = (hashes >> np.uint64(64 - self._bits - _PATTERN_BITS)).view(np.int64)
        return top >> _PATTERN_BITS, _PATTERNS.take(top & (len(_PATTERNS) - 1))
