"""Other scripts that nothing in a Korean answer accounts for, as when a model slips into Chinese mid-sentence."""

import polars as pl
import regex

from han2han_assets.datasets.keural.suspects import CODE, QUOTED, Dialogue, asked, findings, holding
from han2han_assets.text.chat import ASSISTANT

MAX_SHOWN = 12

_HANJA = "[\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af]"
_HANJA_BYTES = b"\xe3\xe4\xe5\xe6\xe7\xe8\xe9\xef\xf0"  # the first in UTF-8
_KANA = "[ぁ-ゖァ-ヺ]"
_RUN = regex.compile(f"{_HANJA}+")
_SCRIPT_NAME = "(?<![가-힣])(?:한자(?!리|릿)|칸지)|[사고][자사] ?성어|천자문|(?i:hanja|hanzi|kanji)"
_LANGUAGE_NAME = (
    "(?<![가-힣])(?:한문(?!장|단|제)|일어로|중문으로|간체|번체)|[중일][국본] ?(?:어(?![느디떤린])|말(?!고)|문자|글자)"
    "|광[둥동]어|(?i:chinese|japanese|mandarin|cantonese)"
)
_WRITTEN_IN_HANJA = (
    "(?<![가-힣])(?:논어|맹자|도덕경|중용|명심보감|채근담|손자병법|반야심경"
    "|한시(?![간적라도])|[축조부]의금|경조사|제사 ?지방)"
)
_ORIGINAL = r"원제|(?:일본|도쿄|오사카|중국|베이징|상하이|대만)[^.?!\n]{0,20}뭐라고"  # asks for the words used there
_INVITES_WORDS = regex.compile(f"{_HANJA}|{_SCRIPT_NAME}|{_WRITTEN_IN_HANJA}|이모티콘")
_INVITES_CLAUSES = regex.compile(f"{_KANA}|{_LANGUAGE_NAME}|{_ORIGINAL}")
_CHINESE_GRAMMAR = regex.compile("[的是了們這個嗎呢]")

_OPEN, _CLOSE, _QUOTE = r"[(\[（〔【]", r"[)\]）〕】]", "[*_'\"’”」』》〉>]"
_GLOSS = regex.compile(
    # 사과(沙果), '사과' [沙果, apple], 베이징(중국어: 北京); not a bracket after a sentence, nor one holding a sentence
    rf"(?={_OPEN})(?<=[가-힣A-Za-z0-9](?<!니다|[세어해예에]요){_QUOTE}{{0,3}} ?)"
    rf"{_OPEN}[^()\[\]（）\n。？！]{{1,80}}?{_CLOSE}"
    # 沙果(사과), 水(물 수), 北京(Beijing)
    rf"|(?<!{_HANJA})(?:{_HANJA}{{1,12}}+ ?){{1,4}}{_QUOTE}{{0,3}} ?{_OPEN}[가-힣\p{{Latin}}]"
    # 사과·沙果, and 중국어로는 苹果
    rf"|(?<=[가-힣][·/]){_HANJA}{{1,12}}"
    rf"|(?:{_LANGUAGE_NAME})[^.\n]{{0,20}}?{_HANJA}{{1,12}}"
)
_SPELLING = regex.compile(rf"(?:{_SCRIPT_NAME})[^.\n]{{0,20}}?({_HANJA}{{1,12}})")  # 한자로는 沙果
_PARTICLE = "(?:[은는이가을를와과의에도만로측엔인임]|[으이]로|에[서게는도]|[이입였][가-힣]{1,3}|보다|부터|까지)"
_ORDINARY = regex.compile(
    # on envelopes, wreaths and gates
    r"祝(?:結婚|華婚|開業|發展|卒業|入學|合格|昇進|榮轉|生日|壽宴|古稀)|賻儀|謹弔|謹賀新年|立春大吉|建陽多慶"
    # 1人, 3分, 5兆
    r"|(?<=[0-9])[人名個年月日時分秒回次位等代歲才億兆萬千弗円元號級段戰勝敗無選式色大]"
    # 美, 韓日, 甲이죠, 故 김구: a word of its own
    r"|(?<![가-힣])(?:[韓美中日北南英佛獨露伊印濠加歐臺與野]{1,3}|[甲乙丙丁靑檢警軍男女父母子兄王神命金李朴崔尹文安株答"
    rf"無有大小上下前後內外現新舊故全約對非高低正恨情愛福氣道禮孝德善惡美味色水火木土月山江春夏秋冬東西])(?={_PARTICLE}?(?![가-힣]))"
    r"|[唐宋元明淸漢秦隋周](?=나라)"
    # 非정규직, 對중국; 엄마曰, 중국發
    r"|(?<![가-힣])[非反親脫對新舊前現故全總超無大女男美韓北](?=[가-힣]{2})|(?<=[가-힣])[曰發産行氏君]"
)

