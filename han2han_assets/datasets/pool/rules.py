"""What makes a sentence clean, as expressions on its text."""

import polars as pl

from han2han_assets.korean.scripts import HANGUL, count_unified_hanja

_NUMERAL = "0-9〇○◯零一二三四五六七八九十百千萬億,.·"
_LETTER = "가-힣\u4e00-\u9fff\uf900-\ufaff"

# By kind. A sentence with several marks is counted under its first.
ARCHIVE_MARKS = {
    # Boxes, asterisks and underscores stand for characters that the archive could not read.
    "lacuna": "[□■▣▤-▩◈〓\ufffd*＊_]",
    # The censor's blanks. A circle is also a bullet, or a zero in a number, and those stay.
    "censored": (
        f"[xX×Ｘ]{{2}}|[{_LETTER}][XO×][{_LETTER}]|(?:^|[^A-Za-z])OO(?:[^A-Za-z]|$)"
        f"|(?:^|[^{_NUMERAL}])[〇○◯]{{2}}|[[{_LETTER}]--[{_NUMERAL}]][〇○◯][[{_LETTER}]--[{_NUMERAL}]]"
    ),
    "archaic_hangul": "[\u1100-\u11ff\u302e\u302f\u3164-\u318e\ua960-\ua97f\ud7b0-\ud7ff]",
    "private_use": "[\ue000-\uf8ff\U000f0000-\U0010ffff]",
    "kana": "[\u3041-\u30fa\u30fc-\u30ff\u31f0-\u31ff\uff66-\uff9f]",
    "control": r"[\p{Cc}\p{Cf}]",
    # What a wrong encoding leaves behind: Latin-1 signs, hexagrams, Yi and Phags-pa.
    "garbled": "[¡¤¦¨©ª¬®¯´¶¸º¿\u4dc0-\u4dff\ua000-\ua8ff]",
    "page_mark": "<[0-9]+(?:-[0-9]+)?>",
    # The archive's own modern remarks, such as (이하 1줄 삭제).
    "editorial_note": r"(?:삭제|원문|판독 ?불[가능]|[行줄字頁面] ?削除)[)\]]",
    # The close of a bracket or quotation that the sentence rule cut off from its sentence.
    "stray_bracket": r"^[)\]」』】〕]",
}
# Page marks in other brackets or spellings. The card counts the full-width ones as lost in its tokenizer.
OTHER_PAGE_MARKS = r"[<＜﹤〈\u2329]\s*\d[\d\s,，의ー―–~－-]*[>＞﹥〉\u232a]"
_ANY_MARK = "|".join(ARCHIVE_MARKS.values())


def length(text: pl.Expr) -> pl.Expr:
    """In code points, spaces included."""
    return text.str.len_chars()


def has_hangul(text: pl.Expr) -> pl.Expr:
    return text.str.contains(HANGUL)


def hanja_ratio(texts: pl.Series) -> pl.Series:
    return count_unified_hanja(texts) / texts.str.len_chars()


def first_mark(text: pl.Expr) -> pl.Expr:
    """Null if there is none."""
    return text.str.extract(_ANY_MARK, 0)


def mark_kind(mark: pl.Expr) -> pl.Expr:
    return pl.coalesce(pl.when(mark.str.contains(marks)).then(pl.lit(kind)) for kind, marks in ARCHIVE_MARKS.items())
