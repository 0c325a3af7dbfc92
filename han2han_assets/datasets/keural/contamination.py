"""Finds dialogues that hold an item of an evaluation benchmark."""

from collections.abc import Collection

import numpy as np
import polars as pl

from han2han_assets.datasets.keural.benchmarks import SHORTEST_ITEM, SHORTEST_QUOTATION, items_of
from han2han_assets.inputs.pins import Pin, Pins
from han2han_assets.once import once
from han2han_assets.text import pii
from han2han_assets.text.by_content import by_content
from han2han_assets.text.chat import USER, first_user_turn, plain_text, turns_of
from han2han_assets.text.overlap import Phrases, References
from han2han_assets.text.overlap.passages import passages_of, unlabelled
from han2han_assets.text.same_text import Keys, text_key

_SHINGLE_SIZE, _MIN_SHARE, _MIN_SHINGLES = 13, 0.5, 30
_SHORTEST_PASSAGE_BYTES = 16  # two Latin letters say about what one syllable does
_SHORTEST_QUESTION = 12  # letters, and twice as many bytes
_ASKS = r"[?？]\W*$|(?:시오|하라|해라|줘)\W*$"


class _Benchmark:
    def __init__(self, file: Pin, masks: Collection[str]) -> None:
        items = items_of(file)
        # The dialogues are masked by now, so an item with a phone number must be found masked too.
        masked = items.with_columns(pii.mask(items[name], masks).alias(name) for name in ("text", "own"))
        bare = items.with_columns(unlabelled(pl.col("text", "own")))
        items = pl.concat([items, masked, bare]).unique(maintain_order=True)
        telling = items.filter(~pl.col("stock"))
        keys = text_key(pl.concat([telling["text"], telling["own"]])).unique()
        openings = pl.concat([keys, text_key(items.filter("stock")["text"])])
        keys = keys.filter(keys.str.len_chars() >= SHORTEST_ITEM)

        self.name = file.name
        self.openings = openings.filter(openings.str.len_chars() >= SHORTEST_ITEM).implode()
        questions = text_key(telling["text"].filter(telling["text"].str.contains(_ASKS)))
        short_questions = questions.filter(questions.str.len_bytes() >= _SHORTEST_PASSAGE_BYTES)
        self.passages = pl.concat([_long_enough(keys), short_questions]).implode()
        quotations = pl.concat([keys.filter(keys.str.len_chars() >= SHORTEST_QUOTATION), _long_enough(questions)])
        self.quotations = Phrases(Keys.of(quotations.unique()), _SHORTEST_QUESTION)
        self.stock = _long_enough(text_key(items.filter("stock")["text"])).unique().to_list()
        self.texts = References(Keys.of(text_key(telling["own"]).unique(maintain_order=True)), _SHINGLE_SIZE)


def _long_enough(keys: pl.Series) -> pl.Series:
    return keys.filter((keys.str.len_chars() >= _SHORTEST_QUESTION) & (keys.str.len_bytes() >= 2 * _SHORTEST_QUESTION))


def benchmark_in(dialogues: pl.Series, benchmarks: Pins, masks: Collection[str]) -> pl.Series:
    """Return, for each dialogue, the first benchmark that it overlaps with, or null.

    It overlaps when it opens with an item, or when a stock item is half of a user's turn. For any other item it is
    enough that a user's turn, line or sentence is the item, that it quotes a question or a longer item whole, or that
    it shares half of one.
    """
    if not benchmarks:
        return pl.repeat(None, len(dialogues), dtype=pl.String, eager=True)
    return pl.Series(by_content(_benchmark_in, dialogues, benchmarks, tuple(masks)), dtype=pl.String)


def _benchmark_in(dialogues: pl.Series, benchmarks: Pins, masks: tuple[str, ...]) -> pl.Series:
    found = pl.repeat(None, len(dialogues), dtype=pl.String, eager=True)
    messages = pl.col("messages")
    whole = dialogues.to_frame("messages").select(text=plain_text(messages), opening=first_user_turn(messages))
    openings = [text_key(form) for form in whole.select("opening", bare=unlabelled(pl.col("opening")))]
    turns = turns_of(dialogues).filter(role=USER)
    passages = passages_of(turns["content"], whole_too=True)
    asked, askers = text_key(passages["passage"]), turns["dialogue"].gather(passages["row"])
    keys = Keys.of(whole["text"])
    for benchmark in reversed(load_benchmarks(benchmarks, masks)):
        overlaps = benchmark.quotations.found_in(keys)
        overlaps |= benchmark.texts.hold(keys, _MIN_SHARE, _MIN_SHINGLES, shortest=SHORTEST_QUOTATION)
        for opening in openings:
            overlaps |= opening.is_in(benchmark.openings).to_numpy()
        overlaps[askers.filter(asked.is_in(benchmark.passages)).to_numpy()] = True
        if benchmark.stock:
            user_turns = text_key(turns["content"])
            held = user_turns.str.extract_many(benchmark.stock, overlapping=True)
            longest = held.list.eval(pl.element().str.len_chars()).list.max()
            overlaps[turns["dialogue"].filter(longest * 2 >= user_turns.str.len_chars()).to_numpy()] = True
        found.scatter(np.flatnonzero(overlaps), benchmark.name)
    return found


@once
def load_benchmarks(files: Pins, masks: tuple[str, ...]) -> list[_Benchmark]:
    return [_Benchmark(file, masks) for file in files]
