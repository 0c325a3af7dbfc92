"""The names of remote files."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Literal, Self, cast
from urllib.parse import unquote

from han2han_assets.errors import UserError

Root = Literal["hf://datasets/", "hf://", "github://"]  # a Hub dataset, a Hub model, a GitHub repository

_REPOSITORY = r"(?P<repository>\w[\w.-]*/\.?[\w-][\w.-]*)"
_FILE = re.compile(
    rf"(?P<root>hf://datasets/|github://){_REPOSITORY}(@(?P<revision>refs/\w+/[^/]+|[^/]+))?/(?P<path>.+)", re.ASCII
)
_TOKENIZER = re.compile(rf"{_REPOSITORY}(@(?P<revision>.+))?", re.ASCII)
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
        found = _FILE.fullmatch(text)
        if not found or not _stays_inside(found["path"]):
            forms = "hf://datasets/owner/name[@revision]/path or github://owner/name[@revision]/path"
            raise UserError(f"{key}: {text} is not the address of a file. Write {forms}.")
        root = cast(Root, found["root"])
        if root == "github://" and "*" in found["path"]:
            raise UserError(f"{key}: {text} is a glob, which GitHub addresses cannot be. Name each file.")
        default = "HEAD" if root == "github://" else "main"
        return cls(root, found["repository"], unquote(found["revision"] or default), found["path"])

    @classmethod
    def of_tokenizer(cls, key: str, name: str) -> Self:
        if is_remote(name):
            return cls.parse(key, name)
        if not (found := _TOKENIZER.fullmatch(name)):
            raise UserError(f"{key}: {name} is not a Hub id. Write owner/name[@revision], or the path of a file.")
        return cls("hf://", found["repository"], found["revision"] or "main", "tokenizer.json")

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
        """The paths that the glob matches, sorted. One that exists is meant literally, brackets and all."""
        if self.path in paths:
            return [self.path]
        return sorted(path for path in paths if _stays_inside(path) and _matches(self.path.split("/"), path.split("/")))


def _stays_inside(path: str) -> bool:
    return path.isprintable() and not {"", ".", ".."} & set(path.split("/"))


def _matches(pattern: list[str], parts: list[str]) -> bool:
    """As on disk: `*` stays within a folder, `**` crosses folders, and neither matches a hidden name."""
    if not pattern or not parts:
        return pattern == parts
    if parts[0].startswith(".") and not pattern[0].startswith("."):
        return False
    if pattern[0] == "**":
        return _matches(pattern[1:] or ["*"], parts) or _matches(pattern, parts[1:])
    return fnmatchcase(parts[0], pattern[0]) and _matches(pattern[1:], parts[1:])
