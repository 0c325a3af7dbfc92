"""What is written down about a stage, beside its rows."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, ValidationError

from han2han_assets.storage.files import FileDigest, fingerprint, write_text

Description = Annotated[str, Field(alias="says")]


class Stored(BaseModel, validate_by_name=True, serialize_by_alias=True):
    """A model that is kept as JSON. An alias is a field's name in format 1."""


class Record(Stored):
    format: Literal[1] = 1

    @classmethod
    def load(cls, path: Path) -> Self | None:
        """None if the file is missing or damaged."""
        try:
            return cls.model_validate_json(path.read_bytes())
        except (FileNotFoundError, ValidationError):
            return None

    def save(self, path: Path) -> None:
        write_text(path, self.model_dump_json(indent=2) + "\n")


class Part(Stored):
    """A pair of files: the rows that a stage kept of one batch, and those that it dropped."""

    name: str
    input_digest: Annotated[str, Field(alias="behind")]  # the identity of the rows that went in
    kept: FileDigest
    dropped: FileDigest
    columns: list[str]  # stored here; the others are found through the row numbers
    amends: dict[str, str] = Field(default_factory=dict)  # a null in one of these stands for that inherited column
    rows_in: int
    rows: int
    weight: int  # bytes of source data behind it, which sizes the next stage's batches
    tallies: dict[str, int]
    groups: dict[str, int]


class Parts(Record):
    """The output of one task: one input file, or one batch."""

    parts: list[Part]


class Layout(Stored):
    columns: tuple[str, ...]
    upstream: tuple[str, ...]  # the stages that it reads, starting with the one whose rows it takes


class StageRecord(Parts):
    fingerprint: str
    upstream: str  # the identity of the tables that it was made from
    reasons: dict[str, str]
    layout: Layout | None = None  # version 0.1.0 left it to the dataset's declaration

    @property
    def identity(self) -> str:
        return identity_of(self.parts)

    def total(self, field: Literal["tallies", "groups"]) -> dict[str, int]:
        counts: Counter[str] = Counter()
        for part in self.parts:
            counts.update(getattr(part, field))
        return dict(sorted(counts.items()))


def identity_of(parts: list[Part]) -> str:
    """By content, so that a stage which is run again to the same effect costs the later ones nothing."""
    return fingerprint([(part.input_digest, part.kept.digest) for part in parts])
