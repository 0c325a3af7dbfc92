"""The one turn structure, and the comparison and encoding of dialogues in it."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from han2han_assets.datasets.keural.content import Repair
from han2han_assets.korean.scripts import WHITESPACE, composed
from han2han_assets.text import chat
from han2han_assets.text.chat import ASSISTANT, SYSTEM, USER, dialogues_of, is_blank, plain_text, turns_of

PLACEHOLDER = r"^\s*[(\[](?i:deleted|removed)[)\]]\s*$"  # what Taskmaster and others leave of a turn

COMPARED = (ASSISTANT, USER)  # near-duplicates are alike in what both say, whatever their system turns

_role, _content = pl.col("role"), pl.col("content")
_is_filled = ~is_blank(_content) & ~_content.str.contains(PLACEHOLDER)


def joined(dialogues: pl.Series) -> pl.Series:
    """Without blank turns and placeholders, and with one speaker's consecutive turns as one."""
    return dialogues_of(_join(_filled_turns(dialogues)), len(dialogues))


def structured(dialogues: pl.Series, repairs: Mapping[str, Repair]) -> pl.Series:
    """Return a struct of the `messages` and, for each repair, whether it changed them.

    They are joined, and run from the first user turn to the last assistant turn. An opening system turn stays.
    """
    turns, everyone, changed = _filled_turns(dialogues), pl.int_range(len(dialogues), eager=True), {}
    turns = turns.filter(_role.is_in([SYSTEM, USER, ASSISTANT]))
    for name, repair in repairs.items():
        contents = repair(turns)
        changed[name] = everyone.is_in(turns["dialogue"].filter(contents != turns["content"]).implode())
        turns = turns.with_columns(content=contents).filter(_is_filled)
    begun = pl.col("begun")
    unfinished = ((_role == ASSISTANT) & begun).cum_max(reverse=True).over("dialogue")
    turns = turns.with_columns(begun=(_role == USER).cum_max().over("dialogue"))
    messages = dialogues_of(_join(turns.filter(unfinished & (begun | (_role == SYSTEM)))), len(dialogues))
    return pl.DataFrame({"messages": messages, **changed}).to_struct()


def _filled_turns(dialogues: pl.Series) -> pl.DataFrame:
    """Trimmed, and composed: the rules' Korean words do not match decomposed Hangul."""
    turns = turns_of(dialogues).filter(_is_filled)
    return turns.with_columns(composed(turns["content"].str.strip_chars(WHITESPACE)))


def _join(turns: pl.DataFrame) -> pl.DataFrame:
    turns = turns.with_columns(run=pl.struct("dialogue", "role").rle_id())
    if turns["run"].is_unique().all():
        return turns
    return turns.group_by("run", maintain_order=True).agg(pl.col("dialogue", "role").first(), _content.str.join("\n\n"))


def exact_key(messages: pl.Expr) -> pl.Expr:
    return messages.list.eval(chat.role + "\0" + chat.content).list.join("\0")


def said_by(speaker: str, dialogues: pl.Series) -> pl.Series:
    """All that one speaker says."""
    spoken = dialogues.to_frame("messages").select(plain_text(pl.col("messages").list.filter(chat.role == speaker)))
    return spoken.to_series()


@dataclass(frozen=True)
class Encoding:
    before_answer: str
    after_answer: str
    reserved: tuple[str, ...] = ()
    start: str = "<｜begin▁of▁sentence｜>"
    user: str = "<｜User｜>"
    assistant: str = "<｜Assistant｜>"

    @property
    def control_tokens(self) -> list[str]:
        tokens = (self.start, self.user, self.assistant, self.before_answer, self.after_answer, *self.reserved)
        return [token for token in tokens if token]

    def encode(self, messages: pl.Expr) -> pl.Expr:
        before = chat.role.replace_strict({USER: self.user, ASSISTANT: self.assistant + self.before_answer}, default="")
        after = chat.role.replace_strict({ASSISTANT: self.after_answer}, default="")
        return self.start + messages.list.eval(before + chat.content + after).list.join("")


ENCODINGS = {
    "deepseek": Encoding("</think>", "<｜end▁of▁sentence｜>", reserved=("<think>",)),
    "eot": Encoding("", "<|EOT|>"),
}
