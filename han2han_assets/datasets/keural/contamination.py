"""Finds dialogues that hold an item of an evaluation benchmark."""

from collections.abc import Collection

import numpy as np
import polars as pl

from han2han_assets.datasets.keural.benchmarks import SHORTEST_ITEM, SHORTEST_QUOTATION, items_of
from han2han_assets.datasets.keural.content import Repair, Rules, repairs
from han2han_assets.inputs.pins import Pin, Pins
from han2han_assets.once import once
from han2han_assets.text import pii
from han2han_assets.text.by_content import by_content
from han2han_assets.text.chat import USER, plain_text, turns_of
from han2han_assets.text.overlap import Mask, Phrases, References
from han2han_assets.text.overlap.passages import passages_of, unlabelled
from han2han_assets.text.overlap.sieve import SHORTEST_RUN, Sieve
from han2han_assets.text.same_text import Keys, chunks, text_key

_SHINGLE_SIZE, _MIN_SHARE, _MIN_SHINGLES = 13, 0.5, 30
_SHORTEST_PASSAGE_BYTES = 16  # two Latin letters say about what one syllable does
_SHORTEST_QUESTION = 12  # letters, and twice as many bytes
assert min(_SHINGLE_SIZE, _SHORTEST_QUESTION) >= SHORTEST_RUN
_ASKS = r"[?？]\W*$|(?:시오|하라|해라|줘)\W*$"


class _Benchmark:
    def __init__(self, file: Pin, masks: Collection[str]) -> None:
        items = items_of(file)
        # The dialogues are repaired and masked by now, so each item is looked for in those forms too.
        for repair in repairs(Rules()).values():
            repaired = items.with_columns(_as_turns(repair, items[name]) for name in ("text", "own"))
            items = pl.concat([items, repaired]).unique(maintain_order=True)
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
        self._sieves = Sieve(Keys.of(quotations.str.head(_SHORTEST_QUESTION))), Sieve(self.texts.keys)
        asked = pl.concat([self.openings.explode(), self.passages.explode()]).drop_nulls()
        self._starts = asked.str.head(_SHORTEST_QUESTION).unique().to_list()

    def quoted_in(self, keys: Keys) -> Mask:
        """Tell which dialogues, by their keys, quote an item whole or share half of one."""
        quoted, shared = (sieve.most_shared(keys) for sieve in self._sieves)
        found = (quoted > 0) | (shared >= np.minimum(keys.lengths - _SHINGLE_SIZE + 1, _MIN_SHINGLES))
        some = keys[found]
        found[found] = self.quotations.found_in(some) | self.texts.hold(
            some, _MIN_SHARE, _MIN_SHINGLES, shortest=SHORTEST_QUOTATION
        )
        return found

    def askers(self, turns: pl.DataFrame) -> pl.Series:
        """Return the dialogues in which a user asks an item, given their user turns with each one's `key`."""
        found = []
        if self.stock:
            held = turns["key"].str.extract_many(self.stock, overlapping=True)
            longest = held.list.eval(pl.element().str.len_chars()).list.max()
            found.append(turns["dialogue"].filter(longest * 2 >= turns["key"].str.len_chars()))
        turns = turns.filter(pl.col("key").str.contains_any(self._starts) if self._starts else False)
        for form in (turns["key"], text_key(turns.select(unlabelled(pl.col("content"))).to_series())):
            found.append(turns["dialogue"].filter(turns["opens"] & form.is_in(self.openings)))
        passages = passages_of(turns["content"], whole_too=True)
        rows = passages["row"].filter(text_key(passages["passage"]).is_in(self.passages))
        return pl.concat([*found, turns["dialogue"].gather(rows)])


def _as_turns(repair: Repair, texts: pl.Series) -> pl.Series:
    turns = texts.str.strip_chars().to_frame("content").with_row_index("dialogue").with_columns(role=pl.lit(USER))
    return repair(turns).alias(texts.name)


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
    texts = dialogues.to_frame("messages").select(plain_text(pl.col("messages"))).to_series()
    turns = turns_of(dialogues).filter(role=USER)
    turns = turns.with_columns(key=text_key(turns["content"]), opens=pl.col("dialogue").is_first_distinct())
    loaded = load_benchmarks(benchmarks, masks)[::-1]
    quoted = np.hstack([[benchmark.quoted_in(keys) for benchmark in loaded] for keys in map(Keys.of, chunks(texts))])
    for benchmark, overlaps in zip(loaded, quoted, strict=True):
        overlaps[benchmark.askers(turns).to_numpy()] = True
        found.scatter(np.flatnonzero(overlaps), benchmark.name)
    return found


@once
def load_benchmarks(files: Pins, masks: tuple[str, ...]) -> list[_Benchmark]:
    return [_Benchmark(file, masks) for file in files]
