"""An input file, fixed by its content."""

import json
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, Field

from han2han_assets.errors import UserError
from han2han_assets.storage.files import FileDigest

PRIVATE = "(private)"  # in place of a leakage input's name

Options = TypeVar("Options", bound=BaseModel)


def _from_pairs(options: Any) -> Any:
    """Read the options of version 0.1.0: pairs of texts, some of them JSON."""
    if isinstance(options, dict):
        return options
    return {name: json.loads(text) if text.startswith(("{", "[")) else text for name, text in options}


class InputFile(BaseModel, frozen=True, validate_by_name=True, serialize_by_alias=True):
    """A file, and what the user states of how to read it."""

    path: Path
    charset: str | None = None  # of text that is not UTF-8
    rows: str | None = None  # the JSON key or the sheet that holds the rows
    private: bool = False  # so that no message quotes what may be its first row


class Pin(InputFile, frozen=True):
    """One input file, fixed by its content."""

    name: str  # free of local paths: a file name or a remote address
    checksum: Annotated[FileDigest, Field(alias="seal")]
    repository: str | None = None
    revision: str | None = None
    license: str | None = None  # as a Hub repository declares it
    asked: tuple[str, str] | None = None  # the remote tree and the path or glob that the recipe named
    options: Annotated[dict[str, Any], BeforeValidator(_from_pairs)] = {}  # how it is read, where files differ

    def __hash__(self) -> int:
        return hash((self.path, self.checksum.digest))

    @property
    def identity(self) -> tuple[object, ...]:
        return self.name, self.checksum.digest, self.revision, self.license, self.options, self.charset, self.rows

    def reads_as(self, other: "Pin") -> bool:
        """Whether both have the same content, and are to be read in the same way."""
        ours, theirs = ((pin.checksum.digest, pin.options, pin.charset, pin.rows) for pin in (self, other))
        return ours == theirs

    def with_options(self, options: BaseModel) -> "Pin":
        return self.model_copy(update={"options": options.model_dump(mode="json")})

    def options_as(self, model: type[Options]) -> Options:
        return model.model_validate(self.options)

    def verify(self) -> None:
        if not self.checksum.holds(self.path):
            file = f"The cached copy of {self.name}" if self.repository else self.path
            raise UserError(f"{file} has changed or gone since it was pinned. Run `han2han build` again.")


Pins = tuple[Pin, ...]
Inputs = dict[str, Pin | Pins]


def pins_of(value: Pin | tuple[Pin, ...]) -> tuple[Pin, ...]:
    return (value,) if isinstance(value, Pin) else value


def all_pins(inputs: Inputs) -> list[Pin]:
    return [pin for value in inputs.values() for pin in pins_of(value)]
