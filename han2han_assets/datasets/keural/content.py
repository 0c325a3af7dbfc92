"""The rules on what a dialogue says: their switches, and their steps. docs/keural-rules.md describes each."""

from collections.abc import Callable
from functools import partial

import polars as pl

from han2han_assets.datasets.keural import garbling, language, purity, repetition, residue
from han2han_assets.pipeline.file_keys import Keys
from han2han_assets.pipeline.steps import Add, Filter, Map, Step, Steps
from han2han_assets.text.chat import turns_of

Finder = Callable[[pl.DataFrame], pl.DataFrame]  # from turns, the `finding` of each `dialogue` that has one
Repair = Callable[[pl.DataFrame], pl.Series]  # from turns, their new contents


class Rules(Keys):
    residue: bool = True
    """Strip other models' tokens and speaker prefixes from a turn's ends, and drop dialogues that hold more."""
    entities: bool = True
    """Decode stray HTML entities outside code."""
    mojibake: bool = True
    """Drop text that went through the wrong decoder."""
    language: bool = True
    """Drop answers in another language than the dialogue's, unless they were asked for."""
    hanja: bool = True
    """Drop Korean that slips into Chinese."""
    slips: bool = True
    """Drop Korean that slips into Cyrillic, kana or another script."""
    repetition: bool = True
    """Drop verbatim loops."""
    counter_loops: bool = True
    """Drop loops that vary only by a counter."""


def repairs(rules: Rules) -> dict[str, Repair]:
    """Return the repairs that are on, by the name of their count."""
    known = {
        "entities_decoded": (rules.entities, garbling.decoded),
        "residue_stripped": (rules.residue, residue.stripped),
    }
    return {name: repair for name, (on, repair) in known.items() if on}


def measured_language(dialogues: pl.Series, stated: pl.Series) -> pl.Series:
    """Return each dialogue's language, or its source's where the text does not tell."""
    found = language.measure(turns_of(dialogues))
    return stated.clone().scatter(found["dialogue"], found["lang"])


def filters(rules: Rules, min_repeats: int, min_share: float) -> Steps:
    def looping(find: Callable[[pl.DataFrame, int, float], pl.DataFrame]) -> Finder:
        return lambda turns: find(turns, min_repeats, min_share)

    def korean(find: Finder) -> Finder:
        return lambda turns: find(turns.filter(lang="ko"))

    known: list[tuple[bool, str, str, Finder]] = [
        (rules.residue, "template_residue", "another model's template token or turn", residue.find),
        (rules.mojibake, "mojibake", "mojibake", garbling.find),
        (rules.language, "wrong_language", "an answer in the wrong language", language.find_wrong),
        (rules.hanja, "hanja", "Korean with unexplained Hanja", korean(purity.find_hanja)),
        (rules.slips, "foreign_slip", "Korean that slips into another script", korean(purity.find_slip)),
        (rules.repetition, "repetition", "degenerate repetition", looping(repetition.find)),
        (rules.counter_loops, "counter_loop", "a loop that varies only by a counter", looping(repetition.find_counted)),
    ]
    steps: list[Step] = []
    for on, reason, description, find in known:
        if on:
            steps.append(Add("finding", Map(partial(_findings, find), "messages", "lang")))
            steps.append(Filter(reason, description, pl.col("finding").is_not_null(), why=pl.col("finding")))
    return steps


def _findings(find: Finder, dialogues: pl.Series, langs: pl.Series) -> pl.Series:
    turns = turns_of(dialogues)
    found = find(turns.with_columns(lang=langs.gather(turns["dialogue"])))
    return pl.repeat(None, len(dialogues), dtype=pl.String, eager=True).scatter(found["dialogue"], found["finding"])
