"""The passages of a text that someone may have listed or asked on their own."""

import polars as pl

from han2han_assets.korean.sentences import TERMINATORS

_LABEL = r"^(?:[^:：)\]]{0,12}[:：)\]]|\s*[①-⑳])"  # 7), Q:, [질문], ③


def sentences_of(text: pl.Expr, terminators: str = TERMINATORS) -> pl.Expr:
    """Return a list of the stretches between terminators, whatever spaces and line breaks the text has."""
    ends = "|".join(map(pl.escape_regex, terminators)) or "$^"
    return text.str.replace_all(r"(\d)\.(\d)", "$1,$2").str.split(ends, literal=False)


def unlabelled(text: pl.Expr) -> pl.Expr:
    return text.str.replace(_LABEL, "")


def passages_of(texts: pl.Series, terminators: str = TERMINATORS, *, whole_too: bool = False) -> pl.DataFrame:
    """Return each `row`'s `passage`s: its lines, cells and sentences, with and without a number or label in front."""
    passage = pl.col("passage")
    whole = texts.to_frame("passage").with_row_index("row")
    lines = whole.with_columns(passage.str.split("[\n\t]", literal=False)).explode("passage")
    sentences = pl.concat([whole, lines]).with_columns(sentences_of(passage, terminators)).explode("passage")
    found = (
        pl.concat([whole if whole_too else whole.clear(), lines, sentences])
        .filter(passage != "")
        .unique(maintain_order=True)
    )
    return pl.concat([found, found.filter(passage.str.contains(_LABEL)).with_columns(unlabelled(passage))])
