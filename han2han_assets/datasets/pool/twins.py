"""Sentences that would give an eval sentence away if they were trained on."""

from functools import partial

import numpy as np
import numpy.typing as npt
import polars as pl

from han2han_assets.datasets.pool.leakage import SHORTEST_QUOTATION, forms_of
from han2han_assets.storage.table import Table
from han2han_assets.text.overlap import Phrases, References
from han2han_assets.text.same_text import Keys
from han2han_assets.workers import run_in_threads

_GRAM = 4
_BATCH_ROWS = 1 << 13


class Twins:
    """Compares sentences with the eval split's, and their documents with its documents as the ledger would."""

    def __init__(self, held_out: Table, min_jaccard: float, shingle_size: int, share: float, at_least: int) -> None:
        rows = held_out.read("okhc_id", "target", "transcription", "text")
        keys, owners = forms_of(rows["target"], rows["transcription"])
        self._ids = rows["okhc_id"].gather(owners)
        self._sentences, self._phrases = References(keys, _GRAM), Phrases(keys, SHORTEST_QUOTATION)
        # A frozen eval's document may not be among the inputs, and is then known by its sentences.
        known_as = pl.coalesce(pl.col("text").first(), pl.col("target").str.join(" "))
        texts = rows.group_by("okhc_id", maintain_order=True).agg(known_as)["text"]
        self._documents = References(Keys.of(texts, by_reading=True), shingle_size)
        self._min_jaccard, self._share, self._at_least = min_jaccard, share, at_least

    def among(self, table: Table, rows: npt.NDArray[np.int64]) -> pl.Series:
        """Return, for each of the table's rows, how it gives eval away, or null."""
        order = np.argsort(rows)  # so that each batch opens few stored parts
        batches = np.array_split(rows[order], len(rows) // _BATCH_ROWS + 1)
        found = pl.concat(run_in_threads([partial(self._judge, table, batch) for batch in batches]))
        return found.gather(np.argsort(order))

    def _judge(self, table: Table, rows: npt.NDArray[np.int64]) -> pl.Series:
        pairs = table.take(rows, ["okhc_id", "target", "transcription"])
        first = pairs["okhc_id"].is_first_distinct().to_numpy()
        texts = Keys.of(table.take(rows[first], ["text"])["text"], by_reading=True)
        reprints = pairs["okhc_id"].filter(first).filter(self._documents.hold(texts, self._share, self._at_least))
        why = pl.repeat(None, len(rows), dtype=pl.String, eager=True)
        why.scatter(pairs["okhc_id"].is_in(reprints.implode()).arg_true(), "its document reprints an eval document")

        keys, owners = forms_of(pairs["target"], pairs["transcription"])
        quoted = self._phrases.found_in(keys) | self._sentences.contain(keys, SHORTEST_QUOTATION)
        why.scatter(np.unique(owners[quoted]), "it holds, or stands inside, an eval sentence")
        like = self._sentences.most_like(keys, self._min_jaccard)
        twins, places = np.unique(owners[like >= 0], return_index=True)
        return why.scatter(twins, "it is like an eval sentence of " + self._ids.gather(like[like >= 0][places]))
