import unicodedata

import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from han2han_assets.korean.scripts import comparison_key, count_unified_hanja, without_whitespace

# Spaces, joiners, marks, jamo and compatibility forms, which normalising changes or joins.
CHARACTERS = "a가朝.  \n\t\u3000\xa0\u200b\ufeff\u0301\u0323\u1100\u1161\u11a8ㅋㅠ…\uf90aＡ¨㈜😀"


def plain_key(text):
    visible = "".join(character for character in text if unicodedata.category(character) != "Cf")
    return "".join(unicodedata.normalize("NFKC", visible).split())


@given(st.lists(st.none() | st.text(CHARACTERS, max_size=12), max_size=6))
def test_comparison_keys_are_those_of_normalising_each_whole_text(texts):
    column = pl.Series(texts, dtype=pl.String)
    assert comparison_key(column).to_list() == [text and plain_key(text) for text in texts]
    assert column.to_list() == texts


@given(
    st.lists(st.none() | st.text(CHARACTERS + "\u4dff\u4e00\u9fff\ua000", max_size=40), max_size=12), st.integers(0, 9)
)
def test_work_on_bytes_agrees_with_work_on_characters_in_any_slice(texts, start):
    column, texts = pl.Series(texts, dtype=pl.String)[start:], texts[start:]
    assert without_whitespace(column).to_list() == [text and "".join(text.split()) for text in texts]
    hanja = [sum("\u4e00" <= character <= "\u9fff" for character in text or "") for text in texts]
    assert count_unified_hanja(column).to_list() == hanja
