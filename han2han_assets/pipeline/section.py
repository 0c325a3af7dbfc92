"""The base of each dataset's recipe section, and the types of keys that name inputs."""

import difflib
import os
import re
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo, model_validator

from han2han_assets.inputs.upstreams import KNOWN, known

REMOTE = re.compile(r"(hf|github)://")
HUB_ID = re.compile(r"\w[\w.-]*/[\w.-]+(@[\w./-]+)?")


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

    source_keys: ClassVar[tuple[str, ...]]  # the keys that name inputs, which the sample supplies itself
    other_pinned_keys: ClassVar[tuple[str, ...]] = ()

    def pinned(self) -> dict[str, Any]:
        """The keys that decide what the head asset pins."""
        return self.model_dump(mode="json", include={*self.source_keys, *self.other_pinned_keys})

    def reads_the_cards_files(self) -> bool:
        """Whether the files are the default ones, or local files of the same names."""

        def names(section: Section) -> list[str]:
            return [Path(name).name for name in getattr(section, "files", ())]

        return names(self) == names(type(self)())

    def copies_the_upstream(self) -> bool:
        """Whether the local files are stated to be those of the default files' repository."""
        default = "".join(getattr(type(self)(), "files", ())[:1]).lower()
        return bool(self.copy_of and re.search(f"/{re.escape(self.copy_of.lower())}[@/]", default))

    def portable(self, sample: bool = False) -> dict[str, Any]:
        """The keys with file names in place of local paths. A sample's name no sources."""
        keys = self.model_dump(mode="json", exclude=set(self.source_keys) if sample else None)
        return keys | {key: _without_paths(value) for key, value in self.pinned().items() if key in keys}


def _without_paths(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_paths(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_paths(item) for item in value]
    return Path(value).name if isinstance(value, str) and value.startswith("/") else value


def _beside_recipe(name: str, info: ValidationInfo) -> str:
    # Unlike pathlib's, this leaves an unknown ~user as it is.
    return name if REMOTE.match(name) else str((info.context or Path.cwd()) / os.path.expanduser(name))  # noqa: PTH111


def _tokenizer(name: str, info: ValidationInfo) -> str:
    path = _beside_recipe(name, info)
    return name if HUB_ID.fullmatch(name) and not name.endswith(".json") and not Path(path).exists() else path


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _not_a_switch(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


Location = Annotated[str, Field(min_length=1), AfterValidator(_beside_recipe)]
Files = Annotated[list[Location], BeforeValidator(_as_list)]
SomeFiles = Annotated[Files, Field(min_length=1)]
TokenizerName = Annotated[str, Field(min_length=1), AfterValidator(_tokenizer)]
Whole = Annotated[int, BeforeValidator(_not_a_switch), Field(ge=0, lt=2**31)]
Size = Annotated[Whole, Field(ge=1)]
Share = Annotated[float, BeforeValidator(_not_a_switch), Field(ge=0, le=1)]
