"""Reads the items of a JSON array, or JSON values that follow each other, one at a time."""

import json
import re
from collections.abc import Iterator
from typing import IO, Any

from han2han_assets.errors import UserError
from han2han_assets.inputs import lines
from han2han_assets.inputs.json_lines import DECODER, ends_early, not_json
from han2han_assets.inputs.pins import InputFile

_FILLED = re.compile(r"[^ \t\r\n\ufeff]")


def read_values(file: InputFile) -> Iterator[Any]:
    with lines.opened(file, as_text=True) as stream:
        window = _Window(file, stream)
        if not window.skip("["):
            while window.peek():
                yield window.value()
            return
        while not window.skip("]"):
            yield window.value()
            if not window.skip(",") and window.peek() != "]":
                raise window.refusal("Expecting ',' delimiter")
        if window.peek():
            raise window.refusal("Extra data")


class _Window:
    """The text from the value that is being read on."""

    def __init__(self, file: InputFile, stream: IO[str]) -> None:
        self._path, self._stream = file.path, stream
        self._text, self._at, self._line = "", 0, 1

    def peek(self) -> str:
        """Return the next character that is no space, or nothing at the end."""
        while not (found := _FILLED.search(self._text, self._at)):
            self._at = len(self._text)
            if not self._extend():
                return ""
        self._at = found.start()
        return found[0]

    def skip(self, mark: str) -> bool:
        if found := self.peek() == mark:
            self._at += 1
        return found

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, self._at = DECODER.raw_decode(self._text, self._at)
            except (ValueError, RecursionError) as error:
                line = self._line
                if not (isinstance(error, json.JSONDecodeError) and ends_early(error) and self._extend()):
                    raise not_json(self._path, line, error) from None
            else:
                return value

    def refusal(self, problem: str) -> UserError:
        return not_json(self._path, self._line, json.JSONDecodeError(problem, self._text, self._at))

    def _extend(self) -> bool:
        self._line += self._text.count("\n", 0, self._at)
        self._text, self._at = self._text[self._at :], 0
        # Growing fourfold, a large value is parsed only a few times.
        room = lines.MAX_LINE_BYTES - len(self._text)
        more = self._stream.read(max(min(3 * len(self._text), room), lines.BLOCK_BYTES))
        if more and room <= 0:
            limit = f"the limit of {lines.MAX_LINE_BYTES >> 20} Mi characters"
            problem = f"one JSON value runs past {limit}. Write the rows as JSON Lines, or as a bare array."
            raise lines.bad_line(self._path, self._line, problem)
        self._text += more
        return bool(more)
