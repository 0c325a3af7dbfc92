"""The base of each dataset's recipe section, and the types of keys that name inputs."""

import difflib
import glob
import os
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

import polars as pl
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    SerializationInfo,
    ValidationInfo,
    model_validator,
)

from han2han_assets.inputs.addresses import is_remote
from han2han_assets.inputs.upstreams import KNOWN, known
from han2han_assets.text import pii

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


def parse_sql(sql: str) -> pl.Expr:
    """Return the expression, with a bare `user` as the column of that name, though SQL reserves the word."""
    return pl.sql_expr(re.sub(r"""('[^']*'|"[^"]*")|\buser\b""", lambda found: found[1] or '"user"', sql))


def masked_rule(rule: str) -> str:
    """Return a filter as it may be published: it may name the very number that it is there to remove."""
    return str(pii.mask(pl.Series([rule]), pii.KINDS).item())


def _condition(text: str, info: ValidationInfo) -> str:
    if IMPORT_PATH.fullmatch(text):
        return import_path(text, info)
    try:
        parse_sql(text)
    except pl.exceptions.PolarsError as error:
        raise ValueError(f"should be an SQL condition or module:function: {str(error).splitlines()[0]}") from None
    return text


def _local(value: str, info: SerializationInfo) -> str:
    """Apply the context of serialization, a function, to each local path."""
    return info.context(value) if info.context and re.match(r"/(?!\*)", value) else value


def as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _not_a_switch(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


MaybeLocal = Annotated[str, Field(min_length=1), PlainSerializer(_local)]
Location = Annotated[MaybeLocal, AfterValidator(_location)]
ImportPath = Annotated[MaybeLocal, AfterValidator(import_path)]
Files = Annotated[list[Location], BeforeValidator(as_list), Pinned("files")]
SomeFiles = Annotated[Files, Field(min_length=1)]
TokenizerName = Annotated[MaybeLocal, AfterValidator(_tokenizer), Pinned("tokenizer")]
Whole = Annotated[int, BeforeValidator(_not_a_switch), Field(ge=0, lt=2**31)]
Size = Annotated[Whole, Field(ge=1)]
Share = Annotated[float, BeforeValidator(_not_a_switch), Field(ge=0, le=1)]


class Keys(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _bare_heading(cls, value: Any) -> Any:
        return {} if value is None else value


class Terms(Keys):
    """What a recipe states of where its files come from."""

    license: Annotated[str | None, Field(max_length=80, pattern=r"^[\w .+/-]*$")] = None
    """The licence of local files, and of a repository that states none. Files without one are never published."""
    copy_of: Annotated[str | None, Field(pattern=r"^\w[\w.-]*/[\w.-]+$")] = None
    """The repository, as owner/name, that the local files are a copy of. They get its licence and credit."""

    @model_validator(mode="after")
    def _one_licence(self) -> Self:
        if self.copy_of and not known(self.copy_of) and not self.license:
            names = [upstream.repository for upstream in KNOWN.values()]
            close = "".join(f", or did you mean {name}?" for name in difflib.get_close_matches(self.copy_of, names, 1))
            raise ValueError(f"the licence of {self.copy_of} is not known here. State it with `license`{close}")
        if known(self.copy_of) and self.license:
            raise ValueError(f"a copy of {self.copy_of} has that repository's terms. Remove `license` or `copy_of`")
        return self


class Section(Terms):
    """A dataset's keys. With no key set, it is the original card's recipe."""

    source_keys: ClassVar[tuple[str, ...]] = ()  # the keys that the sample supplies itself

    filters: dict[Annotated[str, Field(pattern=r"^\w{1,60}$")], Annotated[MaybeLocal, AfterValidator(_condition)]] = {}
    """Your own filters by name. Each drops the rows where its SQL condition, or its module:function, is true."""
    exclude: Files = Field(default_factory=list)
    """Tables of rows to drop, such as `han2han rows` writes."""

    def reads_the_cards_files(self) -> bool:
        """Whether the files are the default ones, or local files of the same names."""

        def names(section: Section) -> list[str]:
            return [Path(name).name for name in getattr(section, "files", ())]

        return names(self) == names(type(self)())

    def copies_the_upstream(self) -> bool:
        """Whether the local files are stated to be those of the default files' repository."""
        default = "".join(getattr(type(self)(), "files", ())[:1]).lower()
        return bool(self.copy_of and re.search(f"/{re.escape(self.copy_of.lower())}[@/]", default))

    def by_file_names(self) -> dict[str, Any]:
        """Return the keys with file names in place of local paths."""
        return self.model_dump(mode="json", context=lambda path: Path(path).name)

    def portable(self, sample: bool = False) -> dict[str, Any]:
        """Return the keys as a release gives them. A sample's name no sources."""
        keys = {key: value for key, value in self.by_file_names().items() if not (sample and key in self.source_keys)}
        return keys | {"filters": {name: masked_rule(rule) for name, rule in keys["filters"].items()}}

    def stamped(self, keys: Collection[str]) -> dict[str, Any]:
        """Return these keys with the sizes and times of the local files that they name."""
        return self.model_dump(mode="json", include=set(keys), context=_stamp)


def _stamp(name: str) -> str:
    path = Path(name)
    if IMPORT_PATH.fullmatch(name):
        path = path.parent / f"{path.name.partition(':')[0].replace('.', '/')}.py"
    root = next(folder for folder in path.parents if folder.is_dir())
    matches = glob.glob(str(path.relative_to(root)), root_dir=root, recursive=True)  # noqa: PTH207
    files = [path] if path.exists() else [root / match for match in sorted(matches)]
    return str([name, *((file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.exists())])
