"""The forms that chat data comes in. Each layout turns a file's records into dialogues.

A row that cannot be used becomes a turn whose role is a `Flaw`, so that a later filter drops and counts it.
"""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import Any

from han2han_assets.datasets.keural.recipe import Reading
from han2han_assets.inputs.headers import ODD, RawRow, folded, no_column, quotable
from han2han_assets.inputs.json_lines import lookup, parsed_cell
from han2han_assets.inputs.lines import bad_line
from han2han_assets.inputs.pins import InputFile
from han2han_assets.inputs.records import RawRows, format_of, read_records
from han2han_assets.text.chat import ASSISTANT, SYSTEM, USER

Turns = list[tuple[str, str]]  # role and content
Dialogues = Iterator[tuple[int, Turns]]  # each with its line


class Flaw(StrEnum):
    MALFORMED = "malformed"
    UNKNOWN_ROLE = "unknown_role"
    TOOL = "tool"
    NOT_TEXT = "not_text"
    BAD_LABEL = "bad_label"
    ZERO_WEIGHT = "zero_weight"


_ROLES = {
    **dict.fromkeys(("user", "human", "prompter"), USER),
    **dict.fromkeys(("assistant", "gpt", "chatgpt", "bot", "model"), ASSISTANT),
    **dict.fromkeys(("system", "developer"), SYSTEM),
    **dict.fromkeys(("tool", "function", "function_call", "observation", "ipython"), Flaw.TOOL),
}
_LISTED = {"messages": "messages", "sharegpt": "conversations", "taskmaster": "utterances", "multiwoz": "turns"}
_PAIRED = {  # the user's column, one that continues it, and the assistant's
    "alpaca": ("instruction", "input", "output"),
    "dolly": ("instruction", "context", "response"),
    "korean_qa": ("prompt", "", "response"),
    "columns": ("", "", ""),
}
_OASST = ("message_id", "parent_id", "text", "role", "lang", "deleted", "review_result")
_ANSWERS = ("chosen", "preferred_output", "completion")
_MEDIA = ("image", "images", "video", "videos", "audio", "audios")
_MARKS = ("label", "kto_tag", "weight", *_MEDIA)
_TEXT_PARTS = ("text", "input_text", "output_text", None)
_WRITTEN_TURNS = re.compile(r"""\s*(\[\s*)?\{\s*["'](role|from|content|value)["']\s*:""")
_TRANSCRIPT = re.compile(r"\n\n(Human|Assistant): ?")  # as in hh-rlhf


class _OddRowError(Exception):
    """Its message quotes no text of the row."""


def read_dialogues(file: InputFile, source: Reading, max_oasst_turns: int) -> Dialogues:
    """Yield a file's dialogues. Raise at its end if most rows did not fit the layout."""
    layout = _Layout(file, source)
    records = read_records(file, layout.columns, odd_too=True)
    yield from _oasst(layout, records, max_oasst_turns) if source.layout == "oasst" else map(layout.read, records)
    if 2 * layout.odd > layout.rows:
        line, problem = layout.first_problem
        counted = (
            f"Rows that do not fit the layout `{source.layout}` of {source.name}: {layout.odd:,} of {layout.rows:,}"
        )
        if layout.speakers:
            found = ", ".join(quotable(file, name) for name, _ in layout.speakers.most_common(8))
            problem = f"these roles are unknown: {found}. Name them as in `roles: {{NAME: user, OTHER: assistant}}`."
        raise bad_line(file.path, line, f"{problem} {counted}.")


