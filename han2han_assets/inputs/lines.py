"""Reads a file, compressed or not, as blocks of whole lines."""

import codecs
import io
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from han2han_assets.errors import UserError

BLOCK_BYTES = 8 << 20
MAX_LINE_BYTES = 256 << 20
COMPRESSED = {".gz": "gzip", ".zst": "zstd", ".bz2": "bz2"}


def bad_line(path: Path, line: int, problem: str) -> UserError:
    """Never quotes the line, which may be private."""
    return UserError(f"{path}, line {line}: {problem}")


@dataclass(frozen=True)
class Block:
    path: Path
    first_line: int
    line_count: int
    data: bytes

    def text(self) -> str:
        try:
            return self.data.decode()
        except UnicodeDecodeError as error:
            line = self.first_line + self.data.count(b"\n", 0, error.start)
            if self.data.startswith(b"PK\x03\x04"):
                raise UserError(
                    f"{self.path} is a spreadsheet or a zip archive. Save it as CSV UTF-8, or unpack it."
                ) from None
            if self.data.startswith(b"PAR1"):
                raise UserError(f"{self.path} is a Parquet file. End its name in .parquet.") from None
            raise bad_line(self.path, line, "not UTF-8. Save the file as UTF-8.") from None

    def filled_lines(self) -> list[tuple[int, bytes]]:
        return [(number, line) for number, line in enumerate(self.data.split(b"\n"), self.first_line) if line.strip()]


def read_blocks(path: Path) -> Iterator[Block]:
    """`.gz`, `.zst` and `.bz2` files are decompressed; a byte-order mark is skipped."""
    line = 1
    try:
        with _open(path) as stream:
            while data := stream.read(BLOCK_BYTES):
                data += stream.readline(MAX_LINE_BYTES + 1)
                start_of_last = data.rfind(b"\n", 0, -1) + 1
                if len(data) - start_of_last > MAX_LINE_BYTES:
                    problem = f"longer than the limit of {MAX_LINE_BYTES >> 20} MiB. Write one row on each line."
                    raise bad_line(path, line + data.count(b"\n", 0, start_of_last), problem)
                count = int(np.count_nonzero(np.frombuffer(data, np.uint8)[:-1] == ord("\n"))) + 1
                yield Block(path, line, count, data.removeprefix(codecs.BOM_UTF8))
                line += count
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise UserError(f"{path} cannot be read: {os.strerror(error.errno or 0)}.") from None
    except OSError as error:
        raise UserError(f"{path} is cut off or damaged after line {line - 1}: {error}") from None


def _open(path: Path) -> io.BufferedReader:
    if codec := COMPRESSED.get(path.suffix.lower()):
        return io.BufferedReader(pa.input_stream(str(path), codec))
    return path.open("rb")


def read_text(path: Path) -> str:
    return "".join(block.text() for block in read_blocks(path))
