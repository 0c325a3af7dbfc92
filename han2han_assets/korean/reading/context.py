"""What the neighbours of a character say about it. The text has a margin on both sides."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from han2han_assets.korean.reading.dictionary import Dictionary, load
from han2han_assets.korean.reading.runs import Runs
from han2han_assets.korean.reading.script import Codes, Indices, Mask, decode, encode, ends_in_l, is_any, is_hangul

MARGIN = "\n" * 4

_DIGITS = "0123456789０１２３４５６７８９〇○몇"
_NUMERALS = "一二三四五六七八九十百千萬万億零廿卄卅壹貳參拾數幾餘半"
_COMPATIBILITY_NUMERALS = "\uf9d1\uf973\uf96b\uf9b2"
_STEMS, _BRANCHES = "甲乙丙丁戊己庚辛壬癸", "子丑寅卯辰巳午未申酉戌亥"
# Old print spells 하 with the vowel ㆍ, which the Hanyang encoding puts in the private use area.
_OLD_HAL = "\uf53c"
_FORMS_OF_HADA = "하한할함합해햇했히케\uf537\uf53a\uf545" + _OLD_HAL
_BLANKS = "OXＯＸ○〇×*＊□"  # stand for the withheld part of a name
# These lists are model-written.
_COMMON_SURNAMES = "李朴崔鄭姜趙尹張林韓吳申徐權安柳洪閔兪昔孫"
_SHORT_TITLES = "氏君孃某翁公哥兄姓씨군"
_TITLES = """
    先生 博士 女史 夫人 敎授 敎師 校長 社長 會長 總裁 總理 長官 次官 議員 議長 委員 判事 檢事 辯護 大使 公使 主席 大統
    將軍 大將 中將 少將 大領 中領 少領 大尉 中尉 少尉 牧師 長老 神父 記者 局長 課長 部長 署長 市長 郡守 知事 面長 巡査
    刑事 書房 進士 生員 參奉 參判 判書 大監 令監 主事 同志 選手 畫伯 代表 總長 院長 醫師 義士 烈士 首相 書記 座首 僉知
    僉使 政丞 侍郞 尙書 承旨 參議 監司 府使 砲手 訓長 學士 敎員 敎諭 警部 總督 大臣 少佐 中佐 大佐 兩氏
    講師 掌議 角干 頭取 兩君 兩兄 諸氏 諸兄
    선생 박사 여사 교수 사장 회장 총재 총리 장관 의원 의장 판사 검사 장군 목사 서방 진사 생원 참봉 판서 대감 영감 첨지
"""


def after_number(text: Codes, positions: Indices) -> Mask:
    """Whether a number ends just before each position, or digits end one space before it."""
    previous = text[positions - 1]
    spaced: Mask = (previous == ord(" ")) & is_any(text[positions - 2], _DIGITS)
    return spaced | is_any(previous, _DIGITS + _NUMERALS + _COMPATIBILITY_NUMERALS)


def after_year(text: Codes, positions: Indices) -> Mask:
    """Whether what stands just before each position says which year or how many: 1925, 甲午, 昨, 三個."""
    cyclic = is_any(text[positions - 2], _STEMS) & is_any(text[positions - 1], _BRANCHES)
    return after_number(text, positions) | cyclic | is_any(text[positions - 1], "個箇兩元當昨今翌每매")


def after_future_modifier(text: Codes, positions: Indices) -> Mask:
    """Whether a word in -ㄹ, such as 그럴, comes before each position."""
    previous = text[_step(text, positions, -1)]
    return ends_in_l(previous) | is_any(previous, _OLD_HAL)


def before_hada(text: Codes, positions: Indices) -> Mask:
    """Whether a form of 하다 is joined to each position."""
    return is_any(text[positions + 1], _FORMS_OF_HADA)


def names_person(dictionary: Dictionary, text: Codes, positions: Indices) -> Mask:
    """Whether a lone character is set like a surname: 金○○, 金에게, a speaker in a play, or listed beside another."""
    before, after = _step(text, positions, -1), _step(text, positions, 1)
    left, right = _step(text, before, -1), _step(text, after, 1)
    withheld = is_any(text[positions + 1], _BLANKS)
    addressed = (text[after] == ord("에")) & (text[after + 1] == ord("게"))
    speaks = (text[before] == ord("\n")) & is_any(text[after], ",.:『「") & ~is_any(text[right], _DIGITS)
    speaks &= dictionary.ids(text[right]) == 0
    listed = [
        is_any(text[mark], ",.·ㆍ、") & is_any(dictionary.fold(text[other]), _COMMON_SURNAMES)
        for mark, other in ((before, left), (after, right))
    ]
    person: Mask = withheld | addressed | speaks | (listed[0] & is_lone(dictionary, text, left)) | listed[1]
    return person


def is_lone(dictionary: Dictionary, text: Codes, positions: Indices) -> Mask:
    """Whether each position has no Hanja on either side."""
    lone: Mask = (dictionary.ids(text[positions - 1]) == 0) & (dictionary.ids(text[positions + 1]) == 0)
    return lone


def after_letter(text: Codes, positions: Indices) -> Mask:
    """Whether each position is joined to Hangul before it."""
    return is_hangul(text[positions - 1])


def before_title(dictionary: Dictionary, text: Codes, positions: Indices) -> Mask:
    """Whether a title such as 氏 or 博士 follows each position, at once or after one space."""
    start = _step(text, positions, 1)
    first, second = dictionary.fold(text[start]), dictionary.fold(text[start + 1])
    openers, titles = _titles()
    titled: Mask = is_any(first, _SHORT_TITLES) & ((start == positions + 1) | (dictionary.ids(second) == 0))
    if len(likely := is_any(first, openers).nonzero()[0]):
        pairs = _pairs(first[likely], second[likely])
        titled[likely] |= titles.take(titles.searchsorted(pairs), mode="clip") == pairs
    return titled


def settings(dictionary: Dictionary, text: Codes, runs: Runs) -> NDArray[np.uint8]:
    """All that the reading of each run takes from outside it, as a small number."""
    lasts = runs.starts + runs.lengths - 1
    facts = (
        after_number(text, runs.starts),
        after_letter(text, runs.starts),
        before_title(dictionary, text, lasts),
        before_hada(text, lasts) & (runs.lengths == 1),
    )
    return np.packbits(facts, axis=0).ravel()


@cache
def _titles() -> tuple[str, NDArray[np.uint64]]:
    """Return the titles' first characters, and the sorted titles."""
    titles = load().fold(encode("".join(_TITLES.split())))
    return decode(titles[::2].copy()), np.sort(_pairs(titles[::2], titles[1::2]))


def _step(text: Codes, positions: Indices, direction: int) -> Indices:
    """The next positions in this direction, past one space."""
    beside: Indices = positions + direction * (1 + (text[positions + direction] == ord(" ")))
    return beside


def _pairs(first: Codes, second: Codes) -> NDArray[np.uint64]:
    return first.astype(np.uint64) << np.uint64(32) | second
