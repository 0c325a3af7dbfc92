"""What we remember about remote files beside the client's cache, so that any output folder can be built offline."""

from contextlib import suppress
from pathlib import Path
from typing import Self

from huggingface_hub import constants
from pydantic import BaseModel, ValidationError

from han2han_assets.storage.files import FileDigest, fingerprint, write_text


def assets_folder() -> Path:
    """Ours within the client's cache for other files than the Hub's."""
    return Path(constants.HF_ASSETS_CACHE).expanduser().resolve() / "han2han"


class Note(BaseModel):
    @classmethod
    def recall(cls, subject: str) -> Self | None:
        try:
            return cls.model_validate_json(cls._path(subject).read_bytes())
        except (OSError, ValidationError):
            return None

    def remember(self, subject: str) -> None:
        with suppress(OSError):  # a read-only cache still serves
            write_text(self._path(subject), self.model_dump_json())

    @classmethod
    def _path(cls, subject: str) -> Path:
        return assets_folder() / "notes" / cls.__name__.lower() / f"{fingerprint(subject)}.json"


class Snapshot(Note):
    """A repository at one revision."""

    commit: str
    files: list[str] | None = None  # None unless the Hub has described this dataset
    license: str | None = None


class Download(Note):
    """A file as it was when it arrived."""

    checksum: FileDigest
