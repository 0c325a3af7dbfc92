import random
import unicodedata

import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from han2han_assets.text.overlap import References


def key(text):
    return "".join(unicodedata.normalize("NFKC", text).split())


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
    found = References(pl.Series(references), size).hold(pl.Series(texts), 0.5, at_least)
    assert found.to_list() == [plainly_held(text, references, size, at_least) for text in texts]


@given(TEXTS, TEXTS)
def test_containment_is_that_of_plain_strings(texts, references):
    found = References(pl.Series(references), 3).contain(pl.Series([key(text) for text in texts]))
    assert found.to_list() == [
        bool(key(text)) and any(key(text) in key(other) for other in references) for text in texts
    ]


def test_boilerplate_in_every_reference_neither_matches_nor_hides_a_match():
    rng = random.Random(0)

    def prose(length):
        return "".join(chr(0xAC00 + rng.randrange(5000)) for _ in range(length))

    masthead = prose(60)
    references = [masthead + prose(100) for _ in range(2000)]
    texts = [masthead + prose(100), references[7][:100] + prose(60), masthead + prose(10)]
    assert References(pl.Series(references)).hold(pl.Series(texts), 0.5, 30).to_list() == [False, True, True]


def test_a_missing_text_is_not_held():
    text = "".join(map(chr, range(0xAC00, 0xAC40)))
    assert References(pl.Series([text])).hold(pl.Series([None, text]), 0.5, 30).to_list() == [False, True]
