"""Text that passed through the wrong decoder: mojibake is found, and stray HTML entities are decoded."""

import html.entities
import unicodedata

import polars as pl
import regex

from han2han_assets.datasets.keural.suspects import CODE, MAX_SHOWN, Dialogue, findings, holding, repaired

MAX_DISCUSSED_SHARE = 0.3  # of a turn, in a dialogue about encodings

_NAME = "(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,9});"
_ENTITY = regex.compile(rf"(?:{CODE.pattern})|&(?:amp;|#38;)*(?P<name>{_NAME})")  # escaped once or more
_ENTITY_TALK = regex.compile(
    r"(?i)엔티티|엔터티|이스케이|문자 참조|특수 ?문자|html(?<!\.html)|xml(?<!\.xml)|xss"
    r"|(?:character|named) (?:entit|ref)|\bunescap|&\w{2,6};(?:[은는이가] (?:뭐|무슨|무엇)| mean| stand)"
)
_MENTION = regex.compile(  # a free-standing entity as a word of its sentence
    rf"(?<!\S)&{_NAME}(?:(?:[은는을를와과가]|으?로|이?라[고는]|처럼|입니다)(?![가-힣])| (?:[을를는]|대신) "
    r"| (?:is|means|stands for|gives|produces|represents|(?:renders|displays) as) )"
    rf"|(?i:\b(?:write|use|type|insert|as|entity)) &{_NAME}(?:[.,]|$| (?:for|to|instead|when|or|and) )"
)
_MARKUP = regex.compile(r"</[a-z][a-z0-9]++>|</[pabi]>")  # HTML outside a fence is code too

_TAIL = "[\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]"  # a UTF-8 continuation byte, read as Latin-1 or cp1252
_MOJIBAKE = regex.compile(
    "(?:占쏙옙|锟斤拷|ï¿½|ï»¿)+"
    # UTF-8 as Latin-1. Accented words can look like one such character, so most count only in twos.
    rf"|(?:[ê-í]{_TAIL}{{1,2}}+){{2,}}|(?:[à-ï]{_TAIL}{{2}}){{2,}}|[ê-í]{_TAIL}{{2}}(?<![\xa0…”’»]{{2}})"
    rf"|(?:[ÐÑ]{_TAIL}){{3,}}|â[€\x80]{_TAIL}|ð[Ÿ\x9f]{_TAIL}+|(?<=[a-z])[ÃÂ]{_TAIL}|Ã{_TAIL}(?=[a-z])"
    r"|(?P<cp949>(?:[°-È][¡-þ]){2,}+)"  # cp949 as Latin-1
    r"|(?P<utf8>(?:\?[가-힣]{1,3}+){2,}+)"  # UTF-8 as cp949
    r"|(?P<lost>(?<!\S)\?++[.,]?(?: \?++[.,]?)++)"  # encoded in a charset without Hangul
)
_ENCODING_TALK = regex.compile(
    r"(?i)인코딩|디코딩|깨[지져짐진졌]|문자셋|mojibake|garbled|encod(?:ing|ed)|charset|utf-?8|cp949|euc-?kr"
)
_LETTER, _SIGN = regex.compile("[À-ÖØ-öø-þ]"), regex.compile("[¡-¿]")


def _character(match: regex.Match[str]) -> str:
    """What an entity stands for. Code, unknown names and control characters are left as they are."""
    if not (name := match["name"]) or (name[0] != "#" and name not in html.entities.html5):
        return match[0]
    character = html.unescape(f"&{name}").replace("\xa0", " ")
    is_text = character.isspace() or character.isprintable()
    return character if is_text and character not in ("", "\ufffd") else match[0]


def _decode(dialogue: Dialogue) -> list[str]:
    texts = [text for _, text in dialogue]
    if any(_ENTITY_TALK.search(text) or _MENTION.search(text) for text in texts):
        return texts
    return [
        text if _MARKUP.search(text) else unicodedata.normalize("NFC", _ENTITY.sub(_character, text)).strip() or text
        for text in texts
    ]


def decoded(turns: pl.DataFrame) -> pl.Series:
    """Each turn with its HTML entities decoded, except in code and in a dialogue about HTML or entities."""
    return repaired(turns, pl.col("content").str.contains(f"&{_NAME}"), _decode)


def _is_garbled(match: regex.Match[str]) -> bool:
    run = match[0]
    if match["cp949"]:  # not ÀÁÂÃ or ½½½½
        return bool(_SIGN.search(run) and (_LETTER.search(run) or len(set(run)) > 4))
    if match["utf8"]:  # has a syllable outside the common 2,350
        return len(run.encode("euc_kr")) > 2 * len(run)
    return not match["lost"] or (run.count("?") >= 7 and "??" in run)


def _first_garbled(dialogue: Dialogue) -> str | None:
    discussed = any(_ENCODING_TALK.search(text) for _, text in dialogue)
    for _, text in dialogue:
        runs = [match[0] for match in _MOJIBAKE.finditer(CODE.sub("\n", text)) if _is_garbled(match)]
        if runs and not (discussed and sum(map(len, runs)) <= MAX_DISCUSSED_SHARE * len(text)):
            return runs[0][:MAX_SHOWN]
    return None


def find(turns: pl.DataFrame) -> pl.DataFrame:
    """The first mojibake that is not code or an example in a dialogue about encodings."""
    latin = holding(rf"[ÂÃÐÑà-ð]{_TAIL}|[°-È][¡-þ][°-È]|ï[¿»]", b"\xc2\xc3")
    lost = pl.col("content").str.contains(r"\?(?:\?[.,]? \?| \?\?|[가-힣]{1,3}\?[가-힣])")
    return findings(turns, latin | lost | pl.col("content").str.contains("占쏙옙|锟斤拷"), _first_garbled)
