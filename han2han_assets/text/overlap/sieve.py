"""Rules out keys that share no long run of letters with others, from a quarter of their positions."""

import numpy as np
import numpy.typing as npt

from han2han_assets.korean.reading.script import Codes
from han2han_assets.text.overlap.bloom_filter import BloomFilter
from han2han_assets.text.same_text import Keys
from han2han_assets.text.shingles import Hashes

SHORTEST_RUN = 11  # letters, which hold eight that start at a multiple of four
_STRIDE = 4


class Sieve:
    def __init__(self, keys: Keys) -> None:
        self._known = np.sort(np.concatenate([_samples(keys.codes[start:]) for start in range(_STRIDE)]))
        self._bloom_filter = BloomFilter(self._known)

    def most_shared(self, keys: Keys) -> npt.NDArray[np.intp]:
        """Return a bound on how many of each key's windows of one size, `SHORTEST_RUN` or more, stand in our keys."""
        samples = _samples(keys.codes)
        hits = self._bloom_filter.passing(samples)
        hits = hits[self._known.take(self._known.searchsorted(samples[hits]), mode="clip") == samples[hits]] * _STRIDE
        return np.asarray(np.diff(hits.searchsorted(keys.ends), prepend=0) * _STRIDE, np.intp)


def _samples(codes: Codes) -> Hashes:
    """Return a hash of the eight letters from every fourth position."""
    words = codes[: len(codes) // _STRIDE * _STRIDE].astype(np.uint16).view(np.uint64)
    hashes = words[:-1] * np.uint64(0xBF58476D1CE4E5B9)
    hashes ^= hashes >> np.uint64(32)
    hashes += words[1:]
    hashes *= np.uint64(0x9E3779B97F4A7C15)
    return hashes
