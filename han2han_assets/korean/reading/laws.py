"""Rules that hold across the cuts between words."""

from collections.abc import Iterator

import numpy as np

from han2han_assets.korean.reading import context
from han2han_assets.korean.reading.dictionary import Dictionary, Role
from han2han_assets.korean.reading.script import (
    DITTO,
    Codes,
    Indices,
    ends_in_vowel_or_n,
    is_any,
    is_hangul,
    rolled,
    starts_with_d_or_j,
)


def expand_dittos(dictionary: Dictionary, text: Codes) -> Codes:
    """Write out 々: 種々 is 種種, and 一步々々 is 一步一步."""
    if not len(marks := (text == DITTO).nonzero()[0]):
        return text
    after_two = (dictionary.ids(text[marks - 2]) != 0) & (dictionary.ids(text[marks - 1]) != 0)
    opens_pair = after_two & (text[marks + 1] == DITTO)
    repeated = text[marks - np.where(opens_pair | rolled(opens_pair, 1), 2, 1)]
    expanded = text.copy()
    expanded[marks] = np.where((dictionary.ids(repeated) != 0) | is_hangul(repeated), repeated, DITTO)
    return expanded


def apply_sound_laws(dictionary: Dictionary, text: Codes, reading: Codes, positions: Indices) -> None:
    """Correct the reading in place at these positions."""
    characters = dictionary.fold(text[positions])

    def each(among: Codes, wanted: str) -> Iterator[Indices]:
        """Yield the positions of these characters, if there are any: a short text seldom has."""
        if len(at := positions[is_any(among, wanted)]):
            yield at

    for at in each(characters, "不"):
        reading[at[starts_with_d_or_j(reading[at + 1])]] = ord("부")

    for at in each(characters, "年"):
        reading[at[context.after_year(text, at) & ~is_any(dictionary.fold(text[at + 1]), "齡歲鑑俸少長")]] = ord("년")

    for at in each(characters, "里"):  # closes a distance or the name of a village
        closes = context.after_number(text, at) | (dictionary.ids(text[at - 1]) != 0)
        reading[at[closes & ~is_any(text[at + 1], "程長數")]] = ord("리")

    for at in each(characters, "則"):  # 第三則
        ordinal = is_any(text[at - 2 - context.after_number(text, at - 1)], "第제")
        reading[at[ordinal & context.after_number(text, at)]] = ord("칙")

    for at in each(characters, "理"):  # 그럴 理가 없다
        reading[at[context.is_lone(dictionary, text, at) & context.after_future_modifier(text, at)]] = ord("리")

    for at in each(characters, "金沈"):
        named = at[context.is_lone(dictionary, text, at) & context.names_person(dictionary, text, at)]
        reading[named] = dictionary.syllables[Role.SURNAME, dictionary.ids(text[named])]

    for full, softened in ("렬열", "률율"):
        for at in each(reading[positions], full):
            reading[at[ends_in_vowel_or_n(reading[at - 1])]] = ord(softened)
