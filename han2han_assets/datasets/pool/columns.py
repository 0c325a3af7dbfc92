"""The pool's columns."""

import polars as pl

from han2han_assets.pipeline.dataset import Column

COLUMNS = {
    "target": Column(pl.String, "The mixed-script sentence as it is printed", is_text=True),
    "transcription": Column(pl.String, "Its rule-based Hangul reading, which is not a gold reading", is_text=True),
    "year": Column(pl.Int64, "The document's year"),
    "source": Column(pl.String, "The archive"),
    "corpus": Column(pl.String, "The OKHC corpus"),
    "okhc_id": Column(pl.String, "The OKHC document id"),
    "url": Column(pl.String, "The document's address; empty if it has none", is_text=True),
    "copyright": Column(pl.String, "The OKHC copyright field"),
    "text": Column(pl.String, "The document's text; null unless it may be used", is_text=True),
}

METADATA = ("year", "source", "corpus", "okhc_id", "url", "copyright")
DOCUMENT = ("text", *METADATA, "file", "line")
SENTENCE = ("target", *METADATA)
PAIR = ("target", "transcription", *METADATA)
