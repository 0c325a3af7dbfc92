"""How the report picks some of many rows."""

import numpy as np

from han2han_assets.storage.table import Numbers


def spread(total: int, at_most: int) -> Numbers:
    """Evenly spaced numbers below `total`; all of them, if they are few enough."""
    count = min(total, at_most)
    return (2 * np.arange(count, dtype=np.int64) + 1) * total // max(2 * count, 1)
