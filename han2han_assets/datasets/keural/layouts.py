"""The forms that chat data comes in. Each layout turns a file's records into dialogues."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from han2han_assets.datasets.keural.recipe import Reading
from han2han_assets.inputs.json_rows import lookup
from han2han_assets.inputs.lines import bad_line
from han2han_assets.inputs.records import RawRow, RawRows, field_names, format_of, quotable, read_records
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

    records: RawRows
    line: int = 1

    def __iter__(self) -> Iterator[RawRow]:
        for self.line, record in self.records:  # noqa: B020
            yield record


def read_dialogues(path: Path, source: Reading, max_oasst_turns: int) -> Dialogues:
    cursor = _Cursor(read_records(path))
    try:
        if source.layout == "oasst":
            yield from _oasst(cursor, source.lang, max_oasst_turns)
        else:
            turns_of = _layout(source)
            yield from ((cursor.line, [*_preamble(record, source), *turns_of(record)]) for record in cursor)
    except _BadRecordError as error:
        header = " The header must be the first line, with commas between the names." * (format_of(path) == "csv")
        raise bad_line(
            path, cursor.line, f"{error} Is `{source.layout}` the layout of {source.name}?{header}"
        ) from None


def _layout(source: Reading) -> Callable[[RawRow], Turns]:
    def listed(column: str, **keys: Any) -> Callable[[RawRow], Turns]:
        return partial(_turn_list, column=source.turns or column, **keys)

    def paired(user: str, assistant: str, **keys: Any) -> Callable[[RawRow], Turns]:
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


def _preamble(record: RawRow, source: Reading) -> Turns:
    """Alpaca and ShareGPT rows may carry a `system` text, and Alpaca rows the `history` of earlier exchanges."""
    if source.layout not in ("alpaca", "sharegpt"):
        return []
    history = (source.layout == "alpaca" and record.get("history")) or []
    if not isinstance(history, list) or not all(isinstance(pair, list) and len(pair) == 2 for pair in history):
        raise _BadRecordError("`history` is not a list of [instruction, answer] pairs.")
    earlier = [(role, _text(text)) for pair in history for role, text in zip((USER, ASSISTANT), pair, strict=True)]
    return [(SYSTEM, _text(record.get("system")))] * bool(record.get("system")) + earlier


def _pair(record: RawRow, user: str, assistant: str, context: str = "", prefixes: tuple[str, str] = ("", "")) -> Turns:
    question, answer = (
        _text(_field(record, column)).lstrip().removeprefix(prefix)
        for column, prefix in zip((user, assistant), prefixes, strict=True)
    )
    if context and context not in record and (miscased := [key for key in record if key.lower() == context]):
        raise _BadRecordError(f"there is `{miscased[0]}` but no `{context}`.")
    # Consecutive turns by one speaker are joined later, and blank ones dropped.
    return [(USER, question), *([(USER, _text(record.get(context)))] if context else []), (ASSISTANT, answer)]


def _turn_list(record: RawRow, column: str, roles: dict[str, str] = _ROLES) -> Turns:
    turns = _field(record, column) or []
    if isinstance(turns, str):
        try:
            turns = json.loads(turns)
        except (ValueError, RecursionError):
            raise _BadRecordError(f"`{column}` is text, but not a JSON list of turns.") from None
    return [_turn(turn, roles) for turn in _objects(turns, column)]


def _objects(value: object, name: str) -> list[RawRow]:
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise _BadRecordError(f"`{name}` is not a list of turns.")
    return value


def _flag(record: RawRow, name: str) -> bool | None:
    """CSV has its booleans as text."""
    written = _text(record.get(name)).strip().lower()
    if written not in ("", "true", "false", "1", "0"):
        raise _BadRecordError(f"`{name}` is neither true nor false.")
    return written in ("true", "1") if written else None


def _turn(turn: RawRow, roles: dict[str, str] = _ROLES) -> tuple[str, str]:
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
            valid = _flag(message, "deleted") is not True and _flag(message, "review_result") is not False
            turn = _turn(message)
            messages[name] = cursor.line, _text(parent) or None, turn, valid and _field(message, "lang") == lang
            waiting += [(reply, name) for reply in reversed(_objects(message.get("replies") or [], "replies"))]
    for line, parent, turn, valid in messages.values():
        thread = [turn]
        while valid and parent in messages and len(thread) < max_turns:
            _, parent, earlier, valid = messages[parent]
            thread.append(earlier)
        if turn[0] == ASSISTANT and valid and parent is None:
            yield line, thread[::-1]


def _field(record: RawRow, *names: str) -> Any:
    """The first of the fields that has a value. One of them must be there, if only as null."""
    present = False
    for name in names:
        value = record[name] if name in record else lookup(record, name) if "." in name else ...
        if value is not None and value is not ...:
            return value
        present |= value is None
    if present:
        return None
    raise _BadRecordError(f"there is no `{names[0]}`, only: {field_names(record)}.")


def _text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):  # a binary column in Parquet; what is not UTF-8 counts as broken text
        return value.decode(errors="replace")
    if isinstance(value, list | dict):
        raise _BadRecordError("a list or an object stands where text is expected.")
    return "" if value is None else json.dumps(value) if isinstance(value, bool) else str(value)
