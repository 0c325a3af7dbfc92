"""One reading for each word, out of the several that the sources list in no order of preference."""

import math
from collections import Counter, defaultdict
from collections.abc import Container, Iterator

from han2han_assets.korean.reading.script import at_word_start
from han2han_assets.korean.reading.sources import curated
from han2han_assets.korean.reading.sources.characters import Characters
from han2han_assets.korean.reading.sources.upstream import Entry, Mecab


def choose_readings(entries: list[Entry], characters: Characters, mecab: Mecab) -> dict[str, str]:
    """Words of two or more characters, in standard forms, read as at the start of a word."""
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for source in (entries, mecab.entries):
        for word, reading in sorted({(characters.fold(word), at_word_start(reading)) for word, reading in source}):
            if len(word) > 1 and characters.allow(word, reading):
                votes[word][reading] += 1

    in_compounds: Counter[tuple[str, str]] = Counter()
    syllables: Counter[tuple[str, str]] = Counter()
    for word, readings in votes.items():
        for reading in readings:
            syllables.update(zip(word, reading, strict=True))
            for cut in range(1, len(word)):
                in_compounds.update([(word[:cut], reading[:cut]), (word[cut:], at_word_start(reading[cut:]))])

    def score(word: str, reading: str) -> float:
        cuts = list(_word_starts(word, votes))
        return (
            votes[word][reading]
            + 4 * (reading in mecab.nouns)
            + 2 * (reading in mecab.places or (len(word) > 2 and reading in mecab.people))
            + 2 * math.log1p(in_compounds[word, reading])
            + 3 * all(reading[cut:] == at_word_start(reading[cut:]) for cut in cuts)
            + sum(
                math.log1p(syllables[character, syllable])
                for offset, (character, syllable) in enumerate(zip(word, reading, strict=True))
                if offset not in cuts
            )
        )

    chosen = {}
    for word, readings in votes.items():
        # A compound may be listed only in its northern spelling, without the law inside it.
        options = {*readings, *(_with_inner_law(word, reading, votes) for reading in readings)}
        chosen[word] = min(options) if len(options) == 1 else max(sorted(options), key=lambda option: score(word, option))
    for word in curated.items("not_words"):
        chosen.pop(characters.fold(word), None)
    return chosen | {characters.fold(word): reading for word, reading in curated.pairs("words").items()}


def _word_starts(word: str, words: Container[str]) -> Iterator[int]:
    """Where a second word plainly starts inside this one: 委任|立法, 新|女性."""
    for cut in range(1, len(word) - 1):
        if word[cut:] in words and (word[:cut] in words if cut > 1 else word[:2] not in words):
            yield cut


def _with_inner_law(word: str, reading: str, words: Container[str]) -> str:
    for cut in _word_starts(word, words):
        reading = reading[:cut] + at_word_start(reading[cut:])
    return reading
