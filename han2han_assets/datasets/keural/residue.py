"""What other models' chat templates leave in a turn: special tokens, speaker prefixes and run-on turns."""

import polars as pl
import regex

from han2han_assets.datasets.keural.suspects import ADVICE, MAX_SHOWN, Dialogue, asked, findings, repaired
from han2han_assets.text.chat import ASSISTANT, SYSTEM, USER

MAX_PIECES = 1000  # tokens and labels stripped from one end; matching more takes quadratic time

_TOKEN = (  # valid in Polars too
    r"<\|[A-Za-z_/][A-Za-z0-9_. -]*\|>|\[\|[a-zA-Z_]+\|\]"  # Llama 3, ChatML, Phi, Cohere; EXAONE
    r"|</?s>|<</?SYS>>|\[/?(?:INST|SYSTEM_PROMPT|TOOL_CALLS|AVAILABLE_TOOLS|gMASK|PAD|EOS|BOS|UNK)\]"  # Mistral
    r"|</?(?:start_of_turn|end_of_turn|bos|eos|pad|unk|sop|eop|eoa|eoh|usr|endoftext|im_start|im_end)>"  # Gemma, GLM
    r"|<(?:[BE]OS(?:_TOKEN)?|PAD|extra_id_[0-9]+|unused[0-9]+|0x0A)>|<(?:human|bot)>:"
    r"|<｜(?:tool|fim)[a-z▁]*｜>"  # DeepSeek's, other than those of our own layouts
    r"|<?\|(?:im_|eot_|end_?of|end_header|start_header|begin_of)[a-z_]*\|?>?"  # cut short
)
_SPEAKERS = {
    USER: "Human|HUMAN|human|User|USER|user|사용자|유저|휴먼",
    ASSISTANT: "Assistant|ASSISTANT|assistant|ChatGPT|Claude|GPT|gpt|AI Assistant|AI|Bot|BOT|Chatbot|어시스턴트|챗봇",
    SYSTEM: "System|SYSTEM|system",
}
_SECTIONS = {USER: "Instruction|Question|명령어|지시|질문", ASSISTANT: "Response|Answer|응답|답변", SYSTEM: "시스템"}
_LABELS = {
    role: rf"(?:#{{2,3}} ?(?:{names}|{_SECTIONS[role]}) ?:|### ?(?:{names})\n"
    rf"|(?:GPT4 Correct )?(?:{names}) ?[:：]|\*\*(?:{names})(?::\*\*|\*\*:))"
    for role, names in _SPEAKERS.items()
}
_ROLE = "(?:system|user|assistant|model)"  # as a template writes it between tokens
_HEADER = rf"(?:<\|im_start\|>|<start_of_turn>|<\|start_header_id\|>){_ROLE}"
_PREAMBLE = r"Below is an instruction that describes a task[^\n]{0,200}+\s*+(?=###)"

