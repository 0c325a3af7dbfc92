"""Hanja that nothing in a Korean dialogue accounts for, as when a model slips into Chinese mid-sentence."""

import polars as pl
import regex

from han2han_assets.text.chat import ASSISTANT, content

MAX_SHOWN = 12

_HANJA = "[\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af]"
_RUN = regex.compile(f"{_HANJA}+")
_LANGUAGE = (
    "(?<![가-힣])(?:한자(?!리|릿)|한문(?!장|단|제)|일어로|중문으로|간체|번체|칸지)"
    "|[중일][국본] ?(?:어(?![느디떤린])|말(?!고)|문자|글자)|광[둥동]어|[사고][자사] ?성어|천자문"
    "|(?i:hanja|hanzi|kanji|chinese|japanese|mandarin|cantonese)"
)
_INVITATION = regex.compile(f"{_HANJA}|[ぁ-ゖァ-ヺ]|{_LANGUAGE}")
_CODE = regex.compile(r"(?s)```.*?(?:```|\Z)|(?m:^~~~).*?(?:~~~|\Z)|`[^`\n]+`")

_OPEN, _CLOSE, _QUOTE = r"[(\[（〔【]", r"[)\]）〕】]", "[*_'\"’”」』》〉>]"
_GLOSS = regex.compile(
    # 사과(沙果), '사과' [沙果, apple], 베이징(중국어: 北京); not a bracket after a sentence, nor one holding a sentence
    rf"(?={_OPEN})(?<=[가-힣A-Za-z0-9](?<!니다|[세어해예에]요){_QUOTE}{{0,3}} ?)"
    rf"{_OPEN}[^()\[\]（）\n。？！]{{1,80}}?{_CLOSE}"
    # 沙果(사과), 水(물 수), 北京(Beijing)
    rf"|(?<!{_HANJA})(?:{_HANJA}{{1,12}}+ ?){{1,4}}{_QUOTE}{{0,3}} ?{_OPEN}[가-힣\p{{Latin}}]"
    # 사과·沙果, and 한자로는 沙果
    rf"|(?<=[가-힣][·/]){_HANJA}{{1,12}}"
    rf"|(?:{_LANGUAGE})[^.\n]{{0,20}}?{_HANJA}{{1,12}}"
)


def _first_unexplained(turns: list[dict[str, str]]) -> str | None:
    spoken = [(turn["role"], turn["content"]) for turn in turns if turn["content"]]
    if any(speaker != ASSISTANT and _INVITATION.search(text) for speaker, text in spoken):
        return None
    prose = "\n".join(_CODE.sub(" ", text) for speaker, text in spoken if speaker == ASSISTANT)
    glossed = set("".join(_GLOSS.findall(prose)))  # once glossed, a character may be discussed on its own
    return next((run[:MAX_SHOWN] for run in _RUN.findall(prose) if not glossed.issuperset(run)), None)


def unexplained_hanja(messages: pl.Series) -> pl.Series:
    """For each dialogue, its first run of Hanja that is not a gloss, code or invited by the user; otherwise null."""
    suspects = messages.list.eval(content.str.contains(_HANJA)).list.any().arg_true()
    runs = pl.Series([_first_unexplained(turns) for turns in messages.gather(suspects).to_list()], dtype=pl.String)
    return pl.Series(messages.name, dtype=pl.String).extend_constant(None, len(messages)).scatter(suspects, runs)
