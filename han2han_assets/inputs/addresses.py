"""The names of remote files."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Literal, Self
from urllib.parse import unquote

from han2han_assets.errors import UserError

Root = Literal["hf://datasets/", "hf://", "github://"]  # a Hub dataset, a Hub model, a GitHub repository

_GITHUB = re.compile(r"github://(\w[\w.-]*/\.?[\w-][\w.-]*)(?:@(refs/\w+/[^/]+|[^/]+))?/(.+)", re.ASCII)
_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


def is_remote(name: str) -> bool:
    return name.startswith(("hf://", "github://"))


def is_commit(revision: str) -> bool:
    return bool(_COMMIT.fullmatch(revision))


def is_glob(pattern: str) -> bool:
    return bool(re.search(r"[*?\[]", pattern))


@dataclass(frozen=True)
class Address:
    root: Root
    repository: str
    revision: str  # a branch, a tag or a commit
    path: str

    @classmethod
    def parse(cls, key: str, text: str) -> Self:
        from huggingface_hub import errors, parse_hf_uri  # only now, so that local input never imports the client

        if (found := _GITHUB.fullmatch(text)) and _stays_inside(found[3]):
            if "*" in found[3]:
                raise UserError(f"{key}: {text} is a glob, which GitHub addresses cannot be. Name each file.")
            return cls("github://", found[1], unquote(found[2] or "HEAD"), found[3])
        with suppress(errors.HfUriError):
            if (uri := parse_hf_uri(text)).type == "dataset" and _stays_inside(uri.path_in_repo):
                return cls("hf://datasets/", uri.id, uri.revision or "main", uri.path_in_repo)
        forms = "hf://datasets/owner/name[@revision]/path or github://owner/name[@revision]/path"
        raise UserError(f"{key}: {text} is not the address of a file. Write {forms}.")

    @classmethod
    def of_tokenizer(cls, key: str, name: str) -> Self:
        from huggingface_hub import HfUri, errors

        if is_remote(name):
            return cls.parse(key, name)
        repository, _, revision = name.partition("@")
        with suppress(errors.HfUriError):
            return cls("hf://", HfUri("model", repository).id, revision or "main", "tokenizer.json")
        raise UserError(f"{key}: {name} is not a Hub id. Write owner/name[@revision], or the path of a file.")

    @property
    def repo_type(self) -> str:
        return "dataset" if self.root == "hf://datasets/" else "model"

    @property
    def name(self) -> str:
        return f"{self.root}{self.repository}/{self.path}"

    @property
    def tree(self) -> str:
        """The repository at this revision."""
        return f"{self.root}{self.repository}@{self.revision}"

    @property
    def is_glob(self) -> bool:
        return self.root == "hf://datasets/" and is_glob(self.path)

    def among(self, paths: Sequence[str]) -> list[str]:
        """Return the paths that the glob matches, sorted. One that exists is meant literally, brackets and all."""
        if self.path in paths:
            return [self.path]
        return sorted(path for path in paths if _stays_inside(path) and _matches(self.path.split("/"), path.split("/")))


def _stays_inside(path: str) -> bool:
    return path.isprintable() and not {"", ".", ".."} & set(path.split("/"))


def _matches(pattern: list[str], parts: list[str]) -> bool:
    """Match as on disk: `*` stays within a folder, `**` crosses folders, and neither matches a hidden name."""
    if not pattern or not parts:
        return pattern == parts
    if parts[0].startswith(".") and not pattern[0].startswith("."):
        return False
    if pattern[0] == "**":
        return _matches(pattern[1:] or ["*"], parts) or _matches(pattern, parts[1:])
    return fnmatchcase(parts[0], pattern[0]) and _matches(pattern[1:], parts[1:])
