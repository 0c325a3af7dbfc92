"""Token counts and round trips, with a real `tokenizers` tokenizer."""

import json
from collections.abc import Callable, Iterator, Sequence

import polars as pl
import tokenizers

from han2han_assets.errors import UserError
from han2han_assets.once import once
from han2han_assets.sources.lines import read_text
from han2han_assets.sources.pins import Pin
from han2han_assets.text.lossless import doubtful_pattern

_BATCH_TEXTS = 4096


class Tokenizer:
    def __init__(self, definition: str) -> None:
        tokenizer = tokenizers.Tokenizer.from_str(definition)
        # A file's own truncation or padding would falsify counts.
        tokenizer.truncation = tokenizer.padding = None
        self._compiled = tokenizer.compile()
        self._doubtful: Callable[[], str | None] = once(lambda: doubtful_pattern(json.loads(definition), self._survive))

    def count(self, texts: pl.Series) -> pl.Series:
        """Tokens in each text, without special tokens added."""
        return pl.Series([len(tokens) for tokens in self._encode(texts.to_list())], dtype=pl.Int64)

    def round_trips(self, texts: pl.Series, *, shortcut: bool = True) -> pl.Series:
        """Whether encoding and then decoding gives each text back. The shortcut changes only the speed."""
        survives = pl.repeat(True, len(texts), eager=True)
        pattern = self._doubtful() if shortcut else None
        doubtful = (texts.str.contains(pattern) if pattern else survives).arg_true()
        return survives.scatter(doubtful, pl.Series(self._survive(texts.gather(doubtful).to_list()), dtype=pl.Boolean))

    def _survive(self, texts: Sequence[str]) -> list[bool]:
        decode = self._compiled.decode
        return [decode(tokens) == text for tokens, text in zip(self._encode(texts), texts, strict=True)]

    def _encode(self, texts: Sequence[str]) -> Iterator[tokenizers.Encoding]:
        for start in range(0, len(texts), _BATCH_TEXTS):
            yield from self._compiled.encode_batch(texts[start : start + _BATCH_TEXTS], add_special_tokens=False)


@once
def load_tokenizer(pin: Pin) -> Tokenizer:
    pin.verify()
    try:
        return Tokenizer(read_text(pin.path))
    except ValueError as error:
        raise UserError(f"{pin.path} is not a usable tokenizer.json: {str(error)[:200]}") from None
