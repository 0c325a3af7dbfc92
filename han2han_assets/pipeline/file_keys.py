"""The types of the recipe keys that name files, and how those files are pinned."""

import glob
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    PlainSerializer,
    SerializationInfo,
    Tag,
    ValidationInfo,
    model_validator,
)

from han2han_assets.inputs.addresses import is_remote
from han2han_assets.inputs.pins import Pin, Pins
from han2han_assets.inputs.resolver import Resolver

HUB_ID = re.compile(r"\w[\w.-]*/[\w.-]+(@[\w./-]+)?")
IMPORT_PATH = re.compile(r"(/.*/)?(?P<top>\w+)(\.\w+)*:\w+(\.\w+)*")

FolderOf = Callable[[str], Path]  # the context of validation: where a relative path starts


@dataclass(frozen=True)
class Pinned:
    """Marks a key as an input of its own name, by the `Resolver` method that pins it."""

    method: Literal["files", "tokenizer"]


def _folder(name: str, info: ValidationInfo) -> Path:
    return info.context(name) if info.context else Path.cwd()


def _location(name: str, info: ValidationInfo) -> str:
    # Unlike pathlib's, this leaves an unknown ~user as it is.
    return name if is_remote(name) else str(_folder(name, info) / os.path.expanduser(name))  # noqa: PTH111


def _tokenizer(name: str, info: ValidationInfo) -> str:
    path = _location(name, info)
    return name if HUB_ID.fullmatch(name) and not name.endswith(".json") and not Path(path).exists() else path


def import_path(name: str, info: ValidationInfo) -> str:
    """Return `module:name`, after the recipe's folder if the module lies there."""
    if not (found := IMPORT_PATH.fullmatch(name)):
        raise ValueError("should be module:name")
    top = _folder(name, info) / found["top"]
    return str(top.parent / name) if top.is_dir() or top.with_suffix(".py").is_file() else name


def _local(value: str, info: SerializationInfo) -> str:
    """Apply the context of serialization, a function, to each local path."""
    return info.context(value) if info.context and re.match(r"/(?!\*)", value) else value


def as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | dict) else value


def _charset(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise ValueError("should be a text encoding, such as cp949 or utf-16") from None
    return name


MaybeLocal = Annotated[str, Field(min_length=1), PlainSerializer(_local)]
Location = Annotated[MaybeLocal, AfterValidator(_location)]
ImportPath = Annotated[MaybeLocal, AfterValidator(import_path)]
TokenizerName = Annotated[MaybeLocal, AfterValidator(_tokenizer), Pinned("tokenizer")]


class Keys(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _bare_heading(cls, value: Any) -> Any:
        return {} if value is None else value

    def local_paths(self, *keys: str) -> list[str]:
        """Return the local paths and globs under these keys, or under all."""
        paths: dict[str, str] = {}
        self.model_dump(include=set(keys) or None, context=lambda path: paths.setdefault(path, path))
        return list(paths)


class Format(Keys):
    """What a recipe may state, beside any `files`, of how to read them."""

    charset: Annotated[str, AfterValidator(_charset)] | None = None
    """The encoding of `files`, if not UTF-8. Korean Excel writes cp949."""
    rows: str | None = None
    """The JSON key, or the sheet, that holds the rows of `files`."""


class FileGroup(Format):
    files: Annotated[list[Location], BeforeValidator(as_list), Field(min_length=1)]


_Entry = Annotated[
    Annotated[Location, Tag("path")] | Annotated[FileGroup, Tag("group")],
    Discriminator(lambda entry: "group" if isinstance(entry, dict | FileGroup) else "path"),
]
Entries = Sequence[str | FileGroup]
Files = Annotated[list[_Entry], BeforeValidator(as_list), Pinned("files")]
SomeFiles = Annotated[Files, Field(min_length=1)]


def patterns_of(entries: Entries) -> list[str]:
    return [pattern for entry in entries for pattern in ([entry] if isinstance(entry, str) else entry.files)]


def pin_files(
    resolver: Resolver, key: str, files: Entries, charset: str | None = None, rows: str | None = None, **options: bool
) -> Pins:
    """Pin a key's files, each with the `charset` and `rows` of its own group, or else with these."""
    groups = [entry for entry in files if isinstance(entry, FileGroup)]
    stated = {pin.path: group for group in groups for pin in resolver.files(key, group.files, **options)}

    def described(pin: Pin) -> Pin:
        own = stated.get(pin.path) or Format()
        return pin.model_copy(update={"charset": own.charset or charset, "rows": own.rows or rows})

    return tuple(map(described, resolver.files(key, patterns_of(files), **options)))


def module_files(name: str) -> list[Path]:
    """Return the source of an import path's module or package, if it lies beside the recipe."""
    if not ((found := IMPORT_PATH.fullmatch(name)) and Path(name).is_absolute()):
        return []
    top = Path(name).parent / found["top"]
    return [path for path in (top.with_suffix(".py"), *sorted(top.rglob("*.py"))) if path.is_file()]


def stamp(name: str) -> str:
    """Return a path, glob or import path with the sizes and times of its files."""
    path = Path(name)
    root = next(folder for folder in path.parents if folder.is_dir())
    matches = glob.glob(str(path.relative_to(root)), root_dir=root, recursive=True)  # noqa: PTH207
    files = [path] if path.exists() else [root / match for match in sorted(matches)]
    files += sorted(path.rglob("*.txt")) if path.is_dir() else module_files(name)
    return str([name, *((file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.exists())])
