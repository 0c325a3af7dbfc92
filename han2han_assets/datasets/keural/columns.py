"""The Keural corpus's columns."""

import polars as pl

from han2han_assets.pipeline.dataset import Column
from han2han_assets.text.chat import MESSAGES

COLUMNS = {
    "id": Column(pl.String, "The source, the number of its file, and the dialogue's number in that file"),
    "messages": Column(MESSAGES, "Alternating user and assistant turns, perhaps after a system turn", is_text=True),
    "text": Column(pl.String, "The turns in the target model's layout", is_text=True),
    "lang": Column(pl.String, "ko or en, measured from the text"),
    "source": Column(pl.String, "The source dataset"),
    "license": Column(pl.String, "The source's licence"),
    "token_count": Column(pl.Int64, "Tokens in the text"),
    "turns": Column(MESSAGES, "The turns as the source has them, with our names for the roles", is_text=True),
    "split": Column(pl.String, "train, validation or test"),
}

LABELS = ("lang", "source", "license")
RAW = ("id", "turns", *LABELS)
DIALOGUE = ("id", "messages", *LABELS)
RELEASED = ("id", "messages", "text", *LABELS, "token_count")
LANGUAGES = ("ko", "en")
SPLITS = ("train", "validation", "test")
