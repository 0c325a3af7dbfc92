"""The language that a dialogue is held in, and answers in another one."""

from collections.abc import Iterator
from functools import partial

import polars as pl
import regex

from han2han_assets.datasets.keural.suspects import ADVICE, CODE, MAX_SHOWN, QUOTED, Dialogue, findings
from han2han_assets.korean.scripts import HANGUL
from han2han_assets.text.chat import ASSISTANT, SYSTEM, USER

MAX_FOREIGN_SHARE = 0.75  # of an answer's words
MAX_REMARK = 30  # foreign words beside code or a formula that was asked for

_role, _text = pl.col("role"), pl.col("content")
# About the share of Hangul, Hanja and kana, which take three bytes each, without a search.
_wide_share = (_text.str.len_bytes() / _text.str.len_chars() - 1) / 2

_ENGLISH = (
    r"(?i)(?:^|[ \n])(?:the|is|are|was|were|what|how|why|who|which|you|your|it|this|that|and|of|to|with|for|my|can"
    r"|please|write|give|tell|list|explain|about|i)[ ']"
)
_OTHER_LATIN = " (?:el|los|las|que|una|por|para|und|ist|das|nicht|eine|les|est|une|des|pour|não|uma|che|yang|của) "
_BARE_CODE = regex.compile(
    r"""(?m)^[ \t]*+(?:[<{}]|//|/\*|"[^"\n]*+" ?:|\$ |(?:def|class|import|from|return|for|if|elif|while|assert) """
    r"|(?:SELECT|FROM|WHERE|sudo|git|pip|npm|docker|conda) ).*|^.*[;{}]$|https?://\S+"
)
_CODE_SIGN = regex.compile(r"[`={}<$^\\]|\w[(\[]")
_QUOTATION = regex.compile(QUOTED)
_KOREAN_WORD = regex.compile("[가-힣]+")
_LATIN_WORD = regex.compile(r"(?<![^\s(\"“*])\p{Latin}[\p{Latin}'’-]*+(?![^\s.,:;!?)\"”*])")
_OTHER_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]{2}|[^\P{L}\p{Latin}\p{Hangul}\p{Common}]{3,8}")
_CLAUSE_WORDS = frozenset(
    "i i'm it it's is are was were you we they he she this that not don't can can't cannot will have has".split()
)
_TITLE_WORDS = frozenset("a an and as at but by for from in of on or the to with".split())  # lower case in a title
_ENGLISH_REPLY = regex.compile(r"(?i)(?:yes|no|sure|sorry|of course|thanks|thank you|hello)[.!]*")
_ENGLISH_REQUEST = regex.compile(
    r"(?i)(?:what|how|why|who|which|can|could|please|is|does|translate|summari[sz]e|explain|write|tell|give) \p{Latin}"
)
_KOREAN_REQUEST = regex.compile(
    r"(?m)(?:줘요?|주세요|[하으]세요|시오|[해어아여]라|봐|[해약역석명]해?|부탁.{0,5}|뭐야|뜻)[.!: ]*+$|[가-힣]\?"
)

