"""The forms that chat data comes in. Each layout turns a file's records into dialogues."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from han2han_assets.keural.recipe import Reading
from han2han_assets.sources.lines import bad_line
from han2han_assets.sources.records import Record, Records, field_names, quotable, read_records
from han2han_assets.text.chat import ASSISTANT, SYSTEM, USER

TOOL = "tool"
Turns = list[tuple[str, str]]  # role and content
Dialogues = Iterator[tuple[int, Turns]]  # each with its line

_ROLES = {
    **dict.fromkeys(("user", "human", "prompter"), USER),
    **dict.fromkeys(("assistant", "gpt", "chatgpt", "bot", "model"), ASSISTANT),
    **dict.fromkeys(("system", "developer"), SYSTEM),
    **dict.fromkeys(("tool", "function", "function_call", "observation", "ipython"), TOOL),
}


class _BadRecordError(Exception):
    pass


@dataclass
class _Cursor:
    """Records that remember the line being read, for messages."""

    records: Records
    line: int = 1

    def __iter__(self) -> Iterator[Record]:
        for self.line, record in self.records:  # noqa: B020
            yield record


def read_dialogues(path: Path, source: Reading, max_oasst_turns: int) -> Dialogues:
    cursor = _Cursor(read_records(path))
    try:
        if source.layout == "oasst":
            yield from _oasst(cursor, source.lang, max_oasst_turns)
        else:
            turns_of = _layout(source)
            yield from ((cursor.line, turns_of(record)) for record in cursor)
    except _BadRecordError as error:
        raise bad_line(path, cursor.line, f"{error} Is `{source.layout}` the layout of {source.name}?") from None


def _layout(source: Reading) -> Callable[[Record], Turns]:
    def listed(column: str, **keys: Any) -> Callable[[Record], Turns]:
        return partial(_turn_list, column=source.turns or column, **keys)

    def paired(user: str, assistant: str, **keys: Any) -> Callable[[Record], Turns]:
        return partial(_pair, user=source.user or user, assistant=source.assistant or assistant, **keys)

    return {
        "messages": listed("messages"),
        "sharegpt": listed("conversations"),
        "taskmaster": listed("utterances"),
        "multiwoz": listed("turns", roles=_ROLES | {"system": ASSISTANT}),
        "alpaca": paired("instruction", "output", context="input"),
        "dolly": paired("instruction", "response", context="context"),
        "korean_qa": paired("prompt", "response", prefixes=("Human:", "GPT:")),
        "columns": paired("", ""),
    }[source.layout]


def _pair(record: Record, user: str, assistant: str, context: str = "", prefixes: tuple[str, str] = ("", "")) -> Turns:
    question, answer = (
        _text(_field(record, column)).lstrip().removeprefix(prefix)
        for column, prefix in zip((user, assistant), prefixes, strict=True)
    )
    # Consecutive turns by one speaker are joined later, and blank ones dropped.
    return [(USER, question), *([(USER, _text(record.get(context)))] if context else []), (ASSISTANT, answer)]


def _turn_list(record: Record, column: str, roles: dict[str, str] = _ROLES) -> Turns:
    turns = _field(record, column) or []
    if isinstance(turns, str):
        try:
            turns = json.loads(turns)
        except (ValueError, RecursionError):
            raise _BadRecordError(f"`{column}` is text, but not a JSON list of turns.") from None
    if not isinstance(turns, list) or not all(isinstance(turn, dict) for turn in turns):
        raise _BadRecordError(f"`{column}` is not a list of turns.")
    return [_turn(turn, roles) for turn in turns]


def _turn(turn: Record, roles: dict[str, str] = _ROLES) -> tuple[str, str]:
    speaker = _text(_field(turn, "role", "from", "speaker"))
    if (role := roles.get(speaker.strip().lower())) is None:
        raise _BadRecordError(f"the role `{quotable(speaker)}` is unknown. Roles are: {', '.join(roles)}.")
    if role == TOOL or turn.get("tool_calls") or turn.get("function_call"):
        return TOOL, ""
    content = _field(turn, "content", "value", "text", "utterance")
    if isinstance(content, list) and all(isinstance(part, dict) and part.get("type") == "text" for part in content):
        return role, "\n".join(_text(part.get("text")) for part in content)
    return role, _text(content)


def _oasst(cursor: _Cursor, lang: str, max_turns: int) -> Dialogues:
    """One example for each valid assistant message, followed to its root. Takes flat messages or whole trees."""
    messages: dict[str, tuple[int, str | None, tuple[str, str], bool]] = {}
    for record in cursor:
        waiting = [(record["prompt"] if isinstance(record.get("prompt"), dict) else record, record.get("parent_id"))]
        while waiting:
            message, parent = waiting.pop()
            name = _text(_field(message, "message_id"))
            valid = not message.get("deleted") and message.get("review_result") is not False
            turn = _turn(message)
            messages[name] = cursor.line, _text(parent) or None, turn, valid and _field(message, "lang") == lang
            waiting += [(reply, name) for reply in reversed(message.get("replies") or [])]
    for line, parent, turn, valid in messages.values():
        thread = [turn]
        while valid and parent in messages and len(thread) < max_turns:
            _, parent, earlier, valid = messages[parent]
            thread.append(earlier)
        if turn[0] == ASSISTANT and valid and parent is None:
            yield line, thread[::-1]


def _field(record: Record, *names: str) -> Any:
    """The first of the fields that has a value. One of them must be there, if only as null."""
    for name in names:
        if (value := record.get(name)) is not None:
            return value
    if any(name in record for name in names):
        return None
    raise _BadRecordError(f"there is no `{names[0]}`, only: {field_names(record)}.")


def _text(value: object) -> str:
    if isinstance(value, list | dict):
        raise _BadRecordError("a list or an object stands where text is expected.")
    return value if isinstance(value, str) else "" if value is None else str(value)
