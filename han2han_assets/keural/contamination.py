"""Finds dialogues that hold an item of an evaluation benchmark."""

import json
from collections.abc import Collection, Iterator

import polars as pl

from han2han_assets.errors import UserError
from han2han_assets.keural.turns import plain_text
from han2han_assets.korean.scripts import comparison_key, composed
from han2han_assets.once import once
from han2han_assets.sources.json_rows import well_formed
from han2han_assets.sources.lines import read_text
from han2han_assets.sources.pins import Pin
from han2han_assets.sources.records import field_names, first_record, has_rows, read_records
from han2han_assets.text import pii
from han2han_assets.text.chat import USER, turns_of
from han2han_assets.text.overlap import References

# In characters without whitespace. Shorter items are greetings, labels and stock phrases.
_MIN_WHOLE_TURN = 8
_MIN_QUOTED = 30
_SHINGLE_SIZE, _MIN_SHARE, _MIN_SHINGLES = 13, 0.5, 30


def benchmark_in(dialogues: pl.Series, benchmarks: tuple[Pin, ...]) -> pl.Series:
    """For each dialogue, the first benchmark that it overlaps with, or null.

    It overlaps when a user turn or one of its lines is an item, when it quotes a longer item whole, or when it
    shares half an item.
    """
    turn = pl.col("content")
    asked = (
        turns_of(dialogues)
        .filter(role=USER)
        .with_columns(pl.concat_list(turn, turn.str.split("\n")))
        .explode("content")
    )
    asked_keys = comparison_key(asked["content"])
    keys = comparison_key(dialogues.to_frame("messages").select(plain_text(pl.col("messages"))).to_series())
    long_enough = (keys.str.len_chars() >= _MIN_QUOTED).arg_true()
    found = pl.repeat(None, len(dialogues), dtype=pl.String, eager=True)
    for name, items in reversed(_load(benchmarks)):
        lengths = items.keys.str.len_chars()
        is_item = asked_keys.is_in(items.keys.filter(lengths >= _MIN_WHOLE_TURN).implode())
        # Items too short for the shingle rule.
        quotable = items.keys.filter(lengths.is_between(_MIN_QUOTED, _SHINGLE_SIZE + 2 * _MIN_SHINGLES)).to_list()
        quotes = keys.str.contains_any(quotable).arg_true() if quotable else long_enough.clear()
        shares = long_enough.filter(items.hold(keys.gather(long_enough), _MIN_SHARE, _MIN_SHINGLES))
        found.scatter(pl.concat([asked["dialogue"].filter(is_item), quotes, shares]).unique(), name)
    return found


@once
def _load(benchmarks: tuple[Pin, ...]) -> list[tuple[str, References]]:
    return [(file.name, References(_items(file), _SHINGLE_SIZE)) for file in benchmarks]


def _items(file: Pin) -> pl.Series:
    file.verify()
    fields = {name.lower() for name in json.loads(dict(file.options)["fields"])}
    if has_rows(file.path):
        items = [well_formed(text) for _, record in read_records(file.path) for text in _texts_under(record, fields)]
        remedy = f"Name its text columns in keural.benchmark_fields; it has: {field_names(first_record(file.path))}"
    elif "\0" in (plain := read_text(file.path)):
        raise UserError(f"{file.path} is not UTF-8 text. Save the file as UTF-8.")
    else:
        items = [item for line in plain.splitlines() for item in (line, *line.split("\t"))]
        remedy = "Fill it, or take it out of keural.benchmarks"
    if not (items := [item for item in dict.fromkeys(items) if len("".join(item.split())) >= _MIN_WHOLE_TURN]):
        raise UserError(f"{file.path} has no text to compare with ({_MIN_WHOLE_TURN} characters or more). {remedy}.")
    # The dialogues are masked by now, so an item with a phone number must be found masked too.
    texts = composed(pl.Series(items))
    return pl.concat([texts, pii.mask(texts, json.loads(dict(file.options)["masks"]))]).unique(maintain_order=True)


def _texts_under(record: object, fields: Collection[str]) -> Iterator[str]:
    """Every text in or below one of the fields."""
    waiting = [(False, record)]
    while waiting:
        wanted, value = waiting.pop()
        if isinstance(value, dict):
            waiting += [(wanted or name.lower() in fields, item) for name, item in value.items()]
        elif isinstance(value, list):
            waiting += [(wanted, item) for item in value]
        elif isinstance(value, str) and wanted:
            yield value