_LANGUAGES = (
    "영어|영문|일어|불어|한문"
    "|(?:중국|일본|프랑스|독일|스페인|러시아|베트남|태국|아랍|이탈리아|포르투갈|라틴|외국)[어말]"
)
_ENGLISH_LANGUAGES = (
    "(?:korean|chinese|japanese|mandarin|russian|spanish|french|german|italian|portuguese|arabic|hindi|greek|hebrew"
    "|thai|vietnamese|ukrainian|latin)"
)
_FOREIGN_TEXT = (  # asked for, unless it is the topic of advice
    rf"(?:{_LANGUAGES}) ?(?:[가-힣]+ )?(?:문장|단어|표현|버전|이?메일|편지|에세이|작문|작성|회화|대화|지문|문제"
    r"|예문|이름|제목|가사|명언|속담|인사|초록|이력서|면접|교사|선생|시[ 를]|문구|답)"
    r"|영작|영역[해하]|[번통]역(?![이에의은가사기])|원문|원제|[A-Za-z][^.?!\n]{0,12}(?:예문|문장 ?(?:을 )?만들)"
    r"|(?:토익|토플|텝스|오픽|아이엘츠|(?i:toeic|toefl|ielts))[^.?!\n]{0,20}(?:문제|예문|지문|답변|답안)"
    r"|(?:미드저니|디퓨전|(?i:midjourney|diffusion|dall.?e)|그림|이미지)[^.?!\n]{0,30}프롬프트"
)
_ASKS_FOR_ANOTHER = {
    "ko": regex.compile(
        rf"(?:{_LANGUAGES})으?로|(?:{_FOREIGN_TEXT})(?![^.?!:\n]{{0,12}}(?:{ADVICE}))"
        r"|(?:미국|영국|호주|캐나다|일본|중국|프랑스|독일|외국|해외|현지|원어민)[^.?!\n]{0,20}뭐라고 ?(?:해|하|말)"
        r"|[번통]역[가사기](?:야|다|입니다|로서|처럼| ?역할)|(?i:in english|translat)"
    ),
    "en": regex.compile(
        r"(?i)translat(?!or)|\b(?:are|as) an? [\w -]{0,30}translator|do (?:you|i) say|hangul|kanji|lorem|languages"
        rf"|\b(?:in|into|to|speak|use|using) (?:\w+ )?(?<!the ){_ENGLISH_LANGUAGES}\b"
        r"(?! (?:food|war|history|culture|cuisine|restaurant|people|economy))"
        rf"|\b{_ENGLISH_LANGUAGES}(?:[:?]|,? (?:\w+ )?(?:for\b|word|phrase|sentence|version|text|name|greeting|poem"
        r"|song|lyric|proverb|saying|letter|e?mail|equivalent|teacher|tutor|please))"
        r"|in (?:his|her|their|my) (?:\w+ )?language|[가-힣]\?|한국어로"
    ),
}
_ASKS_FOR_OWN = {
    "ko": regex.compile("(?:한국어|한국말|한글|우리말)로"),
    "en": regex.compile("(?i)(?:in|to) english"),
}
_NAMES_ANOTHER = regex.compile(rf"(?:{_LANGUAGES})으?로|(?:in|to) (?!English)[A-Z][a-z]+(?:ese|an|ish|ch)\b")
_ASKS_FOR_EDIT = regex.compile("고쳐|고치|교정|첨삭|수정|다듬|바꿔|바꾸|다시 (?:작성|써|쓰)|이어서|완성|문법|빈칸")
_ASKS_FOR_CODE = regex.compile(
    r"코드|코딩|구현|함수|스크립트|쿼리|명령어|정규 ?(?:표현)?식|수식|공식|방정식|[미적]분"
    r"|커밋|변수명|(?i:json|html|sql|yaml|xml|csv|latex|python|java)|파이썬"
)


def _prose(text: str) -> str:
    return _BARE_CODE.sub("", CODE.sub("\n", text))


def _latin_sentences(prose: str) -> Iterator[list[str]]:
    """The words of each line that has a sentence in Latin letters, and not only names, terms or a formula."""
    for line in prose.splitlines():
        words = _LATIN_WORD.findall(line)
        lower = [word for word in words if word.islower() and len(word) > 1]
        is_clause = len(words) > 2 and not _CLAUSE_WORDS.isdisjoint(map(str.lower, words))
        if (len(lower) >= 5 or is_clause) and not _TITLE_WORDS.issuperset(lower):
            yield words


def _language_of(dialogue: Dialogue) -> str | None:
    """The user's own words decide, then the answers."""
    for speakers in ((USER,), (SYSTEM, ASSISTANT)):
        prose = _prose("\n".join(text for role, text in dialogue if role in speakers)).strip()
        own = _QUOTATION.sub(" ", prose)
        korean, english = len(_KOREAN_WORD.findall(own)), len(_LATIN_WORD.findall(own))
        if english > 1 and _ENGLISH_REQUEST.match(own) and not _KOREAN_REQUEST.search(own):
            return "en"
        if korean and (2 * korean >= english or _KOREAN_REQUEST.search(own)):
            return "ko"
        if english > 2 and regex.search(_ENGLISH, own):
            return "en"
    return None


