"""The base of each dataset's recipe section."""

import difflib
import re
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

import polars as pl
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationInfo,
    model_validator,
)

from han2han_assets.inputs.pins import Inputs
from han2han_assets.inputs.upstreams import KNOWN, known
from han2han_assets.pipeline.file_keys import IMPORT_PATH, Files, Format, Keys, MaybeLocal, import_path, stamp
from han2han_assets.text import pii

_MASKED = "(masked) "


def parse_sql(sql: str) -> pl.Expr:
    """Return the expression, with a bare `user` as the column of that name, though SQL reserves the word."""
    return pl.sql_expr(re.sub(r"""('[^']*'|"[^"]*")|\buser\b""", lambda found: found[1] or '"user"', sql))


def masked_rule(rule: str) -> str:
    """Return a filter as it may be published: it may name the very number that it is there to remove."""
    return str(pii.mask(pl.Series([rule]), pii.KINDS).item())


def rebuilding_rule(rule: str) -> str:
    """Return a filter for a published recipe. With a mask it would drop nothing, so it is marked to be refused."""
    return rule if (masked := masked_rule(rule)) == rule else _MASKED + masked


def _condition(text: str, info: ValidationInfo) -> str:
    if text.startswith(_MASKED):
        raise ValueError("was published without the personal data that it drops. Put that back, and remove (masked)")
    if IMPORT_PATH.fullmatch(text):
        return import_path(text, info)
    try:
        parse_sql(text)
    except pl.exceptions.PolarsError as error:
        raise ValueError(f"should be an SQL condition or module:function: {str(error).splitlines()[0]}") from None
    return text


def _not_a_switch(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


Whole = Annotated[int, BeforeValidator(_not_a_switch), Field(ge=0, lt=2**31)]
Size = Annotated[Whole, Field(ge=1)]
Share = Annotated[float, BeforeValidator(_not_a_switch), Field(ge=0, le=1)]


FilterName = Annotated[str, Field(pattern=r"^\w{1,60}$")]
SourceName = Annotated[str, Field(pattern=r"^\w[\w ./-]{0,79}$")]


def require_distinct(names: Iterable[str]) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"two sources are named {repeated[0]}")


class Terms(Keys):
    """What a recipe states of where its files come from."""

    license: Annotated[str | None, Field(max_length=80, pattern=r"^[\w .+/-]*$")] = None
    """The licence of local files, and of a repository that states none. Files without one are never published."""
    copy_of: Annotated[str | None, Field(pattern=r"^\w[\w.-]*/[\w.-]+$")] = None
    """The repository, as owner/name, that the local files are a copy of. They get its licence and credit."""

    def or_else(self, license: str | None, copy_of: str | None) -> Self:
        """Return a source's keys with its section's terms, if it states none of its own."""
        return (
            self if self.license or self.copy_of else self.model_copy(update={"license": license, "copy_of": copy_of})
        )

    @model_validator(mode="after")
    def _one_licence(self) -> Self:
        if self.copy_of and not known(self.copy_of) and not self.license:
            names = [upstream.repository for upstream in KNOWN.values()]
            close = "".join(f", or did you mean {name}?" for name in difflib.get_close_matches(self.copy_of, names, 1))
            raise ValueError(f"the licence of {self.copy_of} is not known here. State it with `license`{close}")
        if known(self.copy_of) and self.license:
            raise ValueError(f"a copy of {self.copy_of} has that repository's terms. Remove `license` or `copy_of`")
        return self


class Section(Format, Terms):
    """A dataset's keys. With no key set, it is the original card's recipe."""

    source_keys: ClassVar[tuple[str, ...]] = ()  # the keys that the sample supplies itself

    filters: dict[FilterName, Annotated[MaybeLocal, AfterValidator(_condition)]] = Field(default_factory=dict)
    """Your own filters by name. Each drops the rows where its SQL condition, or its module:function, is true."""
    exclude: Files = Field(default_factory=list)
    """Tables of rows to drop, such as `han2han rows` writes."""

    def reads_the_cards_files(self) -> bool:
        """Whether the files are the default ones, or local files of the same names."""

        def names(section: Section) -> list[str]:
            return [Path(str(name)).name for name in getattr(section, "files", ())]

        return names(self) == names(type(self)())

    def copies_the_upstream(self) -> bool:
        """Whether the local files are stated to be those of the default files' repository."""
        default = "".join(map(str, getattr(type(self)(), "files", ())[:1])).lower()
        return bool(self.copy_of and re.search(f"/{re.escape(self.copy_of.lower())}[@/]", default))

    def by_file_names(self) -> dict[str, Any]:
        """Return the keys with file names in place of local paths."""
        return self.model_dump(mode="json", context=lambda path: Path(path).name)

    def portable(self, sample: bool = False) -> dict[str, Any]:
        """Return the keys as a release gives them. A sample's name no sources."""
        keys = {key: value for key, value in self.by_file_names().items() if not (sample and key in self.source_keys)}
        return keys | {"filters": {name: masked_rule(rule) for name, rule in keys["filters"].items()}}

    def without_private_names(self, inputs: Inputs) -> Self:
        """Return the section with made-up names for the files whose own must not be published."""
        return self

    def stamped(self, keys: Collection[str]) -> dict[str, Any]:
        """Return these keys with the sizes and times of the local files that they name."""
        return self.model_dump(mode="json", include=set(keys), context=stamp)
