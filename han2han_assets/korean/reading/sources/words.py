"""One reading for each word, out of the several that the sources list in no order of preference."""

import math
from collections import Counter, defaultdict
from collections.abc import Container
from functools import partial

from han2han_assets.korean.reading.script import at_word_start
from han2han_assets.korean.reading.sources import curated
from han2han_assets.korean.reading.sources.characters import Characters
from han2han_assets.korean.reading.sources.upstream import Entry, Mecab


def choose_readings(entries: list[Entry], characters: Characters, mecab: Mecab) -> dict[str, str]:
    """Words of two or more characters, in standard forms, read as at the start of a word."""
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for source in (entries, mecab.entries):
        for word, reading in sorted({(characters.fold(word), at_word_start(reading)) for word, reading in source}):
            if len(word) > 1 and _is_regular(word, reading, characters):
                votes[word][reading] += 1

    homophones = Counter(reading for readings in votes.values() for reading in readings)
    in_compounds: Counter[tuple[str, str]] = Counter()
    syllables: Counter[tuple[str, str]] = Counter()
    for word, readings in votes.items():
        for reading in readings:
            syllables.update(zip(word, reading, strict=True))
            for cut in range(1, len(word)):
                in_compounds.update([(word[:cut], reading[:cut]), (word[cut:], at_word_start(reading[cut:]))])

    def score(word: str, reading: str) -> float:
        starts = _word_starts(word, votes)
        # That a Hangul word exists says the less, the more Hanja words it may stand for.
        in_use = 3 * (reading in mecab.nouns) + mecab.familiarity(reading)
        return (
            votes[word][reading]
            + in_use / math.sqrt(homophones[reading] + (reading not in votes[word]))
            + (len(word) > 2) * (4 * (reading in mecab.places) + 2 * (reading in mecab.people))
            + 2 * math.log1p(in_compounds[word, reading])
            + 2.5 * (reading == _with_laws(word, reading, starts, characters))
            + sum(math.log1p(syllables[word[at], reading[at]]) for at in range(len(word)) if at not in starts) / 2
        )

    chosen = {}
    for word, readings in votes.items():
        # The sources may list a word only in its northern spelling, or with the law in the wrong place.
        lawful = (_with_laws(word, reading, _word_starts(word, votes), characters) for reading in readings)
        options = sorted({*readings, *lawful})
        chosen[word] = max(options, key=partial(score, word)) if len(options) > 1 else options[0]
    chosen |= {characters.fold(word): reading for word, reading in curated.pairs("words").items()}
    for word in curated.items("not_words"):
        chosen.pop(word, None)
    stand_ins = str.maketrans(curated.pairs("stand_ins"))
    return {word.translate(stand_ins): reading for word, reading in chosen.items()} | chosen


def _is_regular(word: str, reading: str, characters: Characters) -> bool:
    """False for the dialect, Chinese and 사이시옷 spellings that libhangul also lists."""
    return all(syllable in characters.readings.get(item, ()) for item, syllable in zip(word, reading, strict=True))


def _word_starts(word: str, words: Container[str]) -> list[int]:
    """Where a second word plainly starts inside this one: 委任|立法, 新|女性."""
    return [
        cut
        for cut in range(1, len(word) - 1)
        if word[cut:] in words and (word[:cut] in words if cut > 1 else word[:2] not in words)
    ]


def _with_laws(word: str, reading: str, starts: list[int], characters: Characters) -> str:
    """Apply the initial-sound law where a word starts, and undo it at the last character, where none can."""
    syllables = [at_word_start(syllable) if offset in starts else syllable for offset, syllable in enumerate(reading)]
    full = characters.readings[word[-1]][0]
    if syllables[-1] == at_word_start(full) and full not in "렬률륙" and word[-1] != word[-2]:
        syllables[-1] = full
    return "".join(syllables)
