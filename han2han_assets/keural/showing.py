"""What may be displayed of a dialogue."""

import polars as pl

from han2han_assets.keural import turns
from han2han_assets.keural.contamination import benchmark_in
from han2han_assets.keural.recipe import Masks
from han2han_assets.sources.pins import Pin
from han2han_assets.text import pii
from han2han_assets.text.chat import MESSAGES


def shown(texts: pl.DataFrame, mask: Masks, benchmarks: tuple[Pin, ...]) -> pl.DataFrame:
    """Masked as in the release, also before the masking stage. Null where a dialogue overlaps with a benchmark."""
    kinds = {*mask.kinds, *Masks().kinds}
    clear = pl.repeat(True, texts.height, eager=True)
    for column in texts:
        if column.dtype == MESSAGES:
            whole = turns.joined(column)
            cells = turns.masked(whole, kinds)
            clear &= benchmark_in(whole, benchmarks).is_null()
        else:
            cells = pii.mask(column, kinds)
        texts = texts.with_columns(cells.alias(column.name))
    return texts.select(pl.when(clear).then(pl.all()).name.keep())