# Each script's letters, and the words that ask for it.
_SCRIPTS = {
    "ぁ-ゖァ-ヺ": f"일본 ?[어말]|일어|[히가][라타][가카]나|(?i:japanese|kana)|{_ORIGINAL}",
    "\u0400-\u052f": "(?:러시아|우크라이나|몽골|불가리아|세르비아|카자흐) ?[어말]|키릴|(?i:russian|cyrillic)",
    "\u0590-\u06ff": "(?:아랍|히브리|페르시아|우르두) ?(?:어|문자)|(?i:arabic|hebrew)",
    "\u0900-\u0dff": "힌디|산스크리트|범어|(?:벵골|타밀|네팔)어|(?i:hindi|sanskrit)",
    "\u0e00-\u0e7f": "(?:태국|타이) ?[어말]|(?i:thai)",
    "\u0530-\u058f\u0e80-\u10ff\u1200-\u137f\u1780-\u17ff": "아르메니아|라오|티베트|미얀마|조지아|크메르",
    "\u1ea0-\u1ef9": "베트남|(?i:vietnam)",
}
_SCRIPT_BYTES = b"\xce\xcf\xd0\xd1\xd5\xd7\xd8\xd9\xe0\xe1\xe3"  # the first of their common letters, and of Greek
_GREEK = "[ά-ώ]{3}"  # fewer letters are a symbol
_ANY_SCRIPT = "[" + "".join(_SCRIPTS) + "]"
_SLIP = regex.compile(rf"{_ANY_SCRIPT}(?:{_ANY_SCRIPT}|ー)*|(?<=[가-힣]){_GREEK}[ά-ώ]*")
_INVITATIONS = [
    (
        regex.compile(f"[{letters}]"),
        regex.compile(f"[{letters}]|{names}|외국어|다국어|[러국른] 언어|개 ?국어"),
        regex.compile(names),
    )
    for letters, names in _SCRIPTS.items()
]
_CITED = regex.compile(
    rf"{_OPEN}[^()\[\]（）\n]{{1,80}}{_CLOSE}|https?://\S+"  # 스시(すし)
    r"|\p{Lu}(?<=\p{Latin})\p{Latin}*+"  # Nguyễn
    rf"|(?<![가-힣]|{_ANY_SCRIPT})(?:{_ANY_SCRIPT}[\p{{L}}\p{{M}}]{{0,20}}+ ?){{1,4}}"  # すし(스시)
    rf"{_QUOTE}{{0,3}} ?{_OPEN}"
)
_QUOTATION = regex.compile(QUOTED)
_HANGUL = regex.compile("[가-힣]")


def _answers(dialogue: Dialogue) -> str:
    return "\n".join(CODE.sub(" ", text) for role, text in dialogue if role == ASSISTANT)


def _is_chinese(run: str) -> bool:
    """A clause, rather than a word or an idiom: it has Chinese grammar, or characters that Korean does not use."""
    unusual = len(run) - len(run.encode("cp949", "ignore")) // 2
    return (len(run) > 3 and unusual > 1) or (len(run) > 4 and bool(unusual or _CHINESE_GRAMMAR.search(run)))


def _first_hanja(dialogue: Dialogue) -> str | None:
    question, prose = asked(dialogue), "\n".join(filter(_RUN.search, _answers(dialogue).split("\n")))
    spelled = [run for run in _SPELLING.findall(prose) if not _is_chinese(run)]
    glossed = set("".join(_GLOSS.findall(prose) + spelled))  # once glossed, a character may be discussed on its own
    for run in _RUN.finditer(prose):
        is_ordinary = (usage := _ORDINARY.match(prose, run.start())) and usage.end() == run.end()
        if is_ordinary or glossed.issuperset(run[0]) or (_INVITES_WORDS.search(question) and not _is_chinese(run[0])):
            continue
        is_invited = _INVITES_CLAUSES.search(question) or any(map(_is_chinese, _RUN.findall(question)))
        return None if is_invited else run[0][:MAX_SHOWN]
    return None


def find_hanja(turns: pl.DataFrame) -> pl.DataFrame:
    """The answers' first run of Hanja that is not a gloss, ordinary usage, code or invited by the user."""
    return findings(turns, (pl.col("role") == ASSISTANT) & holding(_HANJA, _HANJA_BYTES), _first_hanja)


def _first_slip(dialogue: Dialogue) -> str | None:
    question, prose = asked(dialogue), _CITED.sub(" ", _answers(dialogue))
    prose = _QUOTATION.sub(lambda quote: quote[0] if _HANGUL.search(quote[0]) else " ", prose)
    invited = [script for script, invitation, _ in _INVITATIONS if invitation.search(question)]
    named = [script for script, _, name in _INVITATIONS if name.search(prose)]
    for run in _SLIP.finditer(prose):
        start, end = run.span()
        ends_a_word, touches = _HANGUL.match(prose[start - 1 : start]), _HANGUL.match(prose, end)
        is_explained = any(script.match(run[0]) for script in invited + ([] if ends_a_word else named))
        is_word = end - start > 1 or prose[start - 1 : start].isalpha()  # a letter alone is a symbol or a face
        if not is_explained and (is_word or touches):
            return run[0][:MAX_SHOWN]
    return None


def find_slip(turns: pl.DataFrame) -> pl.DataFrame:
    """The answers' first run of kana, Cyrillic or another script that is not a gloss, quoted, code or invited."""
    suspect = holding(f"{_ANY_SCRIPT}|{_GREEK}", _SCRIPT_BYTES)
    return findings(turns, (pl.col("role") == ASSISTANT) & suspect, _first_slip)
