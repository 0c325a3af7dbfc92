"""What other models' chat templates leave in a turn: special tokens, speaker prefixes and run-on turns."""

import polars as pl
import regex

from han2han_assets.datasets.keural.language import MAX_SHOWN, Dialogue, asked, findings, repaired
from han2han_assets.text.chat import ASSISTANT, SYSTEM, USER

_TOKEN = (  # valid in Polars too
    r"<\|[A-Za-z_/][A-Za-z0-9_. -]*\|>|\[\|[a-zA-Z_]+\|\]"  # Llama 3, ChatML, Phi, Cohere; EXAONE
    r"|</?s>|<</?SYS>>|\[/?(?:INST|SYSTEM_PROMPT|TOOL_CALLS|AVAILABLE_TOOLS|gMASK|PAD|EOS|BOS|UNK)\]"  # Llama 2, Mistral
    r"|</?(?:start_of_turn|end_of_turn|bos|eos|pad|unk|sop|eop|eoa|eoh|usr|endoftext|im_start|im_end)>"  # Gemma, GLM
    r"|<(?:[BE]OS(?:_TOKEN)?|PAD|extra_id_[0-9]+|unused[0-9]+|0x0A)>|<(?:human|bot)>:"
    r"|<?\|(?:im_|eot_|end_?of|end_header|start_header|begin_of)[a-z_]*\|?>?"  # cut short
)
_SPEAKERS = {
    USER: "Human|HUMAN|human|User|USER|user|사용자|유저|휴먼",
    ASSISTANT: "Assistant|ASSISTANT|assistant|ChatGPT|GPT|gpt|AI Assistant|AI|Bot|BOT|Chatbot|어시스턴트|챗봇",
    SYSTEM: "System|SYSTEM|system",
}
_SECTIONS = {USER: "Instruction|Question|명령어|지시|질문", ASSISTANT: "Response|Answer|응답|답변", SYSTEM: "시스템"}
_LABELS = {
    role: rf"(?:#{{2,3}} ?(?:{names}|{_SECTIONS[role]}) ?:|### ?(?:{names})(?=\n)"
    rf"|(?:GPT4 Correct )?(?:{names}) ?[:：]|\*\*(?:{names})(?::\*\*|\*\*:))"
    for role, names in _SPEAKERS.items()
}
_ROLE = "(?:system|user|assistant|model)"  # as a template writes it between tokens
_HEADER = rf"(?:<\|im_start\|>|<start_of_turn>|<\|start_header_id\|>){_ROLE}"
_PREAMBLE = r"Below is an instruction that describes a task[^\n]{0,200}+\s*+(?=###)"

_LEADING = {
    role: regex.compile(rf"(?:(?:{_HEADER}|{_TOKEN}|{_PREAMBLE}|{_ROLE}(?=\n)|(?P<label>{label}))\s*+)++")
    for role, label in _LABELS.items()
}
_TRAILING = regex.compile(
    rf"(?r)(?:\s*+(?:{_HEADER}|{_TOKEN}|<\||(?<=\n|[.!?] ?)(?:{_LABELS[USER]}|{_LABELS[ASSISTANT]})"
    r"|(?<=[\n.!?])assistant))++"
)
_MENTION = regex.compile(
    r"(?s:```.*?```)|`[^`\n]++`|(?<=[^\s>] ?)<s>[^<\[\n]++</s>|<s>[^<\[\n]++</s>(?= ?[^\s<])"  # code, a strikethrough
    rf"""|["'“‘(](?:{_TOKEN})["'”’)]"""
    rf"|(?:{_TOKEN})(?=(?:[은는이가을를와과의에도나]|으?로|이?란|이?라[는고]|입니다|에서|처럼)(?![가-힣])|,"
    r"| ?(?:토큰|태그|같은|(?:token|tag|is|marks|means|and)s?\b))"
)
_IN_SENTENCE = regex.compile(rf"(?<=[\w,:] )(?:{_TOKEN})")
_TOKENS = regex.compile(_TOKEN)
_TOKEN_TALK = regex.compile(r"(?i)토큰|토크나이|템플릿|태그|token|template|\btags?\b|delimiter")
_TEMPLATE_TALK = regex.compile(
    r"(?i)(?:특수|스페셜|종료|제어|[be]os) ?토큰|(?:채팅|챗|대화|프롬프트) ?(?:템플릿|형식|포맷)|chatml"
    r"|(?:special|stop|control|[be]os) token|(?:chat|prompt)[ _](?:template|format)"
)
_SCRIPT_TALK = regex.compile(
    r"(?i)대화|대본|대사|각본|시나리오|상황극|역할극|롤플레|문답|질의 ?응답|채팅|챗봇|프롬프트|예상 질문|질문과 답|퀴즈|인터뷰|면접"
    r"|dialog|conversation|\b(?:tran)?script|screenplay|role.?play|\bchat|prompt|faq|q ?& ?a|interview|quiz|\bscene"
)
_ANY_LABEL = regex.compile(r"(?m)^\W{0,3}\w[\w ]{0,15}\W{0,2}:")
_ASKER, _ANSWERER = (regex.compile(rf"(?m)^ ?{_LABELS[role]}") for role in (USER, ASSISTANT))
_RUN_ON = regex.compile(
    r"### ?(?:Human|User|Assistant|Instruction|Response|System|명령어|사용자|어시스턴트) ?:|### ?(?:Human|Assistant)$"
    r"|GPT4 Correct \w+:|(?<!\w)(?:ASSISTANT|HUMAN):|(?:^|(?<=[.!?] ))(?:USER|Assistant):"
    r"|(?<=[.!?가-힣])(?:assistant|user)$|^assistant$|(?<=\n\n)(?:user|model)(?=\n)|(?<=[가-힣][.!?])assistant"
    r"|Below is an instruction that describes|A chat between a curious|아래는 작업을 설명하는 (?:명령어|지시)",
    regex.MULTILINE,
)
_TEMPLATE_ONLY = regex.compile(
    r"### ?(?:Instruction|Response|명령어) ?:|GPT4 Correct|[.!?가-힣]assistant"
)  # in no script

