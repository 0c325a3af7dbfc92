"""Reads a file, compressed or not, as blocks of whole lines."""

import codecs
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa

from han2han_assets.errors import UserError
from han2han_assets.inputs.pins import InputFile

BLOCK_BYTES = 8 << 20
_TEXT_BYTES = 1 << 16  # most texts are small, and a larger buffer costs more than reading them
MAX_LINE_BYTES = 256 << 20
COMPRESSED = {".gz": "gzip", ".zst": "zstd", ".bz2": "bz2"}
NOT_UTF8 = "not UTF-8. Save it as UTF-8, or give its `charset` beside its `files`: Korean Excel writes cp949."


def bad_line(path: Path, line: int, problem: str) -> UserError:
    """Never quotes the line, which may be private."""
    return UserError(f"{path}, line {line}: {problem}")


@dataclass(frozen=True)
class Block:
    path: Path
    first_line: int
    initials: np.ndarray  # each line's first byte
    data: bytes

    def text(self) -> str:
        try:
            return self.data.decode()
        except UnicodeDecodeError as error:
            line = self.first_line + self.data.count(b"\n", 0, error.start)
            if self.data.startswith(b"PK\x03\x04"):
                raise UserError(f"{self.path} is a spreadsheet or an archive. Name it .xlsx, or unpack it.") from None
            if self.data.startswith(b"PAR1"):
                raise UserError(f"{self.path} is a Parquet file. End its name in .parquet.") from None
            raise bad_line(self.path, line, NOT_UTF8) from None

    def filled_lines(self) -> list[tuple[int, bytes]]:
        return [(number, line) for number, line in enumerate(self.data.split(b"\n"), self.first_line) if line.strip()]


@contextmanager
def opened(file: InputFile, *, as_text: bool = False) -> Iterator[IO[Any]]:
    """Yield the file's bytes, or its text. `.gz`, `.zst` and `.bz2` files are decompressed."""
    path, codec = file.path, COMPRESSED.get(file.path.suffix.lower())
    try:
        with io.BufferedReader(pa.input_stream(str(path), codec)) if codec else path.open("rb") as stream:
            yield io.TextIOWrapper(stream, file.charset or "utf-8", newline="\n") if as_text else stream
    except UnicodeError:
        wrong = f"not {file.charset}. Correct its `charset`, or remove that key if it is UTF-8."
        raise UserError(f"{path} is {wrong if file.charset else NOT_UTF8}") from None
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise UserError(f"{path} cannot be read: {os.strerror(error.errno or 0)}.") from None
    except OSError as error:
        raise UserError(f"{path} is cut off or damaged: {error}") from None


def read_blocks(file: InputFile, size: int = 0) -> Iterator[Block]:
    """Yield blocks in UTF-8, without a byte-order mark."""
    line = 1
    with opened(file, as_text=bool(file.charset)) as stream:
        while read := stream.read(size or BLOCK_BYTES):
            read += stream.readline(MAX_LINE_BYTES + 1)
            data = read.encode() if isinstance(read, str) else read
            start_of_last = data.rfind(b"\n", 0, -1) + 1
            if len(data) - start_of_last > MAX_LINE_BYTES:
                problem = f"longer than the limit of {MAX_LINE_BYTES >> 20} MiB. Write one row on each line."
                raise bad_line(file.path, line + data.count(b"\n", 0, start_of_last), problem)
            data = data.removeprefix(codecs.BOM_UTF8)
            codes = np.frombuffer(data, np.uint8)
            initials = np.append(codes[:1], codes[np.flatnonzero(codes[:-1] == ord("\n")) + 1])
            yield Block(file.path, line, initials, data)
            line += len(initials)


def read_text(file: InputFile) -> str:
    """Return a file's whole text, with plain newlines."""
    text = "".join(block.text() for block in read_blocks(file, _TEXT_BYTES))
    if "\0" in text:  # as in UTF-16 that happens to decode
        raise UserError(f"{file.path} is {NOT_UTF8}")
    return text.replace("\r\n", "\n").replace("\r", "\n")
