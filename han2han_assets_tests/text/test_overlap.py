import random
import unicodedata

import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from han2han_assets.text.overlap import Phrases, References
from han2han_assets.text.overlap.shingle_index import ShingleIndex
from han2han_assets.text.overlap.sieve import SHORTEST_RUN, Sieve
from han2han_assets.text.same_text import Keys


def key(text):
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text)))


def keys(texts):
    return Keys.of(pl.Series(texts, dtype=pl.String))


def shingles(text, size):
    return {key(text)[start : start + size] for start in range(len(key(text)) - size + 1)}


def plainly_held(text, references, size, at_least):
    ours = shingles(text, size)
    if len(ours) < at_least:
        return bool(key(text)) and any(key(text) in key(reference) for reference in references)
    theirs = (shingles(reference, size) for reference in references)
    return any(len(ours & other) >= max(at_least, min(len(ours), len(other)) / 2) for other in theirs)


TEXTS = st.lists(st.text("가나李\uf9e1 \n\u1100\u1161", max_size=60), min_size=1, max_size=8)


@given(TEXTS, TEXTS, st.integers(1, 8), st.integers(1, 8))
def test_matches_are_those_of_plain_sets(texts, references, size, at_least):
    found = References(keys(references), size).hold(keys(texts), 0.5, at_least)
    assert found.tolist() == [plainly_held(text, references, size, at_least) for text in texts]


@given(TEXTS, TEXTS)
def test_containment_is_that_of_plain_strings(texts, references):
    found = References(keys(references), 3).contain(keys(texts))
    assert found.tolist() == [
        bool(key(text)) and any(key(text) in key(other) for other in references) for text in texts
    ]


@given(TEXTS, TEXTS, st.integers(1, 8))
def test_phrases_are_found_whole_and_the_longer_ones_inside(texts, phrases, shortest):
    def has(text, phrase):
        return phrase in text if len(phrase) >= shortest else bool(phrase) and phrase == text

    found = Phrases(keys(phrases), shortest).found_in(keys(texts))
    assert found.tolist() == [any(has(key(text), key(phrase)) for phrase in phrases) for text in texts]


@given(TEXTS, TEXTS, st.sampled_from([0.3, 0.5, 1.0]))
def test_the_most_like_reference_has_the_highest_jaccard(texts, references, least):
    def jaccard(text, other):
        ours, theirs = shingles(text, 4), shingles(other, 4)
        return len(ours & theirs) / max(len(ours | theirs), 1)

    for text, found in zip(texts, References(keys(references), 4).most_like(keys(texts), least), strict=True):
        best = max(jaccard(text, other) for other in references)
        assert jaccard(text, references[found]) == best >= least if found >= 0 else best < least


@given(TEXTS, TEXTS, st.integers(1, 12))
def test_the_bound_on_shared_shingles_holds_for_rare_and_common_ones(texts, references, copies):
    index = ShingleIndex([keys(references * copies).shingles(3)], len(references) * copies, 60 * 8 * 12 * 2)
    shared = [max(len(shingles(text, 3) & shingles(other, 3)) for other in references) for text in texts]
    assert (index.most_shared(*keys(texts).shingles(3), len(texts)) >= shared).all()


def test_boilerplate_in_every_reference_neither_matches_nor_hides_a_match():
    rng = random.Random(0)

    def prose(length):
        return "".join(chr(0xAC00 + rng.randrange(5000)) for _ in range(length))

    masthead = prose(60)
    references = [masthead + prose(100) for _ in range(2000)]
    texts = [masthead + prose(100), references[7][:100] + prose(60), masthead + prose(10)]
    assert References(keys(references)).hold(keys(texts), 0.5, 30).tolist() == [False, True, True]


def test_a_missing_text_is_not_held():
    text = "".join(map(chr, range(0xAC00, 0xAC40)))
    assert References(keys([text])).hold(keys([None, text]), 0.5, 30).tolist() == [False, True]


@given(
    st.lists(st.text("가나𠀀", max_size=30), max_size=4),
    st.lists(st.text("가나𠀀", max_size=30), max_size=4),
    st.data(),
)
def test_the_sieve_never_counts_too_few_shared_windows(references, texts, data):
    texts = [text + data.draw(st.sampled_from(["", *references])) for text in texts]
    known = set().union(*(shingles(reference, SHORTEST_RUN) for reference in references))
    shared = [sum(text[at : at + SHORTEST_RUN] in known for at in range(len(text))) for text in texts]
    assert (Sieve(keys(references)).most_shared(keys(texts)) >= shared).all()
