"""What makes a text no good sentence. Each rule gives its evidence as text, or null."""

import re

import polars as pl

from han2han_assets.datasets.pool.rules import OTHER_PAGE_MARKS
from han2han_assets.korean.reading import transcribe_column
from han2han_assets.korean.scripts import HANGUL
from han2han_assets.korean.sentences import CLOSERS, ENCLOSED, OPENERS, PARTICLE, QUOTATIVE

SHORTEST_UNPUNCTUATED = 15  # characters; a shorter line without a full stop is a title
LONGEST_HEADING = 30
LEAST_HANGUL = 0.3  # of the letters, in a text with classical function words

PAGE_MARK = rf"(?:{OTHER_PAGE_MARKS}|[\[〔【《(] *\d+ *(?:쪽|페이지) *[\]〕】》)]|[\[〔【《]\d{{1,3}}[\]〕】》])"

_HANJA = "[\u3400-\u4dbf\u4e00-\u9fff]"
_NUMERALS = "0-9一二三四五六七八九十"
_NUMBER = "(?:[0-9]{1,2}|[一二三四五六七八九十]{1,3}|[ㄱ-ㅎ])"
_COUNT = f"(?:{_NUMBER}|[甲乙丙丁])"  # before a comma these are parties, as in "甲, 乙 兩人"
_CIRCLES = "○◯〇"  # one is a bullet, and several are the censor's blanks
_BULLETS = f"(?:[●◎◇◆△▲▽▼▷▶☆★※•·]+|[{_CIRCLES}])"
# `next` is the first character of the item. A numeral there makes a range or a date, as in "3, 4日".
LABEL = (
    rf"^(?:{_BULLETS} *|O |[①-⑳⑴-⒇㈀-㈍㉠-㉻] *|(?:\({_COUNT}|\([가나다라마A-Za-z]|{_COUNT})\)[.,]? *"
    rf"|(?:{_COUNT}\.|{_NUMBER}[,、]) *|[가나다라마]\. +)(?<next>[^{_NUMERALS}{_CIRCLES} .,])"
)

# The syllables that end in ㄴ or ㄹ, after which 가, 고 and 지 ask a question.
_N_OR_L = f"[{''.join(chr(code) for code in range(0xAC00, 0xD7A4) if (code - 0xAC00) % 28 in (4, 8))}]"
_STATEMENT = (
    "[^마바 ]다|[^나페메 ]라|[만안조러치실]타|[하시소리이]오|[지서세어아해에예데군나가까]요|[하주으옵]소서|[는은인]걸"
    "| 다| 라|(?:[이리]라|[한된는잇업엇앗얏엿햇겟]다)고"  # newspapers end reported speech so
)
_QUESTION = f"[까냐뇨랴]|(?:{_N_OR_L}|[잇릿닛])가|[는던인한]고|[구고]나|[하보가]자"
# These also end nouns and clauses, so they count only before a terminator.
_SPOKEN = (
    "[다라타오요소네세지자쟈게데걸군려먼저뎌여죠]|[할일슬을]고|하마|안하"
    "|(?:[잇있업없햇했엇었앗았엿였겟겠]|이|아니)[어서야나]"
)
_NARRATIVE = "(?:[엿얏였엇었앗았햇했니]다|더라)$"  # titles are not written so
_AFTER_ENDING = rf"""[ {CLOSERS}"'―—-]*"""
_TRAILER = rf"{_AFTER_ENDING}(?:(?:\([^()]*\)|【[^【】]*】)[ .]*)?$"
_STOP = "[.。!?]"
_NOMINAL = rf"(?:[함홈됨임음슴]|[할을ㄹ일] ?[것일事]){_STOP}*$"
_CONTINUATION = (
    f"^(?:(?:{PARTICLE}|{QUOTATIVE}|가|니|며|도|인|할 것[가-힣]*|함[은이을]|하면"
    f"|[등等][의을은이]|[씨측](?:{PARTICLE}|가|도|까지)?)[ ,]|[,.;:!?])"
)

_CLASSICAL_WORD = "[之乎也矣焉哉兮曰而於于則乃耶歟豈莫皆亦不]"
_VERSE = f"(?:(?:^|[「『]){_HANJA}{{7}}[,.、 ]+{_HANJA}{{7}}|[「『]{_HANJA}{{5}}[,.、 ]+{_HANJA}{{5}})[,.、 」』]"
_GLOSS = re.compile(rf"({HANGUL}+) ?[(\[]({_HANJA}+)[)\]]|({_HANJA}+) ?[(\[]({HANGUL}+)[)\]]")


