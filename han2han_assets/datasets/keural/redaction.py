"""What may be displayed of a dialogue."""

import polars as pl

from han2han_assets.datasets import masking
from han2han_assets.datasets.keural import content, turns
from han2han_assets.datasets.keural.contamination import benchmark_in
from han2han_assets.datasets.masking import Masks
from han2han_assets.inputs.pins import Pins
from han2han_assets.text.chat import MESSAGES


def redact(texts: pl.DataFrame, mask: Masks, benchmarks: Pins) -> pl.DataFrame:
    """Masked as in the release, also before the masking stage. Null where a dialogue overlaps with a benchmark."""
    texts = texts.with_columns(turns.joined(column).alias(column.name) for column in texts if column.dtype == MESSAGES)
    clear = pl.repeat(True, texts.height, eager=True)
    for column in texts.select(pl.col(MESSAGES)):
        repaired = turns.structured(column, content.repairs(content.Rules())).struct.field("messages")
        for form in (column, repaired):
            clear &= benchmark_in(form, benchmarks, mask.kinds).is_null()
    return masking.redact(texts, mask).select(pl.when(clear).then(pl.all()).name.keep())