_text = pl.col("content")
_NAMES = "|".join([*_SPEAKERS.values(), "model", "Below is an"])
_at_an_end = _text.str.contains(rf"^(?:[<\[|]|#+ ?[^ ]+ ?[:\n]|(?:\*\*)?(?:{_NAMES}))") | _text.str.contains(
    r"(?:[>\]|:：]|assistant|user|model|system|\|[a-z_]+)$"
)
_anywhere = _text.str.contains(
    r"[<\[]\||\|(?:im_|eot_|end|start_|begin_)|</?(?:s>|[bet]o[sp]|eo[ah]|pad|un[ku]|usr|sop|start_|end|im_|extra_|0x|human|bot)"
    r"|<(?:<|[BE]OS|PAD)|\[/?(?:INST|SYS|TOOL|AVAIL|gMASK|PAD|[BE]OS|UNK)"
) | _text.str.contains(
    r"(?:[Uu]ser|USER|[Hh]uman|HUMAN|ssistant|SSISTANT|사용자|유저|휴먼|어시스턴트)\*{0,2} ?[:：]"
    r"|(?:Instruction|Response|System|Question|명령어|질문|지시) ?:|assistant|user\n|\nmodel\n|# ?(?:Human|User|Assistant)"
    r"|Below is an instr|A chat between|작업을 설명하는"
)


def _hidden(match: regex.Match[str]) -> str:
    return "_" * len(match[0])


def _without_mentions(role: str, text: str) -> str:
    """The same length of text, without code and the tokens that a sentence is about."""
    text = _MENTION.sub(_hidden, text)
    if _TOKEN_TALK.search(text) or (role != ASSISTANT and not _TOKENS.match(text)):
        return _IN_SENTENCE.sub(_hidden, text)
    return text


def _discusses_templates(dialogue: Dialogue) -> bool:
    return any(
        _TEMPLATE_TALK.search(text) or len(_TOKENS.findall(text)) > len(_TOKENS.findall(_without_mentions(role, text)))
        for role, text in dialogue
        if role != ASSISTANT
    )


def _opens_a_list(text: str, label: regex.Match[str], scripted: bool) -> bool:
    """Whether the label is the first of a script's or a glossary's."""
    if "#" in label["label"]:
        return False
    others = (_ANY_LABEL,) if scripted or label["label"].startswith(("AI:", "System")) else (_ASKER, _ANSWERER)
    return any(other.search(text, label.end()) for other in others)


def _strip(dialogue: Dialogue) -> list[str]:
    discussed, scripted = _discusses_templates(dialogue), bool(_SCRIPT_TALK.search(asked(dialogue)))

    def strip(role: str, text: str) -> str:
        plain, start, end = _without_mentions(role, text), 0, len(text)
        if trailing := _TRAILING.match(plain):
            after_sentence = plain[: trailing.start()].endswith((".", "!", "?")) and not trailing[0][0].isspace()
            end = trailing.start() if after_sentence or not discussed else end
        if leading := _LEADING[role].match(plain[:end]):
            stays = _opens_a_list(plain[:end], leading, scripted) if leading["label"] else discussed
            start = 0 if stays else leading.end()
        return text[start:end].strip() or text

    return [strip(role, text) for role, text in dialogue]


def stripped(turns: pl.DataFrame) -> pl.Series:
    """Each turn without the tokens and speaker labels at its ends, unless nothing else is left of it."""
    return repaired(turns, _at_an_end, _strip)


def _run_on(role: str, text: str) -> regex.Match[str] | None:
    """The header of another turn. A label that could be a term in a list counts only with a reply, or alone."""
    if header := _RUN_ON.search(text):
        return header
    if role != ASSISTANT or not (asker := _ASKER.search(text)):
        return None
    is_alone = "#" not in asker[0] and len(_ANY_LABEL.findall(text)) == 1
    return asker if is_alone or _ANSWERER.search(text, asker.end()) else None


def _first_residue(dialogue: Dialogue) -> str | None:
    if _discusses_templates(dialogue):
        return None
    scripted = _SCRIPT_TALK.search(asked(dialogue))
    for role, text in dialogue:
        plain = _without_mentions(role, text)
        found = _TOKENS.search(plain) or _LEADING[role].fullmatch(plain)
        if not found and (found := _run_on(role, plain)) and scripted and not _TEMPLATE_ONLY.search(plain):
            continue
        if found:
            return text[found.start() : found.end()].strip()[:MAX_SHOWN]
    return None


def find(turns: pl.DataFrame) -> pl.DataFrame:
    """The first token or run-on turn that is not code, talked about, or part of a script that the user asked for."""
    return findings(turns, _anywhere | (_at_an_end & (_text.str.len_bytes() < 40)), _first_residue)
