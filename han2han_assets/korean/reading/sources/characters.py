"""Which characters are variants of one another, and how each may be read."""

import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass

from han2han_assets.korean.reading.script import COMPATIBILITY_IDEOGRAPHS, at_word_start
from han2han_assets.korean.reading.sources import curated
from han2han_assets.korean.reading.sources.upstream import Entry, Unihan


@dataclass(frozen=True)
class Characters:
    readings: dict[str, list[str]]  # by standard form; the usual reading inside a word first
    standard: dict[str, str]  # by any form
    hints: dict[str, str]  # by compatibility ideograph

    def fold(self, word: str) -> str:
        return "".join(self.standard.get(character, character) for character in word)


def collect_characters(entries: list[Entry], unihan: Unihan) -> Characters:
    readings = _readings(entries, unihan)
    uses = Counter(character for word, _ in set(entries) if len(word) > 1 for character in word)
    standard = {character: character for character in readings}
    listed = curated.pairs("variants") | curated.pairs("look_alikes")
    standard |= _variants(readings, uses, unihan) | {form: form for form in listed.values()} | listed
    unified = {form: unicodedata.normalize("NFC", form) for form in COMPATIBILITY_IDEOGRAPHS}
    standard |= {form: plain for form, plain in unified.items() if plain in standard}
    for form in standard:
        while standard[standard[form]] != standard[form]:
            standard[form] = standard[standard[form]]
    readings = {character: readings[character] for character in sorted(set(standard.values()))}
    return Characters(readings, standard, _hints(readings, standard, unihan))


def _hints(readings: dict[str, list[str]], standard: dict[str, str], unihan: Unihan) -> dict[str, str]:
    """Those that choose between true readings, as for 樂. Typists ignore the ones that stand for a sound law."""
    return {
        form: hint
        for form in COMPATIBILITY_IDEOGRAPHS
        if form in unihan.readings and unicodedata.normalize("NFC", form) not in (form, "不")
        for hint in unihan.readings[form][:1]
        if at_word_start(hint) != at_word_start(readings[standard[form]][0]) or standard[form] == "金"
    }


def _readings(entries: list[Entry], unihan: Unihan) -> dict[str, list[str]]:
    listed = defaultdict(list, {character: list(syllables) for character, syllables in unihan.readings.items()})
    inside: Counter[tuple[str, str]] = Counter()
    opening: Counter[tuple[str, str]] = Counter()
    for word, reading in entries:
        if len(word) == 1:
            listed[word].append(reading)
        else:
            opening[word[0], reading[0]] += 1
            inside.update(zip(word[1:], reading[1:], strict=True))

    def usual(character: str, syllables: list[str]) -> str:
        commonest = max(syllables, key=lambda syllable: inside[character, syllable] + opening[character, syllable])
        for full in syllables:  # 理 is 리 before the initial-sound law, but 異 is hardly ever 리
            if full != commonest == at_word_start(full) and 4 * inside[character, full] >= inside[character, commonest]:
                return full
        return commonest

    readings = {}
    settled, obsolete = curated.pairs("usual"), curated.pairs("obsolete")
    for character, syllables in listed.items():
        kept = [syllable for syllable in syllables if syllable != obsolete.get(character)]
        ordered = [settled.get(character) or usual(character, kept), *kept]
        readings[character] = list(dict.fromkeys([*ordered, *map(at_word_start, ordered)]))
    return readings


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