class _Layout:
    """Reads the rows of one file, and counts those that are odd."""

    def __init__(self, file: InputFile, source: Reading) -> None:
        self.file, self.source = file, source
        self.roles = _ROLES | ({"system": ASSISTANT} if source.layout == "multiwoz" else {})
        self.roles |= {folded(name): role for name, role in source.roles.items()}
        self.rows, self.odd, self.first_problem = 0, 0, (0, "")
        self.speakers: Counter[str] = Counter()  # the unknown ones
        self._all_text = format_of(file) in ("csv", "sheets")
        self._listed = source.turns or _LISTED.get(source.layout)
        user, self._context, assistant = _PAIRED.get(source.layout, ("prompt", "", ""))
        self._user, self._assistant = source.user or user, source.assistant or assistant
        # Where the recipe names the answer's column, no other stands in for it.
        self._answers = [name for name in (self._assistant, *(() if source.assistant else _ANSWERS)) if name]
        own = [self._listed, self._user, self._context, *self._answers, "system", "history", *_MARKS]
        self.columns = _OASST if source.layout == "oasst" else list(dict.fromkeys(filter(None, own)))

    def read(self, row: tuple[int, RawRow]) -> tuple[int, Turns]:
        (line, record), self.rows = row, self.rows + 1
        try:
            turns = self._dialogue(record)
        except _OddRowError as error:
            return line, self.note(line, str(error))
        if any(role == Flaw.UNKNOWN_ROLE for role, _ in turns):
            self.note(line, "a role is unknown.")
        elif not self._listed and all(_lookup(record, name) is ... for name in self._answers):
            self.note(line, no_column(self.file, record, self._assistant))  # it is dropped as unanswered
        return line, turns

    def note(self, line: int, problem: str) -> Turns:
        self.odd, self.first_problem = self.odd + 1, self.first_problem if self.odd else (line, problem)
        return [(Flaw.MALFORMED, problem)]

    def _dialogue(self, record: RawRow) -> Turns:
        if ODD in record:
            raise _OddRowError(record[ODD])
        answer = _first_of(record, self._answers)
        answered = [] if answer is None else self._side(answer, ASSISTANT)
        if answered and answered[0][0] != ASSISTANT and USER in dict(answered):
            turns = answered  # a preference row's `chosen` may be the whole conversation
        elif self._listed and answer is None:
            turns = self._turn_list(self.field(record, self._listed), self._listed)
        elif self._listed and (listed := _first_of(record, [self._listed, "input.messages"])) is not None:
            turns = self._turn_list(listed, self._listed)
            while turns and turns[-1][0] == ASSISTANT:  # the chosen answer takes its place
                turns.pop()
            turns += answered
        else:
            context = [(USER, _text(record.get(self._context)))] if self._context else []  # joined later
            turns = [*self._side(self.field(record, self._user), USER), *context, *answered]
        return [*self._preamble(record, turns), *turns, *_marks(record)]

    def _preamble(self, record: RawRow, turns: Turns) -> Turns:
        """Return the `system` text beside the turns, and an Alpaca row's `history` of earlier exchanges."""
        history = parsed_cell(record.get("history")) or [] if self.source.layout == "alpaca" else []
        if not isinstance(history, list) or not all(isinstance(pair, list) and len(pair) == 2 for pair in history):
            raise _OddRowError("`history` is not a list of [instruction, answer] pairs.")
        earlier = [(role, _text(text)) for pair in history for role, text in zip((USER, ASSISTANT), pair, strict=True)]
        beside = self.source.layout in ("alpaca", "sharegpt", "messages") and all(role != SYSTEM for role, _ in turns)
        return [(SYSTEM, _text(record["system"])), *earlier] if beside and record.get("system") else earlier

    def _side(self, value: object, role: str) -> Turns:
        """Return the turns of a cell that holds a text, a turn or a list of turns."""
        if isinstance(value, str) and (written := _WRITTEN_TURNS.match(value)) and (self._all_text or written[1]):
            if isinstance(value := parsed_cell(value), str):
                raise _OddRowError("a cell holds turns that do not parse.")
        elif isinstance(value, str) and value.startswith("\n\nHuman:"):
            _, *pieces = _TRANSCRIPT.split(value)
            return [(_ROLES[who.lower()], text) for who, text in zip(pieces[::2], pieces[1::2], strict=True)]
        if isinstance(value, dict | list):
            return self._turn_list(value if isinstance(value, list) else [value], "a cell")
        text = _text(value).lstrip()
        return [
            (
                role,
                text.removeprefix({USER: "Human:", ASSISTANT: "GPT:"}[role])
                if self.source.layout == "korean_qa"
                else text,
            )
        ]

    def _turn_list(self, value: object, column: str) -> Turns:
        if isinstance(turns := parsed_cell(value) or [], str):
            raise _OddRowError(f"`{column}` is text, but not a JSON list of turns.")
        return [each for turn in _objects(turns, column) for each in self.turn(turn)]

    def turn(self, turn: RawRow) -> Turns:
        """Return a turn, followed by its flaw if it has one."""
        if len(turn) == 2 and isinstance(speaker := turn.get("role") or turn.get("from"), str):  # as nearly all are
            said = turn.get("content") or turn.get("value")
            if isinstance(said, str) and (role := self.roles.get(speaker)) in (USER, ASSISTANT):
                return [(role, said)]
        speaker = _text(self.field(turn, "role", "from", "speaker"))
        if (role := self.roles.get(folded(speaker))) is None:
            self.speakers[speaker] += 1
            return [(Flaw.UNKNOWN_ROLE, quotable(self.file, speaker))]
        if role == Flaw.TOOL or turn.get("tool_calls") or turn.get("function_call"):
            return [(Flaw.TOOL, "")]
        content, flaws = self.field(turn, "content", "value", "text", "utterance"), []
        if isinstance(content, list):
            parts = [part if isinstance(part, dict) else {"text": part} for part in content]
            flaws = [
                (Flaw.NOT_TEXT, quotable(self.file, _text(part["type"])))
                for part in parts
                if part.get("type") not in _TEXT_PARTS
            ]
            content = "\n".join(
                _text(self.field(part, "text", "value", "content")) for part in parts if part.get("type") in _TEXT_PARTS
            )
        untrained = _is_zero(turn.get("weight")) or any(_is_false(turn.get(key)) for key in ("train", "training"))
        return [(role, _text(content)), *flaws, *([(Flaw.ZERO_WEIGHT, "")] if untrained and role == ASSISTANT else [])]

    def field(self, record: RawRow, *names: str) -> Any:
        """Return the first of the fields that has a value. One of them must be there, if only as null."""
        if (value := _first_of(record, names)) is None and all(_lookup(record, name) is ... for name in names):
            raise _OddRowError(no_column(self.file, record, names[0]))
        return value


