"""A Bloom filter of 64-bit hashes."""

import numpy as np
import numpy.typing as npt

from han2han_assets.text.shingles import Hashes

_MIXER = np.uint64(0xD6E8FEB86659FD93)


class Sieve:
    """Passes every hash that it was made from, and about one in 500 others."""

    def __init__(self, hashes: Hashes) -> None:
        self._bits = min(max(len(hashes).bit_length() + 2, 10), 31)
        self._bytes = np.zeros(1 << self._bits, np.uint8)
        for probe in (hashes, hashes * _MIXER):
            np.bitwise_or.at(self._bytes, *self._places(probe))

    def passing(self, hashes: Hashes) -> npt.NDArray[np.intp]:
        """The positions of the hashes that pass."""
        first = self._probe(hashes)
        return first[self._probe(hashes[first] * _MIXER)]

    def _probe(self, hashes: Hashes) -> npt.NDArray[np.intp]:
        slots, masks = self._places(hashes)
        return np.flatnonzero((self._bytes.take(slots) & masks) != 0)

    def _places(self, hashes: Hashes) -> tuple[npt.NDArray[np.int64], npt.NDArray[np.uint8]]:
        top = (hashes >> np.uint64(61 - self._bits)).view(np.int64)
        return top >> 3, np.uint8(1) << (top.astype(np.uint8) & np.uint8(7))
