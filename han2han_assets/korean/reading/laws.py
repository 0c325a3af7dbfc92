"""Rules that hold across the cuts between words."""

import numpy as np

from han2han_assets.korean.reading import context
from han2han_assets.korean.reading.dictionary import Dictionary
from han2han_assets.korean.reading.script import (
    DITTO,
    Codes,
    Indices,
    ends_in_vowel_or_n,
    is_any,
    is_hangul,
    starts_with_d_or_j,
)


def expand_dittos(dictionary: Dictionary, text: Codes) -> Codes:
    """Write out 々: 種々 is 種種, and 一步々々 is 一步一步."""
    marks = np.flatnonzero(text == DITTO)
    after_two = (dictionary.ids(text[marks - 2]) != 0) & (dictionary.ids(text[marks - 1]) != 0)
    opens_pair = after_two & (text[marks + 1] == DITTO)
    repeated = text[marks - np.where(opens_pair | np.roll(opens_pair, 1), 2, 1)]
    expanded = text.copy()
    expanded[marks] = np.where((dictionary.ids(repeated) != 0) | is_hangul(repeated), repeated, DITTO)
    return expanded


def apply_sound_laws(dictionary: Dictionary, text: Codes, reading: Codes, positions: Indices) -> None:
    """Correct the reading in place at these positions."""
    characters = dictionary.fold(text[positions])

    at = positions[characters == ord("不")]
    reading[at[starts_with_d_or_j(reading[at + 1])]] = ord("부")

    at = positions[characters == ord("年")]
    counted = context.after_number(text, at) | context.after_cyclic_year(text, at)
    reading[at[counted & ~is_any(dictionary.fold(text[at + 1]), "齡歲鑑俸少長")]] = ord("년")

    at = positions[characters == ord("里")]  # closes a distance or the name of a village
    closes = context.after_number(text, at) | (dictionary.ids(text[at - 1]) != 0)
    reading[at[closes & ~is_any(text[at + 1], "程長數")]] = ord("리")

    at = positions[characters == ord("理")]  # 그럴 理가 없다
    reading[at[context.is_lone(dictionary, text, at) & context.after_future_modifier(text, at)]] = ord("리")

    at = positions[characters == ord("金")]
    reading[at[context.is_lone(dictionary, text, at) & context.names_person(dictionary, text, at)]] = ord("김")

    for full, softened in ("렬열", "률율"):
        at = positions[reading[positions] == ord(full)]
        reading[at[ends_in_vowel_or_n(reading[at - 1])]] = ord(softened)
