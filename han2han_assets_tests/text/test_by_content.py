import polars as pl

from han2han_assets.text.by_content import by_content


def test_only_new_texts_and_new_settings_are_worked_out():
    asked = []

    def repeated(texts, times):
        asked.extend(texts)
        return [text * times for text in texts]

    assert by_content(repeated, pl.Series(["a", "b", "a"]), 2) == ["aa", "bb", "aa"]
    assert by_content(repeated, pl.Series(["c", "b"]), 2) == ["cc", "bb"]
    assert by_content(repeated, pl.Series(["b"]), 3) == ["bbb"]
    assert asked == ["a", "b", "c", "b"]
