"""How often words and characters are used, judged from the compounds and names in the dictionaries themselves."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass

from han2han_assets.korean.reading.dictionary import Role
from han2han_assets.korean.reading.script import at_word_start
from han2han_assets.korean.reading.sources import curated
from han2han_assets.korean.reading.sources.characters import Characters
from han2han_assets.korean.reading.sources.upstream import Mecab

_WORD_BONUS = 1.5  # running text holds far more common words than a dictionary's compounds do
_ROUNDS = 4
_CURATED_COUNT = 10
_FREE_AFFIX_SHARE = 0.002

Counts = defaultdict[str, float]


@dataclass(frozen=True)
class Usage:
    """Costs are negative log probabilities. A character without a cost in a role cannot take it."""

    word_costs: dict[str, float]
    costs: dict[Role, dict[str, float]]
    syllables: dict[Role, dict[str, str]]


def estimate_usage(words: dict[str, str], characters: Characters, mecab: Mecab) -> Usage:
    surnames = {characters.fold(name): 4.0**-tier for tier, row in enumerate(curated.items("surnames")) for name in row}
    names = {
        word
        for word, reading in words.items()
        if len(word) == 3 and word[0] in surnames and reading in mecab.people and reading not in mecab.nouns
    }
    counts, prefixes, suffixes = _count_parts({word: words[word] for word in words if word not in names}, mecab)
    counts.update(dict.fromkeys(names, 1.0))
    for counted, name in ((prefixes, "free_prefixes"), (suffixes, "free_suffixes")):
        for affix in curated.items(name):
            counted[affix] += _FREE_AFFIX_SHARE * len(words)
    given = Counter(character for name in names for character in name[1:])
    given.update(characters.fold("".join(curated.items("given_names"))) * 10)
    heads, tails = (Counter(word[offset] for word in words if len(word) == 2) for offset in (0, 1))

    def spread(counted: Counts | Counter[str], share: float) -> dict[str, float]:
        """Any character may take the role, the more readily the more words it forms."""
        return _costs({item: counted[item] + share * (heads[item] + tails[item] + 3) for item in characters.readings})

    nameless = set(characters.fold("".join(curated.items("not_in_names"))))
    in_names = {item: cost for item, cost in spread(given, 0.012).items() if item not in nameless}
    return Usage(
        {word: cost - _WORD_BONUS for word, cost in _costs(counts).items()},
        {
            Role.ALONE: dict.fromkeys(characters.readings, 7.0),
            Role.JOINED: dict.fromkeys(characters.readings, 7.0),
            Role.VERB: dict.fromkeys(characters.readings, 7.0),
            Role.PREFIX: spread(prefixes, 0.02),
            Role.SUFFIX: spread(suffixes, 0.04),
            Role.HEAD: spread(heads, 0.1),
            Role.TAIL: spread(tails, 0.1),
            Role.SURNAME: _costs(surnames),
            Role.GIVEN_HEAD: in_names,
            Role.GIVEN_TAIL: in_names,
            Role.NUMERAL: {characters.fold(numeral): 5.0 for numeral in curated.pairs("numeral")}
            | dict.fromkeys(characters.fold("參拾"), 8.0),
            Role.UNIT: {characters.fold(unit): 3.0 for unit in curated.pairs("unit")},
        },
        _syllables(characters),
    )


def _count_parts(words: dict[str, str], mecab: Mecab) -> tuple[Counts, Counts, Counts]:
    """Count words, prefixes and suffixes, sharing each compound among its cuts in two by their likelihood."""
    prior = {word: max(mecab.familiarity(reading), 0.5) for word, reading in words.items()}
    prior |= {word: _CURATED_COUNT for word in curated.pairs("words") if word in prior}
    compounds = [
        [
            (word[:cut], word[cut:])
            for cut in range(1, len(word))
            if all(len(part) == 1 or part in words for part in (word[:cut], word[cut:]))
        ]
        for word in words
        if len(word) > 2
    ]
    counts: Counts = defaultdict(float, prior)
    prefixes: Counts = defaultdict(float)
    suffixes: Counts = defaultdict(float)
    for _ in range(_ROUNDS):
        old_counts, old_prefixes, old_suffixes = counts, prefixes, suffixes
        counts, prefixes, suffixes = defaultdict(float, prior), defaultdict(float), defaultdict(float)
        for cuts in compounds:
            weights = [
                (old_counts[left] if len(left) > 1 else old_prefixes[left] + 0.3)
                * (old_counts[right] if len(right) > 1 else old_suffixes[right] + 1)
                for left, right in cuts
            ]
            for (left, right), weight in zip(cuts, weights, strict=True):
                (counts if len(left) > 1 else prefixes)[left] += weight / sum(weights)
                (counts if len(right) > 1 else suffixes)[right] += weight / sum(weights)
    return counts, prefixes, suffixes


def _costs(counts: dict[str, float]) -> dict[str, float]:
    total = math.fsum(counts.values())
    return {key: math.log(total / count) for key, count in counts.items()}


def _syllables(characters: Characters) -> dict[Role, dict[str, str]]:
    inner = {character: readings[0] for character, readings in characters.readings.items()}
    initial = {character: at_word_start(syllable) for character, syllable in inner.items()}
    opening = (Role.ALONE, Role.JOINED, Role.VERB, Role.PREFIX, Role.HEAD, Role.SURNAME, Role.GIVEN_HEAD)
    return {
        role: (initial if role in opening else inner)
        | {characters.fold(character): syllable for character, syllable in curated.pairs(role.name.lower()).items()}
        for role in Role
    }
