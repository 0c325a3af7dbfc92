"""The private data that must stay out of the pool, and the comparisons with it."""

from collections.abc import Callable
from functools import partial

import numpy as np
import numpy.typing as npt
import polars as pl

from han2han_assets.datasets.pool.curation_repairs import without_page_marks
from han2han_assets.datasets.pool.ledger import load_ledger
from han2han_assets.errors import UserError
from han2han_assets.inputs.frames import read_rows, require
from han2han_assets.inputs.lines import read_text
from han2han_assets.inputs.pins import Pin, Pins
from han2han_assets.inputs.records import has_rows
from han2han_assets.korean.reading import transcribe_column
from han2han_assets.once import once
from han2han_assets.pipeline.steps import Map, Value
from han2han_assets.text.overlap import Phrases, References
from han2han_assets.text.overlap.passages import passages_of
from han2han_assets.text.same_text import Keys
from han2han_assets.workers import run_in_threads

SHORTEST_QUOTATION = 12  # letters; a shorter sentence inside another may be a stock phrase
_ANNOTATION = r"^\s*[A-Za-z#_-]{0,8}\d+[\s,;|–-]+|[(\[][^()\[\]]*[)\]]\s*$"  # an id before, or a source after


def forms_of(printed: pl.Series, read: pl.Series | None = None) -> tuple[Keys, npt.NDArray[np.intp]]:
    """Return the keys of texts, then those of their readings where they differ, and the row of each key.

    They differ only where a Hanja is not read as its usual syllable.
    """
    read = transcribe_column(printed) if read is None else read
    ours, theirs = Keys.of(printed, by_reading=True), Keys.of(read, by_reading=True)
    rows = differing = np.arange(len(ours))
    if np.array_equal(ours.ends, theirs.ends):
        differing = np.unique(ours.ends.searchsorted(np.flatnonzero(ours.codes != theirs.codes)))
    return ours + theirs[differing], np.concatenate([rows, differing])


@once
def load_texts(files: Pins) -> pl.Series:
    """Return, of each file, the `text` column if it is a table, and otherwise its whole content."""
    return pl.concat([pl.Series(dtype=pl.String), *map(_texts, files)])


def _compared_texts(files: Pins, curate: bool) -> pl.Series:
    """Curated sentences have lost their page marks, so with `curate` a text that has some is also given without."""
    texts = load_texts(files)
    repaired = pl.select(without_page_marks(pl.lit(texts))).to_series() if curate else texts
    return pl.concat([texts, repaired.filter(repaired != texts)])


@once
def load_references(files: Pins, curate: bool) -> References:
    return References(forms_of(_compared_texts(files, curate))[0])


@once
def load_phrases(files: Pins, terminators: str, curate: bool) -> Phrases:
    passages = passages_of(_compared_texts(files, curate), terminators)["passage"]
    annotated = passages.filter(passages.str.contains(_ANNOTATION))
    passages = pl.concat([passages, annotated.str.replace_all(_ANNOTATION, "")])
    return Phrases(forms_of(passages)[0], SHORTEST_QUOTATION)


def in_ledger(ledger: Pins, shingle_size: int, share: float, at_least: int) -> Value:
    """Return whether the ledger holds a sentence's document. Each document is compared once."""

    def held(urls: pl.Series, texts: pl.Series) -> pl.Series:
        return load_ledger(ledger, shingle_size).holds(urls, texts, share, at_least)

    return Map(held, "url", "text", once_per="okhc_id") if ledger else pl.lit(False)


def listed_in(terminators: str, curate: bool, **inputs: Pins) -> Value:
    """Return the name of the first input that has a sentence, or null.

    It has one that is among its lines or sentences, that quotes one of them, or that it quotes. A short
    sentence that it quotes may be a stock phrase, unless it has another sentence of that document too.
    """

    def first_input(printed: pl.Series, read: pl.Series, documents: pl.Series) -> pl.Series:
        keys, rows = forms_of(printed, read)
        names = pl.repeat(None, len(printed), dtype=pl.String, eager=True)
        for name, files in reversed(inputs.items()):
            if files:
                shortest = 1 if name == "demo_article" else SHORTEST_QUOTATION  # the card's rule for it
                phrases, references = load_phrases(files, terminators, curate), load_references(files, curate)
                found = phrases.found_in(keys) | references.contain(keys, shortest)
                beside = ~found & documents.is_in(documents.gather(rows[found]).implode()).to_numpy()[rows]
                found[beside] = references.contain(keys[beside])
                names.scatter(np.unique(rows[found]), name)
        return names

    return Map(first_input, "target", "transcription", "okhc_id") if any(inputs.values()) else pl.lit(None, pl.String)


def redact(
    texts: pl.DataFrame,
    ledger: Pins,
    eval_sentences: Pins,
    articles: Pins,
    demo_article: Pins,
    shingle_size: int,
    curate: bool,
) -> pl.DataFrame:
    """Null each row that shares a passage with a leakage input, as printed or as read, or that the ledger lists."""
    loaders: list[Callable[[], References]] = [lambda: load_ledger(ledger, shingle_size).texts] if ledger else []
    loaders += [partial(load_references, files, curate) for files in (eval_sentences, articles, demo_article) if files]
    if not (references := list(run_in_threads(loaders))):
        return texts
    cells = pl.concat(texts.get_columns()).fill_null("")
    private, addresses = np.zeros(len(cells), bool), cells.str.contains(r"/|^\s*\S*\s*$").to_numpy()
    private[addresses] = bool(ledger) and load_ledger(ledger, shingle_size).lists(cells.filter(addresses)).to_numpy()
    keys, rows = forms_of(cells)
    for each in references:
        private[rows[each.touch(keys)]] = True
    withheld = private.reshape(texts.width, texts.height).any(axis=0)
    return texts.select(pl.when(~pl.lit(withheld)).then(pl.all()).name.keep())


def _texts(file: Pin) -> pl.Series:
    file.verify()
    if has_rows(file):
        rows = pl.concat(read_rows(file, ["text"]))
        require(file.path, rows, pl.col("text").is_not_null(), "the row has no `text`.")
        texts = rows["text"]
    else:
        texts = pl.Series([read_text(file)])
    if not texts.str.contains(r"\S").any():
        raise UserError(f"{file.path} has no text. Fill it, or take it out of pool.leakage.")
    return texts
