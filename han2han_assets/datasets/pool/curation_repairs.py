"""Repairs of what an archive or a typist did to a sentence. None changes a word."""

import unicodedata

import polars as pl

from han2han_assets.datasets.pool.curation_rules import LABEL, PAGE_MARK, ends_as_sentence
from han2han_assets.korean.reading import HANJA
from han2han_assets.korean.reading.script import COMPATIBILITY_IDEOGRAPHS
from han2han_assets.korean.scripts import HANGUL, WHITESPACE
from han2han_assets.korean.sentences import CLOSERS, PARTICLE

_INVISIBLE = r"[\p{Cf}\p{Variation_Selector}]"
_FULL_WIDTH = "".join(map(chr, range(0xFF01, 0xFF5F)))
# Typists use the vowel ㅡ for a dash, and for 一.
_PLAIN = {sign: unicodedata.normalize("NFKC", sign) for sign in f"{_FULL_WIDTH}…‥․\u2329\u232a"} | {"ㅡ": "-"}
_REST_OF_WORD = f"(?:{PARTICLE}|다|며|[얏엿였엇었겟][가-힣]+)(?:[^가-힣]|$)|[.,!?{CLOSERS}]"

_UNIFIED = {variant: unicodedata.normalize("NFC", variant) for variant in COMPATIBILITY_IDEOGRAPHS}


def with_plain_characters(text: pl.Expr) -> pl.Expr:
    """Return the text without invisible characters, and with plain forms of full-width signs, ellipses and dashes."""
    visible = text.str.replace_all(_INVISIBLE, "").str.replace_all("第ㅡ", "第一", literal=True)
    return visible.str.replace_many(list(_PLAIN), list(_PLAIN.values()))


def without_page_marks(text: pl.Expr) -> pl.Expr:
    """Return the text with one space for each page mark, or none where the page ends inside a word."""
    return _joined(text).str.replace_all(f" *{PAGE_MARK} *", " ").str.strip_chars(" ")


def without_clear_page_marks(sentence: pl.Expr) -> pl.Expr:
    """Return the same, unless a mark between two letters of one script leaves open whether a word ends there."""
    unclear = _joined(sentence).str.contains(f"{HANJA}{PAGE_MARK}{HANJA}|{HANGUL}{PAGE_MARK}{HANGUL}")
    return pl.when(unclear).then(sentence).otherwise(without_page_marks(sentence))


def _joined(text: pl.Expr) -> pl.Expr:
    return text.str.replace_all(f"{PAGE_MARK}({_REST_OF_WORD})|({HANJA}){PAGE_MARK}({HANGUL})", "$1$2$3")


def with_single_spaces(text: pl.Expr) -> pl.Expr:
    return text.str.replace_all(f"[{WHITESPACE}]{{2,}}|[[{WHITESPACE}]--[ ]]", " ").str.strip_chars(" ")


def without_label(text: pl.Expr) -> pl.Expr:
    """Return a whole sentence without the dots, bullet or number in front. Other text keeps them."""
    bare = text.str.replace(r"^\.{2,} *", "").str.replace(LABEL, "${next}")
    return pl.when(ends_as_sentence(text)).then(bare).otherwise(text)


def unified(text: pl.Expr) -> pl.Expr:
    """Return the text with each compatibility ideograph in its unified form, and nothing else normalised."""
    return text.str.replace_many(list(_UNIFIED), list(_UNIFIED.values()))
