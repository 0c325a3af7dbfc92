"""Which characters are variants of one another, and how each may be read."""

import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass

from han2han_assets.korean.reading.script import at_word_start
from han2han_assets.korean.reading.sources import curated
from han2han_assets.korean.reading.sources.upstream import Entry, Unihan

_COMPATIBILITY = [chr(code) for code in (*range(0xF900, 0xFB00), *range(0x2F800, 0x2FA1E))]


@dataclass(frozen=True)
class Characters:
    readings: dict[str, list[str]]  # by standard form; the usual reading inside a word first
    standard: dict[str, str]  # by any form
    hints: dict[str, str]  # by compatibility ideograph

    def fold(self, word: str) -> str:
        return "".join(self.standard.get(character, character) for character in word)

    def allow(self, word: str, reading: str) -> bool:
        """False for the dialect, Chinese and 사이시옷 spellings that libhangul also lists."""
        return all(syllable in self.readings.get(character, ()) for character, syllable in zip(word, reading, strict=True))


def collect_characters(entries: list[Entry], unihan: Unihan) -> Characters:
    readings = _readings(entries, unihan)
    uses = Counter(character for word, _ in set(entries) if len(word) > 1 for character in word)
    standard = {character: character for character in readings}
    listed = curated.pairs("variants")
    standard |= _variants(readings, uses, unihan) | {form: form for form in listed.values()} | listed
    standard |= {form: plain for form in _COMPATIBILITY if (plain := unicodedata.normalize("NFC", form)) in standard}
    for form in standard:
        while standard[standard[form]] != standard[form]:
            standard[form] = standard[standard[form]]
    hints = {
        form: unihan.readings[form][0]
        for form in _COMPATIBILITY
        if form in unihan.readings and unicodedata.normalize("NFC", form) != form
    }
    return Characters({character: readings[character] for character in sorted(set(standard.values()))}, standard, hints)


def _readings(entries: list[Entry], unihan: Unihan) -> dict[str, list[str]]:
    listed = defaultdict(list, {character: list(syllables) for character, syllables in unihan.readings.items()})
    inside: Counter[tuple[str, str]] = Counter()
    for word, reading in entries:
        if len(word) == 1:
            listed[word].append(reading)
        else:
            inside.update(zip(word, reading, strict=True))

    readings = {}
    usual = curated.pairs("usual")
    for character, syllables in listed.items():
        commonest = max(syllables, key=lambda syllable: inside[character, syllable])
        best = usual.get(character) or _before_law(commonest, syllables)
        readings[character] = list(dict.fromkeys([best, *syllables, *map(at_word_start, [best, *syllables])]))
    return readings


def _before_law(syllable: str, syllables: list[str]) -> str:
    """리 for 이, if the character has both."""
    return next((other for other in syllables if other != syllable == at_word_start(other)), syllable)


def _variants(readings: dict[str, list[str]], uses: Counter[str], unihan: Unihan) -> dict[str, str]:
    """Map a character to a variant that more words use, if it sounds the same or has no reading of its own."""

    def rank(character: str) -> tuple[int, bool, str]:
        return uses[character], character in readings, character

    variants = {}
    for character, others in unihan.variants.items():
        own = readings.get(character)
        alike = [other for other in others if other in readings and (own is None or own[0] == readings[other][0])]
        if alike and rank(best := max(alike, key=rank)) > rank(character):
            variants[character] = best
    return variants
