"""Each answer's metrics, as docs/evaluation.md defines them."""

import numpy as np
import polars as pl

from han2han_assets.evaluation.alignment import align, targets
from han2han_assets.evaluation.directions import TO_HANJA
from han2han_assets.evaluation.prompts import ColumnFunction
from han2han_assets.korean.reading import HANJA
from han2han_assets.korean.scripts import WHITESPACE

OF_A_SENTENCE = ("terminates", "hanja_recall", "reading_recall", "round_trip", "exact", "hanja_precision")
MAX_LENGTH_RATIO = 8  # past this many times its reference's length, an answer is only counted


def score_answers(answered: pl.DataFrame, read: ColumnFunction, count_tokens: ColumnFunction | None) -> pl.DataFrame:
    """Add the metrics to prompts that have their `output` and `terminated`. One that does not apply is null."""
    outputs = answered["output"].str.strip_chars(WHITESPACE)
    heads = outputs.str.head(MAX_LENGTH_RATIO * answered["reference"].str.len_chars())
    excess = (outputs.str.len_chars() - heads.str.len_chars()).cast(pl.Int64)
    texts = answered["input"], answered["reference"], heads, read(answered["reference"]), read(heads)
    given, wanted, written, wanted_sound, sound = (each.str.normalize("NFC") for each in texts)

    due = list(map(targets, given, wanted))
    _, insertions, hits = map(pl.Series, align(wanted.to_list(), written.to_list(), due))
    count = pl.Series([np.count_nonzero(mask) for mask in due])
    recall = pl.when(count > 0).then(hits / (count + insertions + excess))
    hanja = outputs.str.count_matches(HANJA).cast(pl.Int64) - given.str.count_matches(HANJA)
    deletions = insertions + wanted.str.len_chars() - written.str.len_chars()
    longer = pl.max_horizontal(wanted_sound.str.len_chars(), sound.str.len_chars(), 1)
    edits = pl.Series(align(wanted_sound.to_list(), sound.to_list()).edits)

    terminates = pl.col("terminated")
    if count_tokens and answered["terminated"].has_nulls():
        unsaid = answered.select(pl.when(terminates.is_null()).then("output").otherwise(pl.lit(""))).to_series()
        terminates = terminates.fill_null(pl.col("max_new_tokens") > count_tokens(unsaid))
    to_hanja = pl.col("direction") == TO_HANJA.name
    return answered.with_columns(
        terminates=terminates,
        hanja_recall=pl.when(to_hanja).then(recall),
        reading_recall=pl.when(~to_hanja).then(recall),
        round_trip=1 - pl.lit(edits + excess) / (longer + excess),
        exact=(written == wanted) & (excess == 0),
        hanja_precision=pl.when(to_hanja).then((hits / (pl.max_horizontal(hanja, hits) + deletions)).fill_nan(None)),
    ).cast(dict.fromkeys(OF_A_SENTENCE, pl.Float64))
