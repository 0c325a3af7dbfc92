"""The two transcription tasks, as the pool's card words them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Direction:
    name: str
    title: str
    system: str
    given: str  # the column that the model sees
    wanted: str  # the column that it should write


TO_HANJA = Direction("hangul_to_hanja", "Hangul to Hanja", "한글을 한자로 전사하시오:", "transcription", "target")
TO_HANGUL = Direction("hanja_to_hangul", "Hanja to Hangul", "한자를 한글로 전사하시오:", "target", "transcription")
DIRECTIONS = {way.name: way for way in (TO_HANJA, TO_HANGUL)}


def last_turn(conversation: object, role: str) -> str | None:
    """Return the text of a role's last turn in a list of messages, if it has one."""
    for turn in reversed(conversation) if isinstance(conversation, list | tuple) else ():
        if isinstance(turn, dict) and turn.get("role", role) == role:
            content = turn.get("content") or ""
            parts = content if isinstance(content, list) else [content]
            return "".join(str(part.get("text") or "" if isinstance(part, dict) else part) for part in parts)
    return None
