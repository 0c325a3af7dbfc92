"""The one turn structure, and the masking and encoding of dialogues in it."""

from dataclasses import dataclass

import polars as pl

from han2han_assets.korean.scripts import WHITESPACE, comparison_key, composed
from han2han_assets.text import chat
from han2han_assets.text.chat import ASSISTANT, SYSTEM, USER, dialogues_of, is_blank, plain_text, turns_of

PLACEHOLDER = r"^\s*[(\[](?i:deleted|removed)[)\]]\s*$"  # what Taskmaster and others leave of a turn

_role, _content = pl.col("role"), pl.col("content")


def joined(dialogues: pl.Series) -> pl.Series:
    """Without blank turns and placeholders, and with one speaker's consecutive turns as one."""
    return dialogues_of(_join(_filled_turns(dialogues)), len(dialogues))


def structured(dialogues: pl.Series) -> pl.Series:
    """Joined, and trimmed to run from the first user turn to the last assistant turn. An opening system turn stays."""
    begun = pl.col("begun")
    unfinished = ((_role == ASSISTANT) & begun).cum_max(reverse=True).over("dialogue")
    turns = _filled_turns(dialogues).with_columns(begun=(_role == USER).cum_max().over("dialogue"))
    return dialogues_of(_join(turns.filter(unfinished & (begun | (_role == SYSTEM)))), len(dialogues))


def _filled_turns(dialogues: pl.Series) -> pl.DataFrame:
    """Trimmed, and composed: the Korean words that the masking looks for do not match decomposed Hangul."""
    turns = turns_of(dialogues).filter(~is_blank(_content), ~_content.str.contains(PLACEHOLDER))
    return turns.with_columns(composed(turns["content"].str.strip_chars(WHITESPACE)))


def _join(turns: pl.DataFrame) -> pl.DataFrame:
    runs = turns.group_by(run=pl.struct("dialogue", "role").rle_id(), maintain_order=True)
    return runs.agg(pl.col("dialogue", "role").first(), _content.str.join("\n\n"))


def exact_key(messages: pl.Expr) -> pl.Expr:
    return messages.list.eval(chat.role + "\0" + chat.content).list.join("\0")


def similarity_key(dialogues: pl.Series) -> pl.Series:
    """Without the system turn: a long one that many dialogues share would make them all look alike."""
    spoken = dialogues.to_frame("messages").select(plain_text(pl.col("messages").list.filter(chat.role != SYSTEM)))
    return comparison_key(spoken.to_series())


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