_LEADING = {
    role: regex.compile(
        rf"(?:(?:{_HEADER}|{_TOKEN}|{_PREAMBLE}|{_ROLE}(?=\n)|(?P<label>{label}))\s*+){{1,{MAX_PIECES}}}+"
    )
    for role, label in _LABELS.items()
}
_TRAILING = regex.compile(
    rf"(?r)(?:\s*+(?:{_HEADER}|{_TOKEN}|(?<=(?:[.!?]|{_TOKEN})\s*)<\||\[/INST"
    rf"|(?<=\n|[.!?] ?)(?:{_LABELS[USER]}|{_LABELS[ASSISTANT]})|(?<=[\n.!?])assistant)){{1,{MAX_PIECES}}}+"
)
_MENTION = regex.compile(
    r"(?s:```.*?```)|`[^`\n]++`|<s>(?<=[^\s>] ?<s>)[^<\[\n]++</s>|<s>[^<\[\n]++</s>(?= ?[^\s<])"  # or struck through
    rf"""|["'“‘(](?:{_TOKEN})["'”’)]"""
    rf"|(?:{_TOKEN})(?=,(?<![.!?]<[^<]{{1,30}},)|(?:[은는이가을를와과의에도나]|으?로|이?란|이?라[는고]|입니다|에서|처럼)(?![가-힣])"
    r"| ?(?:토큰|태그|같은|(?:token|tag|is|marks|means|and)s?\b))"
)
_IN_SENTENCE = regex.compile(rf" (?<=[\w,:\]] )(?:{_TOKEN})")
_TOKENS = regex.compile(_TOKEN)
_TOKEN_TALK = regex.compile(r"(?i)토큰|토크나이|템플릿|태그|token|template|\btags?\b|delimiter|디코더|decoder|\[CLS")
_MODEL_TALK = regex.compile(  # without which a token may be a password and a tag a hashtag
    r"(?i)모델|어휘|시퀀스|프롬프트|토큰화|토크나이|디코더|특수|패딩|문장의? (?:끝|시작)"
    r"|model|vocab|sequence|prompt|tokeni[sz]|decoder|special|padding|delimiter|\[CLS|llm|llama|bert|gpt|html"
)
_TEMPLATE_TALK = regex.compile(
    r"(?i)(?:특수|스페셜|종료|제어|[be]os) ?토큰|(?:채팅|챗|대화|프롬프트) ?(?:템플릿|형식|포맷)"
    r"|chatml|취소선|strikethrough|(?:special|stop|control|[be]os) token|(?:chat|prompt)[ _](?:template|format)"
)
_SCRIPT = (
    r"(?:대화|대본|대사|각본|시나리오|상황극|역할극|롤플레|문답|질의 ?응답|채팅|챗봇|프롬프트"
    r"|예상 질문|질문과 답|퀴즈|인터뷰|면접|\bscene"
    r"|dialog|conversation|\b(?:tran)?script|screenplay|role.?play|\bchat|prompt|faq|q ?& ?a|interview|quiz)"
)
_SCRIPT_TALK = regex.compile(f"(?i){_SCRIPT}")
_ASKS_TO_WRITE = regex.compile(
    r"(?i)써|쓰[고세시]|적어|작성|만들|짜 ?[줘주봐]|보여|생성|구성|예시|예를|형[식태]|이어|계속|바꿔|번역|해 ?보자|하자"
    r"|writ|creat|generat|make|give|show|compose|draft|continu|example|simulat|imagine|convert|translat|play"
)
_ADVICE = regex.compile(  # a script as the topic of advice, not as the thing to write
    rf"(?i){_SCRIPT}[^.?!\n]{{0,20}}?(?:{ADVICE})|{_SCRIPT}\w* (?:tips|advice|skills)"
    rf"|\b(?:tips|advice|how to|ways to)\b[^.?!\n]{{0,30}}?{_SCRIPT}"
)
_ANY_LABEL = regex.compile(r"(?m)^\W{0,3}\w[\w ]{0,15}\W{0,2}:")
_ASKER, _ANSWERER = (regex.compile(rf"(?m)^ ?{_LABELS[role]}") for role in (USER, ASSISTANT))
_FIELD = regex.compile(r" ?[\w.@-]*\w *(?:\n|$)", regex.ASCII)  # the value in "User: root"
_TEMPLATE = regex.compile(  # what no script has
    r"### ?(?:Instruction|Response|명령어) ?:|GPT4 Correct \w+:|assistant(?<=[가-힣][.!?]assistant)"
    r"|(?m:(?<=[.!?가-힣])(?:assistant|(?<![A-Za-z0-9_]\.)user)$)"
    r"|Below is an instruction that describes|A chat between a curious|아래는 작업을 설명하는 (?:명령어|지시)"
)
_RUN_ON = regex.compile(
    r"(?m)### ?(?:Human|User|Assistant|System|사용자|어시스턴트) ?:|### ?(?:Human|Assistant)$|^assistant$"
    r"|(?<!\w)(?:ASSISTANT|HUMAN):|(?<=[^0-9][.!?] )(?:USER|Assistant):|(?<=\n\n)(?:user|model)(?=\n)"
)
_SPEAKER_OR_TERM = regex.compile(r"(?m)^(?:USER|Assistant):")

_text = pl.col("content")
_LABEL = "|".join(_LABELS.values())
_opens = _text.str.contains(rf"^(?:{_TOKEN}|{_LABEL}|{_ROLE}\n|Below is an)")
_closes = _text.str.contains(rf"(?:{_TOKEN}|{_LABEL}|<\||\[/INST|[>\n.!?]{_ROLE})$")
# Each is a few literals, which Polars finds many times as fast as it would their union.
_SCREENS = (
    r"[<\[]\||<｜|<<[/S]|\|(?:im_|eot|end|sta|beg)|\[(?:/?(?:INS|SYS|TOO|AVA)|/?(?:gMA|PAD|[BE]OS|UNK))",
    r"</?(?:s>|sta|end|bo[st]|eo[spah]|pad|un[ku]|sop|usr|im_)|<(?:[BE]OS|PAD|ext|0x|hum)",
    r"(?:User|USER|user|uman|UMAN|stant|STANT)[ *]{0,2}[:：]",
    r"(?:사용자|유저|휴먼|어시스턴트)(?:[:：]| :|\*\*:)",
    r"## ?(?:Human|User|Assistant|(?:Instruction|Response|System|Question|명령어|질문|지시) ?:)",
    r"assistant|user\n|\nmodel\n|Below is an instr|A chat between|작업을 설명하는",
)
_anywhere = pl.any_horizontal(_text.str.contains(screen) for screen in _SCREENS)


def _hidden(match: regex.Match[str]) -> str:
    return "_" * len(match[0])


