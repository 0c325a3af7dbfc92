import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from han2han_assets.korean.reading import transcribe
from han2han_assets.korean.reading.build_dictionary import assemble
from han2han_assets.korean.reading.dictionary import LONGEST_WORD, load
from han2han_assets.korean.reading.lattice import cheapest_cut
from han2han_assets.korean.reading.runs import Runs
from han2han_assets.korean.reading.script import at_word_start, decode, encode, is_hangul
from han2han_assets.korean.reading.sources import curated
from han2han_assets.korean.reading.sources.characters import collect_characters
from han2han_assets.korean.reading.sources.upstream import Entry, Mecab, Unihan
from han2han_assets.korean.reading.sources.usage import estimate_usage
from han2han_assets.korean.reading.sources.words import choose_readings


def test_initial_sound_law():
    assert (
        "".join(map(at_word_start, "녀뇨뉴니랴려례료류리라래로뢰루르나노가"))
        == "여요유이야여예요유이나내노뇌누느나노가"
    )


@given(st.lists(st.integers(1, 7), min_size=1, max_size=4), st.integers(0, 1000))
def test_the_cut_is_the_cheapest_and_covers_each_character_once(run_lengths, seed):
    runs = Runs(np.zeros(len(run_lengths), int), np.array(run_lengths))
    lengths = [1, 2, 2, 3]
    costs = np.random.default_rng(seed).integers(0, 9, (len(lengths), sum(run_lengths))).astype(np.float32)

    def cheapest(start, end):
        options = (costs[kind, start] + cheapest(start + n, end) for kind, n in enumerate(lengths) if start + n <= end)
        return min(options, default=0)

    pieces = [(kind, start) for kind, starts in cheapest_cut(runs, lengths, list(costs)).items() for start in starts]
    covered = sorted(start + offset for kind, start in pieces for offset in range(lengths[kind]))
    assert covered == list(range(sum(run_lengths)))
    assert math.fsum(costs[piece] for piece in pieces) == sum(map(cheapest, runs.firsts, runs.firsts + runs.lengths))


def test_every_form_in_the_dictionary_reads_as_hangul():
    forms = " ".join(decode(load().forms))
    assert is_hangul(encode(transcribe(forms).replace(" ", ""))).all()


def test_the_packaged_dictionary_holds_the_curated_words():
    words = {word: reading for word, reading in curated.pairs("words").items() if len(word) <= LONGEST_WORD}
    assert {word: transcribe(word) for word in words} == words


@pytest.fixture
def built(monkeypatch):
    monkeypatch.setattr(curated, "items", lambda name: {"surnames": ["歷"]}.get(name, []))
    listed = "歷력 歷역 史사 新신 場장 塲장 家가 歷史력사 歷史역사 新歷史신력사 史家사가 史家삿가 新場신장"
    entries = [Entry(item[: len(item) // 2], item[len(item) // 2 :]) for item in listed.split()]
    mecab = Mecab([], {"역사": 200}, set(), set())
    characters = collect_characters(entries, Unihan({}, {"塲": ["場"], "場": ["塲"]}))
    words = choose_readings(entries, characters, mecab)
    return words, assemble(characters, words, estimate_usage(words, characters, mecab))


def test_the_build_keeps_the_southern_standard_spelling(built):
    assert built[0] == {"歷史": "역사", "新歷史": "신역사", "史家": "사가", "新場": "신장"}


def test_the_build_lets_variants_find_the_same_word(built):
    dictionary = built[1]
    words, costs = next(dictionary.find_words(dictionary.ids(encode("新塲家"))))
    assert np.isfinite(costs).tolist() == [True, False, False]
    assert list(map(chr, dictionary.word_readings(words[:1])[:2, 0])) == ["신", "장"]