def ends_as_sentence(text: pl.Expr) -> pl.Expr:
    """Return whether the text closes with a final verb ending, before any punctuation, quotation mark or note."""
    endings = [
        f"(?:{_STATEMENT}|{_QUESTION}){_AFTER_ENDING}{_STOP}*",
        f"(?:{_SPOKEN}){_AFTER_ENDING}{_STOP}+",
        rf"{HANGUL}{_AFTER_ENDING}[.!]*\?{_STOP}*",
    ]
    return text.str.contains(rf"(?:{'|'.join(endings)})(?:\([^()]*\){_STOP}*)?{_TRAILER}")


def list_item(text: pl.Expr) -> pl.Expr:
    """Return the label in front, a bullet between items, or the nominal ending of a clause in a list of rules."""
    return pl.coalesce(
        "label in " + text.str.extract(LABEL, 0),
        "bullet " + text.str.extract(" ([●◎◇◆△▲▽▼▷▶])", 1),
        "nominal ending " + text.str.extract(_NOMINAL, 0),
    )


def heading(text: pl.Expr) -> pl.Expr:
    """Return why a line without punctuation is a title: it ends in a noun, is very short, or is a short question."""
    length = text.str.len_chars()
    unpunctuated = ~text.str.contains(f"(?:{_STOP}|,){_TRAILER}")
    is_clause = text.str.contains(f"(?:[고며면서야니데나여]|{PARTICLE})$")
    return pl.when(unpunctuated).then(
        pl.when(~ends_as_sentence(text))
        .then(pl.when(~is_clause, length <= LONGEST_HEADING).then("no verb ending in " + text.str.tail(4)))
        .when(length < SHORTEST_UNPUNCTUATED, ~text.str.contains(_NARRATIVE))
        .then(pl.format("{} characters and no full stop", length))
        .when(length <= LONGEST_HEADING, text.str.contains(f"(?:{_QUESTION}|하라)$"))
        .then(pl.lit("a short question or appeal with no mark"))
    )


def fragment(text: pl.Expr) -> pl.Expr:
    """Return what shows that the text lacks its end, its start, a line or half of a bracket, or is cut in two."""
    return pl.coalesce(
        pl.when(~ends_as_sentence(text)).then("no verb ending in " + text.str.tail(4)),
        "starts with " + text.str.extract(_CONTINUATION, 0).str.strip_chars_end(),
        "a typist's note in " + text.str.extract(r"[(\[][^()]*(?:입력자|누락)[^()]*[)\]]", 0),
        "cut by the page mark " + text.str.extract(PAGE_MARK, 0),
        "unmatched " + text.str.replace_all(ENCLOSED, "").str.extract(f'[{OPENERS}{CLOSERS}"]', 0),
    )


def classical(text: pl.Expr) -> pl.Expr:
    """Return the share of Hangul in a text that has little of it, and has classical function words or verse."""
    hangul, hanja = text.str.count_matches(HANGUL), text.str.count_matches(_HANJA)
    share = hangul / (hangul + hanja)
    function_words = text.str.count_matches(_CLASSICAL_WORD)
    is_classical = ((function_words >= 2) & (function_words * 16 >= hanja)) | text.str.contains(_VERSE)
    return pl.when(share < LEAST_HANGUL, is_classical).then(pl.format("{}% Hangul", (share * 100).cast(pl.Int32)))


def gloss(texts: pl.Series) -> pl.Series:
    """Return the first word that has its own Hanja or reading in brackets, which gives the answer away."""
    rows = texts.str.contains(_GLOSS.pattern).arg_true()
    some = texts.gather(rows)
    found = pl.Series(map(_first_gloss, some, transcribe_column(some)), dtype=pl.String)
    return pl.repeat(None, len(texts), dtype=pl.String, eager=True).scatter(rows, found)


def _first_gloss(text: str, reading: str) -> str | None:
    for match in _GLOSS.finditer(text):
        outside, inside = (reading[slice(*match.span(group))] for group in ((1, 2) if match[1] else (3, 4)))
        alike = sum(ours == theirs for ours, theirs in zip(outside[::-1], inside[::-1], strict=False))
        # The spelling of the period differs in some syllables.
        if len(outside) >= len(inside) and alike * 2 >= len(inside):
            return match[0]
    return None