def measure(turns: pl.DataFrame) -> pl.DataFrame:
    """The `lang` of each dialogue whose text tells it."""
    hangul, is_answer = pl.col("hangul"), _role == ASSISTANT
    marked = turns.with_columns(hangul=_text.str.contains(HANGUL))
    marked = marked.with_columns(asks=hangul & ~is_answer, answers=hangul & is_answer & (_wide_share > 0.2))
    signs = marked.group_by("dialogue").agg(pl.col("hangul", "asks", "answers").any())
    latin = turns.filter(pl.col("dialogue").is_in(signs.filter(~hangul)["dialogue"].implode()))
    english = latin.filter(_text.str.contains(_ENGLISH))["dialogue"].unique()
    korean = signs.filter("asks", "answers")["dialogue"]
    mixed = signs.filter(hangul, ~(pl.col("asks") & pl.col("answers")))["dialogue"]
    read = findings(turns, pl.col("dialogue").is_in(mixed.implode()), _language_of).rename({"finding": "lang"})
    plain = [rows.to_frame().with_columns(lang=pl.lit(lang)) for rows, lang in ((korean, "ko"), (english, "en"))]
    return pl.concat([*plain, read]).sort("dialogue")


def _foreign_words(prose: str, lang: str) -> list[str]:
    """The words in another language than `lang`, if they make up most of the prose."""
    korean, other = _KOREAN_WORD.findall(prose), [] if prose.isascii() else _OTHER_WORD.findall(prose)
    other = other if len(other) > 2 else []  # fewer are a name
    if lang == "ko":
        if _ENGLISH_REPLY.fullmatch(prose):
            return [prose]
        own, foreign = len(korean), [word for words in _latin_sentences(prose) for word in words] + other
    else:
        latin = _LATIN_WORD.findall(prose)
        if len(regex.findall(_OTHER_LATIN, prose)) > 2 + 2 * len(regex.findall(_ENGLISH, prose)):
            return latin
        own, foreign = len(latin) // 3, other + (korean if len(korean) > 1 else [])
    return foreign if len(foreign) > MAX_FOREIGN_SHARE * (own + len(foreign)) else []


def _excused(foreign: list[str], question: str, answer: str, lang: str) -> bool:
    """Beside code that was asked for, taken from the question, or in the language of a text to work on."""
    if len(foreign) <= MAX_REMARK and _ASKS_FOR_CODE.search(question) and _CODE_SIGN.search(answer):
        return True
    given = {word for pattern in (_LATIN_WORD, _KOREAN_WORD, _OTHER_WORD) for word in pattern.findall(question)}
    if sum(word in given for word in foreign) >= 0.8 * len(foreign):
        return True
    if lang == "en":
        return bool(_foreign_words(question, lang))
    in_kind = _ASKS_FOR_EDIT.search(question) or not _KOREAN_WORD.search(question)
    return bool(in_kind and any(_latin_sentences(question)))


def _is_invited(earlier: Dialogue, lang: str) -> bool:
    """Whether the user has asked for another language, and not for their own since."""
    for text in (text for role, text in reversed(earlier) if role != ASSISTANT):
        if _ASKS_FOR_OWN[lang].search(text) and not _NAMES_ANOTHER.search(text):
            return False
        if _ASKS_FOR_ANOTHER[lang].search(text):
            return True
    return False


def _first_wrong(dialogue: Dialogue, lang: str) -> str | None:
    question = ""
    for place, (role, text) in enumerate(dialogue):
        if role != ASSISTANT:
            question = text
            continue
        foreign = _foreign_words(_prose(text), lang)
        if foreign and not (_excused(foreign, question, text, lang) or _is_invited(dialogue[:place], lang)):
            line = max(text.splitlines(), key=lambda line: sum(word in line for word in foreign[:5]))
            return line.strip()[:MAX_SHOWN]
    return None


def find_wrong(turns: pl.DataFrame) -> pl.DataFrame:
    """The start of the first answer that is not in its dialogue's `lang`, though nothing asks for another."""
    doubts = {
        "ko": (_wide_share < 0.12) | ~_text.str.contains(HANGUL),
        "en": (_wide_share > 0.15) | _text.str.head(400).str.contains(f"{_OTHER_LATIN}.*{_OTHER_LATIN}"),
    }
    found = [
        findings(turns.filter(lang=lang), (_role == ASSISTANT) & doubt, partial(_first_wrong, lang=lang))
        for lang, doubt in doubts.items()
    ]
    return pl.concat(found).sort("dialogue")
