"""Read runs by cutting them into words, affixes, names and numbers."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from han2han_assets.korean.reading import context
from han2han_assets.korean.reading.dictionary import WORD_LENGTHS, Costs, Dictionary, Ids, Role
from han2han_assets.korean.reading.lattice import cheapest_cut
from han2han_assets.korean.reading.runs import Runs
from han2han_assets.korean.reading.script import Codes, Mask, is_any, rolled

_BOUND = "尼利郞路論"  # inside a run these continue a word, unless they open a listed one: 匈牙利人, 太郞, 大馬路


class Pattern(NamedTuple):
    """A piece that the dictionary does not list. Its characters' costs in their roles are added to its own."""

    roles: tuple[Role, ...]
    cost: Costs  # in nats, by the position of its start


def read_runs(dictionary: Dictionary, text: Codes, runs: Runs) -> Ids:
    """The syllables of the runs, laid end to end."""
    codes = text[runs.positions()]
    ids, hints = dictionary.ids(codes), dictionary.hints(codes)
    patterns = list(_patterns(dictionary, text, runs))
    words, word_costs = zip(*dictionary.find_words(ids), strict=True)
    # Rolling looks ahead. What wraps around belongs to pieces that leave their run, which are never chosen.
    in_role, pattern_costs = dictionary.role_costs(ids), []
    for roles, cost in patterns:
        own = in_role[roles[0]]
        for offset in range(1, len(roles)):
            own = own + rolled(in_role[roles[offset]], -offset)
        pattern_costs.append(cost + own)
    starts = cheapest_cut(runs, [*WORD_LENGTHS, *(len(roles) for roles, _ in patterns)], [*word_costs, *pattern_costs])

    syllables = np.zeros(len(ids), ids.dtype)
    for kind, at in starts.items():
        for offset, role in enumerate(patterns[kind - len(words)].roles if kind >= len(words) else ()):
            syllables[at + offset] = dictionary.syllables[role].take(ids[at + offset])
    syllables = np.where(hints, hints, syllables)  # a hint beats a guess, but not a word
    for kind, (length, found) in enumerate(zip(WORD_LENGTHS, words, strict=True)):
        if kind in starts:
            at = starts[kind]
            syllables[at + np.arange(length)[:, None]] = dictionary.word_readings(found[at])[:length]
    return syllables


def _patterns(dictionary: Dictionary, text: Codes, runs: Runs) -> Iterator[Pattern]:
    positions, offsets = runs.positions(), runs.offsets()
    first, last = offsets == 0, rolled(offsets, -1) == 0
    counted = context.after_number(text, positions)
    joined = context.after_letter(text, positions)
    titled = context.before_title(dictionary, text, positions)
    verb = context.before_hada(text, positions)
    opens = first | ~is_any(dictionary.fold(text[positions]), _BOUND)
    after_title = rolled(titled, 3) & (offsets >= 3)
    lone, anywhere = first & last, np.ones(len(first), bool)

    # A name is likeliest before a title, and next as a run of its own.
    opening, ending = _unless(first | after_title, 3), np.where(titled, np.float32(-2), _unless(last, 3))

    def name(length: int, cost: float) -> Costs:
        return np.asarray(opening + rolled(ending, 1 - length) + cost, np.float32)

    yield Pattern((Role.UNIT,), _only(counted & last, 0))
    yield Pattern((Role.UNIT,), _only(counted & ~last, 4))
    yield Pattern((Role.NUMERAL,), _only(anywhere, 0))
    yield Pattern((Role.VERB,), _only(lone & verb, 0))
    yield Pattern((Role.ALONE,), _only(lone & ~verb & ~joined, 0))
    yield Pattern((Role.JOINED,), _only(lone & ~verb & joined, 0))
    yield Pattern((Role.PREFIX,), _only(opens & ~last, 2.5))
    yield Pattern((Role.SUFFIX,), _only(~first, 1.5))
    yield Pattern((Role.HEAD, Role.TAIL), _only(opens, 2))
    yield Pattern((Role.SURNAME,), _only(titled, 0))
    yield Pattern((Role.SURNAME, Role.GIVEN_TAIL), name(2, 5.5))
    yield Pattern((Role.SURNAME, Role.GIVEN_HEAD, Role.GIVEN_TAIL), name(3, 0.5))


@cache
def _either(if_false: float, if_true: float) -> Costs:
    return np.array([if_false, if_true], np.float32)


def _only(where: Mask, cost: float) -> Costs:
    return _either(np.inf, cost).take(where)


def _unless(where: Mask, cost: float) -> Costs:
    return _either(cost, 0).take(where)
