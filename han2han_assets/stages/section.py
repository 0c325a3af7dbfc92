"""The base of each dataset's recipe section, and the types of keys that name inputs."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo, model_validator

REMOTE = re.compile(r"(hf|github)://")
HUB_ID = re.compile(r"\w[\w.-]*/[\w.-]+(@[\w./-]+)?")


class Keys(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _bare_heading(cls, value: Any) -> Any:
        return {} if value is None else value


class Section(Keys):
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
License = Annotated[str | None, Field(max_length=80, pattern=r"^[\w .+/-]*$")]