def _without_mentions(role: str, text: str) -> str:
    """The same length of text, without code and the tokens that a sentence is about."""
    text = _MENTION.sub(_hidden, text)
    end = len(text) - (role == ASSISTANT)  # an answer's last token is no word of its sentence
    hidden = _IN_SENTENCE.sub(_hidden, text[:end]) + text[end:]
    if hidden == text or (role != ASSISTANT and not _TOKENS.match(text)):
        return hidden
    return hidden if _TOKEN_TALK.search(text) and _MODEL_TALK.search(text) else text


def _discusses_templates(dialogue: Dialogue) -> bool:
    return any(
        _TEMPLATE_TALK.search(text)
        or ((tokens := _TOKENS.findall(text)) and tokens != _TOKENS.findall(_without_mentions(role, text)))
        for role, text in dialogue
        if role != ASSISTANT
    )


def _opens_a_list(text: str, label: regex.Match[str], scripted: bool) -> bool:
    """Whether the label is the first of a script's or a glossary's."""
    if "#" in label["label"]:
        return False
    others = (_ANY_LABEL,) if scripted or label["label"].startswith(("AI:", "System")) else (_ASKER, _ANSWERER)
    return any(other.search(text, label.end()) for other in others)


def _stripped(role: str, text: str, discussed: bool, scripted: bool) -> str:
    if not (_TRAILING.match(text) or _LEADING[role].match(text)):
        return text
    plain = _without_mentions(role, text)
    if trailing := _TRAILING.match(plain):
        rest = plain[: trailing.start()]
        is_glued = rest.endswith((".", "!", "?")) and not trailing[0][0].isspace()
        plain = rest if is_glued or not discussed else plain
    start = 0
    if (leading := _LEADING[role].match(plain)) and not (
        _opens_a_list(plain, leading, scripted) if leading["label"] else discussed
    ):
        start = leading.end()
    return text[start : len(plain)].strip() or text


def _strip(dialogue: Dialogue) -> list[str]:
    discussed, scripted = _discusses_templates(dialogue), bool(_SCRIPT_TALK.search(asked(dialogue)))
    return [_stripped(role, text, discussed, scripted) for role, text in dialogue]


def stripped(turns: pl.DataFrame) -> pl.Series:
    """Each turn without the tokens and speaker labels at its ends, unless nothing else is left of it."""
    # Some sources close every answer with a token. After a full stop it is never a mention, and Polars can cut it.
    plain = (pl.col("role") == ASSISTANT) & _text.str.contains(rf"[.!?](?:{_TOKEN})$") & ~_text.str.contains("<s>")
    places = turns.select(plain.arg_true()).to_series()
    cut = turns["content"].gather(places).str.replace(rf"(?:{_TOKEN})$", "")
    return repaired(turns.with_columns(turns["content"].clone().scatter(places, cut)), _opens | _closes, _strip)


def _is_term(text: str, label: regex.Match[str]) -> bool:
    """Whether the label names a field, or has a line next to it whose label is no speaker's."""
    neighbours = text[: label.start()].rstrip().split("\n")[-1:] + text[label.end() :].split("\n")[1:2]
    return bool(_FIELD.match(text, label.end())) or any(
        _ANY_LABEL.match(line) and not (line.endswith(":") or _ASKER.match(line) or _ANSWERER.match(line))
        for line in neighbours
    )


def _run_on(role: str, text: str) -> regex.Match[str] | None:
    """The header of another turn. A label that could be a term in a list counts only with a reply, or alone."""
    if header := _RUN_ON.search(text):
        return header
    asker = _ASKER.search(text) if role == ASSISTANT else None
    if asker and _ANSWERER.search(text, asker.end()):
        return asker
    is_alone = asker and "#" not in asker[0] and len(_ANY_LABEL.findall(text)) == 1
    label = asker if is_alone else _SPEAKER_OR_TERM.search(text)
    return label if label and not _is_term(text, label) else None


def _expects_a_script(role: str, question: str) -> bool:
    """Whether the user quotes a script, or asks for one in an answer."""
    if role != ASSISTANT:
        return bool(_SCRIPT_TALK.search(question))
    return bool(_SCRIPT_TALK.search(_ADVICE.sub("", question)) and _ASKS_TO_WRITE.search(question))


def _first_residue(dialogue: Dialogue) -> str | None:
    for role, text in dialogue:
        plain = _without_mentions(role, text)
        found = _TOKENS.search(plain) or _LEADING[role].fullmatch(plain) or _TEMPLATE.search(plain)
        if not found and (header := _run_on(role, plain)) and not _expects_a_script(role, asked(dialogue)):
            found = header
        if found:
            return None if _discusses_templates(dialogue) else text[found.start() : found.end()].strip()[:MAX_SHOWN]
    return None


def find(turns: pl.DataFrame) -> pl.DataFrame:
    """The first token or run-on turn that is not code, talked about, or part of a script that the user asked for."""
    return findings(turns, _anywhere | _opens, _first_residue)
