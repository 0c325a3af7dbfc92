"""Read one string or a column of strings."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from han2han_assets.korean.reading import context
from han2han_assets.korean.reading.dictionary import Role, load
from han2han_assets.korean.reading.laws import apply_sound_laws, expand_dittos
from han2han_assets.korean.reading.overrides import apply_overrides, check_overrides
from han2han_assets.korean.reading.pieces import read_runs
from han2han_assets.korean.reading.runs import Runs
from han2han_assets.korean.reading.script import Codes, decode, encode

if TYPE_CHECKING:
    import polars as pl

_BYTES_PER_BATCH = 4 << 20  # bounds memory; larger batches are no faster
_MOST_THREADS = 4
_FEW_RUNS = 100  # not worth looking for repeats among
_ROW_END = "一"  # always read, so never in a reading


def transcribe(text: str, overrides: Mapping[str, str] | None = None) -> str:
    """Replace each Hanja that has a known reading with one Hangul syllable.

    `overrides` maps Hanja words to their readings, and wins over the dictionary.
    """
    check_overrides(overrides or {})
    return decode(_read(text, overrides))


def transcribe_column(texts: "pl.Series", overrides: Mapping[str, str] | None = None) -> "pl.Series":
    """Transcribe each row, keeping the column's name, order and nulls."""
    import polars as pl  # reading one string does not wait for this import

    def read_batch(batch: pl.Series) -> pl.Series:
        reading = _read(batch.str.join("\n").item(), overrides)
        reading[(batch.str.len_chars() + 1).cum_sum().to_numpy()[:-1] - 1] = ord(_ROW_END)
        joined = pl.lit(pl.Series([decode(reading)]))
        return pl.select(joined.str.split(_ROW_END, literal=False).explode()).to_series()  # faster than a literal

    check_overrides(overrides or {})
    texts = texts.cast(pl.String)
    rows = texts.fill_null("")
    sizes = (rows.str.len_bytes().cast(pl.Int64).cum_sum() // _BYTES_PER_BATCH).unique_counts()
    batches = map(rows.slice, sizes.cum_sum() - sizes, sizes)
    with ThreadPoolExecutor(min(pl.thread_pool_size(), _MOST_THREADS)) as threads:
        readings = pl.concat([rows.clear(), *threads.map(read_batch, batches)])
    return readings.zip_with(texts.is_not_null(), texts)


def _read(string: str, overrides: Mapping[str, str] | None) -> Codes:
    """No rule looks across a line end, so rows joined by one are read as each would be alone."""
    dictionary = load()
    printed = encode(context.MARGIN + string + context.MARGIN)
    text = expand_dittos(dictionary, printed)
    ids = dictionary.ids(text)
    readable = ids != 0
    hanja = readable.nonzero()[0]
    ids = ids[hanja]

    # Most characters have one reading. Only the runs that hold any other are cut into words.
    reading = text.copy()
    reading[hanja] = dictionary.syllables[Role.TAIL].take(ids)
    varying = hanja[dictionary.varies.take(ids)]
    if len(varying):
        runs = Runs.around(readable, varying)
        if len(runs.starts) < _FEW_RUNS:
            reading[runs.positions()] = read_runs(dictionary, text, runs)
        else:
            examples, copies = runs.distinct(text, context.settings(dictionary, text, runs))
            reading[runs.positions()] = read_runs(dictionary, text, examples)[copies.positions()]
        apply_sound_laws(dictionary, text, reading, varying)
    if overrides:
        apply_overrides(dictionary, printed, dictionary.fold(text), reading, overrides)
    return reading[len(context.MARGIN) : -len(context.MARGIN)]
