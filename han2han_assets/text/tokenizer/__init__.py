"""Token counts and round trips, with a real `tokenizers` tokenizer."""

import json
import os
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import polars as pl
import tokenizers

from han2han_assets.errors import UserError
from han2han_assets.inputs.lines import read_text
from han2han_assets.inputs.pins import Pin
from han2han_assets.once import once
from han2han_assets.text.tokenizer.lossless import Shortcut, shortcut_for

_BATCH_TEXTS = 4096
_UNKNOWN = re.compile(r" ?(?:<unk>|\[UNK\]|⁇)")


class Tokenizer:
    def __init__(self, definition: str) -> None:
        tokenizer: Any = tokenizers.Tokenizer.from_str(definition)
        # A file's own truncation or padding would falsify counts.
        if tokenizers.__version__.startswith("0."):  # as beside transformers
            tokenizer.no_truncation()
            tokenizer.no_padding()
            self._compiled = tokenizer
        else:
            tokenizer.truncation = tokenizer.padding = None
            self._compiled = tokenizer.compile()
        self._shortcut: Callable[[], Shortcut | None] = once(
            lambda: shortcut_for(json.loads(definition), self._survive)
        )

    def count(self, texts: pl.Series) -> pl.Series:
        """Tokens in each text, without special tokens added."""
        return pl.Series([len(tokens) for tokens in self._encode(texts.to_list())], dtype=pl.Int64)

    def round_trip_loss(self, texts: pl.Series, *, shortcut: bool = True) -> pl.Series:
        """What encoding and then decoding changes first in each text, or null. The shortcut changes only the speed."""
        rule = self._shortcut() if shortcut else None
        doubt = texts.str.extract(rule.doubtful if rule else "", 0)
        fatal = [found for found in doubt.drop_nulls().unique() if rule and rule.never_comes_back(found)]
        known = {found: loss for found, loss in zip(fatal, self._losses(fatal), strict=True) if loss}
        losses = doubt.replace_strict(known, default=None, return_dtype=pl.String)
        unknown = (doubt.is_not_null() & losses.is_null()).arg_true()
        return losses.scatter(unknown, pl.Series(self._losses(texts.gather(unknown).to_list()), dtype=pl.String))

    def _survive(self, texts: Sequence[str]) -> list[bool]:
        return [loss is None for loss in self._losses(texts)]

    def _losses(self, texts: Sequence[str]) -> list[str | None]:
        decode = self._compiled.decode
        return [_loss(text, decode(tokens.ids)) for tokens, text in zip(self._encode(texts), texts, strict=True)]

    def _encode(self, texts: Sequence[str]) -> Iterator[tokenizers.Encoding]:
        for start in range(0, len(texts), _BATCH_TEXTS):
            yield from self._compiled.encode_batch(texts[start : start + _BATCH_TEXTS], add_special_tokens=False)


def _loss(text: str, back: str) -> str | None:
    if text == back:
        return None
    same = len(os.path.commonprefix([text, back]))  # noqa: RUF071
    ours, theirs = text[same:], back[same:]
    if not ours:
        return f"{_named(theirs)} is added at the end"
    if _UNKNOWN.match(theirs):
        return f"{_named(ours)} is unknown to the tokenizer"
    is_normalised = theirs[:1] == unicodedata.normalize("NFKC", ours[0])[0]
    if not is_normalised and (
        (ours[0].isspace() and not theirs[:1].isspace()) or ours[1:2] == theirs[:1] or not theirs
    ):
        return f"{_named(ours)} is lost"
    return f"{_named(ours)} comes back as {_named(theirs)}"


def _named(text: str) -> str:
    return f"{text[0]} U+{ord(text[0]):04X}"


@once
def load_tokenizer(pin: Pin) -> Tokenizer:
    pin.verify()
    try:
        return Tokenizer(read_text(pin))
    except UserError:
        raise
    except Exception as error:  # the library raises no narrower kind before 1.0
        raise UserError(f"{pin.path} is not a usable tokenizer.json: {str(error)[:200]}") from None