def _marks(record: RawRow) -> Turns:
    """Return the flaws that a row states of itself. A `label` of 0 may be a category, unless beside a `completion`."""
    if record.keys().isdisjoint(_MARKS):
        return []
    label = _is_zero if "completion" in record else _is_false
    flaws = [
        (Flaw.BAD_LABEL, key) for key, is_bad in (("label", label), ("kto_tag", _is_zero)) if is_bad(record.get(key))
    ]
    flaws += [(Flaw.ZERO_WEIGHT, "")] if _is_zero(record.get("weight")) else []
    return [*flaws, *((Flaw.NOT_TEXT, key) for key in _MEDIA if parsed_cell(record.get(key)))]


def _oasst(layout: _Layout, records: RawRows, max_turns: int) -> Dialogues:
    """Yield an example for each valid assistant message, followed to its root. Takes flat messages or whole trees."""
    messages: dict[str, tuple[int, str | None, tuple[str, str], bool]] = {}
    for line, record in records:
        layout.rows += 1
        waiting = [(record["prompt"] if isinstance(record.get("prompt"), dict) else record, record.get("parent_id"))]
        try:
            while waiting:
                message, parent = waiting.pop()
                name, turn = _text(layout.field(message, "message_id")), layout.turn(message)[-1]
                rejected = _flag(message, "deleted") is True or _flag(message, "review_result") is False
                valid = not rejected and layout.field(message, "lang") == layout.source.lang
                messages[name] = line, _text(parent) or None, turn, valid
                waiting += [(reply, name) for reply in reversed(_objects(message.get("replies") or [], "replies"))]
        except _OddRowError as error:
            yield line, layout.note(line, str(error))
    for line, parent, turn, valid in messages.values():
        thread = [turn]
        while valid and parent in messages and len(thread) < max_turns:
            _, parent, earlier, valid = messages[parent]
            thread.append(earlier)
        if turn[0] == ASSISTANT and valid and parent is None:
            yield line, thread[::-1]


def _lookup(record: RawRow, name: str) -> Any:
    return record[name] if name in record else lookup(record, name) if "." in name else ...


def _first_of(record: RawRow, names: Iterable[str]) -> Any:
    for name in names:
        if (value := _lookup(record, name)) is not None and value is not ...:
            return value
    return None


def _objects(value: object, name: str) -> list[RawRow]:
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise _OddRowError(f"`{name}` is not a list of turns.")
    return value


def _is_false(value: object) -> bool:
    """CSV has its booleans and numbers as text."""
    return value is False or (isinstance(value, str) and value.strip().lower() == "false")


def _is_zero(value: object) -> bool:
    return value is not None and bool(re.fullmatch(r"0+(\.0*)?|false", str(value).strip().lower()))


def _flag(record: RawRow, name: str) -> bool | None:
    written = _text(record.get(name)).strip().lower()
    if written not in ("", "true", "false", "1", "0"):
        raise _OddRowError(f"`{name}` is neither true nor false.")
    return written in ("true", "1") if written else None


def _text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):  # a binary column in Parquet; what is not UTF-8 counts as broken text
        return value.decode(errors="replace")
    if isinstance(value, list | dict):
        raise _OddRowError("a list or an object stands where text is expected.")
    return "" if value is None else json.dumps(value) if isinstance(value, bool) else str(value)
