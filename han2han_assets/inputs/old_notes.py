"""Reads the notes that earlier versions kept beside the client's cache. Nothing writes them now.

Those versions fetched by commit, so a cache that they filled has no branch, listing or card of its own to build from.
"""

from pathlib import Path

from huggingface_hub import constants
from pydantic import BaseModel, Field, ValidationError

from han2han_assets.storage.files import FileDigest, fingerprint


class Note(BaseModel):
    """Of a `snapshot`, the first three fields; of a `download`, the last."""

    commit: str | None = None
    files: list[str] | None = None
    license: str | None = None
    checksum: FileDigest | None = Field(default=None, alias="seal")


def read_note(kind: str, subject: str) -> Note:
    """Return the note, or an empty one."""
    path = Path(constants.HF_ASSETS_CACHE).expanduser() / "han2han/notes" / kind / f"{fingerprint(subject)}.json"
    try:
        return Note.model_validate_json(path.read_bytes())
    except (OSError, ValidationError):
        return Note()
