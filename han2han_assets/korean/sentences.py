"""The sentence rules: the card's, and one that keeps sentences whole."""

import polars as pl

from han2han_assets.korean.scripts import WHITESPACE

TERMINATORS = ".!?。！？…"

_BRACKETS = {"「『": "」』", "(（": ")）", "\\[〔【": "\\]〕】", "“": "”", "‘": "’", "《〈": "》〉"}
OPENERS, CLOSERS = "".join(_BRACKETS), "".join(_BRACKETS.values())


def _enclosed(openers: str, closers: str) -> str:
    """Return the pattern of a bracket on one line, up to three deep. Printers mix the brackets of one family."""
    inside = plain = f"[^{openers}{closers}\n]"
    for _ in range(2):
        inside = f"(?:{plain}|[{openers}]{inside}*[{closers}])"
    return f"[{openers}]{inside}*[{closers}]"


ENCLOSED = "|".join([*(_enclosed(*pair) for pair in _BRACKETS.items()), '"[^"\n]*"'])
# Words that begin no sentence: the particles of a noun, and what follows a quotation.
PARTICLE = "(?:은|는|을|를|의|에|에서|에는|에게|와|과|로|으로|이라는|라는|이란)"
QUOTATIVE = "(?:이?라?고|이?라|하고는?|하는|하며|하면서|하[얏엿였][가-힣]+|하야|하니|하더[니라]|한다|합니다)"
_BOUND = f"(?:{PARTICLE}|{QUOTATIVE})[ ,.]"
_AFTER_NAME = f"(?:(?:氏|씨|君|군|先生|선생|등|等)(?:{PARTICLE}|이|가|도)?|{PARTICLE}|이|가|도)[ ,]"

_DOTTED = r"(?:\d+\. *)+\d+(?:\. +)?|(?-u:\b)(?:[A-Z]|Mrs?|Dr|No|St)\. +"  # a date, a number, an initial
_LABEL = r"(?:\d{1,2}|[一二三四五六七八九十]{1,3}|[가나다라마바甲乙丙丁ㄱ-ㅎ])\. +"
_NOTE = r"\([^()\n]*\)|[<＜]\d+[>＞]"  # stays with the sentence whose terminator it follows
_NO_CUT = "\uffff"  # a noncharacter, which stands in for the look-ahead that Polars lacks


def split_sentences(text: pl.Expr, terminators: str = TERMINATORS) -> pl.Expr:
    """A sentence ends at a terminator followed by whitespace, or at a newline. Gives a list, trimmed, none empty."""
    ends = "|".join([*(f"{pl.escape_regex(mark)}[{WHITESPACE}]" for mark in terminators), "\n"])
    return _trimmed(text.fill_null("").str.split(ends, inclusive=True, literal=False))


def split_whole_sentences(text: pl.Expr, terminators: str = TERMINATORS) -> pl.Expr:
    """Split as `split_sentences` does, but not inside a bracket, a date or a label, nor before a particle.

    A full stop after the ending 다 needs no space after it.
    """
    stop = f"(?:{'|'.join(map(pl.escape_regex, terminators)) or '[a&&b]'})"
    space = f"[{WHITESPACE}]"
    prepared = (
        _rejoined(text.fill_null(""))
        .str.replace_all(f"({stop}[{CLOSERS}]?)( *{_BOUND})", f"${{1}}{_NO_CUT}$2")
        .str.replace_all(r"([가-힣]다\.)([가-힣\p{Han}])", "$1 $2")
    )
    speech = f"[「『“][^{OPENERS}{CLOSERS}\n]*{stop}[」』”]{space}"
    end = f"{stop}(?:{_NOTE})?{space}|\n|$"
    sentence = f"{space}*(?:{speech}|(?:{_LABEL})?(?:{ENCLOSED}|{_DOTTED}|.)*?(?:{end}))"
    return _trimmed(prepared.str.extract_all(sentence).list.eval(pl.element().str.replace_all(_NO_CUT, "")))


def _rejoined(text: pl.Expr) -> pl.Expr:
    """Return the text without the line breaks that archives put around a name in the middle of its sentence."""
    return (
        text.str.replace_all(r"([가-힣,] )\n(\p{Han}[\p{Han} ]{1,11})\n", "$1$2")
        .str.replace_all(f"([가-힣,]) *\n([^\n.!?]{{1,20}})\n({_AFTER_NAME})", "$1 $2$3")
        .str.replace_all(rf"(?m)^(\p{{Han}}{{2,12}})\n({_AFTER_NAME})", "$1$2")
        .str.replace_all(f"([^\n.!? ])\n({_BOUND})", "$1$2")
    )


def _trimmed(pieces: pl.Expr) -> pl.Expr:
    return pieces.list.eval(pl.element().str.strip_chars(WHITESPACE)).list.filter(pl.element() != "")
