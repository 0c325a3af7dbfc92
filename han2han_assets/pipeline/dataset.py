"""How a dataset declares its inputs, stages, checks and release. A wrong declaration raises as it is made.

Each is a plain function whose parameters say what it reads: the name of an earlier stage gives its `Table`, the name of
an input its pins, and any other name that key of the recipe.
"""

import inspect
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar

import polars as pl

from han2han_assets.errors import UserError
from han2han_assets.inputs.pins import Pin, Pins
from han2han_assets.inputs.resolver import Resolver
from han2han_assets.pipeline.file_keys import Pinned, pin_files
from han2han_assets.pipeline.findings import Finding
from han2han_assets.pipeline.section import Section
from han2han_assets.pipeline.steps import NOT_DRAWN, Draw, Filter, Step, Steps, Tally, Value
from han2han_assets.storage.records import Layout

RELEASE = "release"
OWN_RULES = "own_rules"  # the parameter that gives a stage the steps of the recipe's `exclude` and `filters`
EXCLUDED = "excluded"

CheckFunction = TypeVar("CheckFunction", bound=Callable[..., Finding])
InputFunction = TypeVar("InputFunction", bound=Callable[..., Pin | Pins])


@dataclass(frozen=True)
class Column:
    dtype: pl.DataType | type[pl.DataType]
    description: str
    is_text: bool = False  # may be private, so it is displayed only through `Dataset.redact`


_PLACE = {"file": Column(pl.String, "The input file"), "line": Column(pl.Int64, "The line or row in that file")}


@dataclass(frozen=True, eq=False)
class Declared:
    function: Callable[..., Any]
    name: str
    description: str
    parameters: tuple[str, ...]

    @classmethod
    def of(cls, function: Callable[..., Any], name: str = "", **fields: Any) -> Self:
        parameters = tuple(inspect.signature(function).parameters)
        return cls(
            function, name or function.__name__, " ".join((function.__doc__ or "").split()), parameters, **fields
        )


@dataclass(frozen=True, eq=False)
class Input(Declared):
    """Pins files, given a `resolver` and recipe keys."""

    held_out: bool  # it lists what must stay out, so a release is sound only for the content that it saw


@dataclass(frozen=True, eq=False)
class Stage(Declared):
    """Its docstring says what one row is."""

    after: "Stage | None"  # None for the stage that reads the files
    columns: tuple[str, ...]
    nullable: tuple[str, ...]
    counted_as: str | None  # the key of its row count in the stats
    together: Callable[..., pl.DataFrame | None] | None = None

    @property
    def ancestry(self) -> list["Stage"]:
        """The stages that its rows have passed, ending with itself."""
        return [*(self.after.ancestry if self.after else ()), self]


@dataclass(frozen=True, eq=False)
class Check(Declared):
    """Its docstring states the invariant. The parameter `rows` gives the stage that it is on."""

    on: str
    blocking: bool = True
    unless: str | None = None  # a recipe key under which it does not apply


@dataclass(frozen=True)
class Export:
    """A stage's rows, or those `where` a condition holds, as a Parquet or JSON Lines file of the release."""

    stage: Stage
    description: str
    config: str = "default"
    split: str = ""  # by default, the name of its file
    where: pl.Expr | None = None


@dataclass(frozen=True)
class Document:
    """A small text file of the release, written from the `Build`."""

    text: Callable[[Any], str]
    description: str


@dataclass(eq=False)
class Dataset:
    name: str
    _: KW_ONLY
    title: str
    section: type[Section]  # its recipe keys; `files` is what the source reads
    columns: Mapping[str, Column]
    folder: str = ""  # of its release, under `out`; by default its name
    reuse: bool = False  # a promise that its functions read only their parameters, so stored results may stand
    publishable: bool = True
    names: tuple[str, ...] = ()  # the columns that people know a row by; a number is its place in the input
    group: str | None = None  # the column that rows are also counted by
    group_cap: str | None = None  # the recipe key that caps a group's share of train
    published: Mapping[str, int] = field(default_factory=dict)  # the counts on the original card
    remedies: Mapping[str, str] = field(default_factory=dict)  # by reason, for when a filter leaves too few rows
    write_sample: Callable[[Path], dict[str, Any]] | None = None  # returns the recipe keys that name what it wrote
    preflight: Callable[..., object] = lambda: None  # loads the inputs and keys that it names, so faults show early
    origins: Callable[..., list[Any]] | None = None  # where its files come from, if the section's terms do not say
    measures: Callable[..., Mapping[str, Value]] = lambda: {}  # numbers of each released row, for the report to plot
    redact: Callable[..., pl.DataFrame] | None = None  # masks or nulls what must not be displayed of the frame `texts`

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[a-z][a-z0-9_]*", self.name):
            raise UserError(f"The dataset {self.name} needs a name of lower-case letters, digits and underscores.")
        self.folder, self.columns = self.folder or self.name, {**self.columns, **_PLACE}
        self.inputs: dict[str, Input] = {}
        self.stages: dict[str, Stage] = {}
        self.checks: list[Check] = []
        self.files: Mapping[str, Export | Document] = {}
        self.describe: Callable[[Any], Any] | None = None
        self.drafts: dict[str, Steps] = {}
        for key, info in self.section.model_fields.items():
            for marker in (marker for marker in info.metadata if isinstance(marker, Pinned)):
                read = ("resolver", key, *(("charset", "rows") if key == "files" else ()))
                pin = partial(_pin_key, f"{self.name}.{key}", marker)
                self.inputs[key] = Input(pin, key, "", read, held_out=key == "exclude")

    def input(self, function: InputFunction, name: str = "", *, held_out: bool = False) -> InputFunction:
        """Declare an input. A key of the type `Files` or `TokenizerName` is one already, unless this replaces it."""
        declared = Input.of(function, name, held_out=held_out)
        self._require(declared, declared.parameters, ["resolver", *self.section.model_fields], "recipe key")
        self.inputs[declared.name] = declared
        return function

    def source(
        self,
        *,
        columns: Sequence[str],
        nullable: Sequence[str] = (),
        counted_as: str | None = None,
        together: Callable[..., pl.DataFrame | None] | None = None,
    ) -> Callable[[Callable[..., Iterator[pl.DataFrame]]], Stage]:
        """Declare the first stage: a function that yields the rows of one `file`, each with its `line`.

        `together` takes many small `files` in its place, and returns the same rows with each one's `file`, or None.
        """
        names = tuple(dict.fromkeys([*columns, *_PLACE]))
        return self._declaring(
            after=None, columns=names, nullable=tuple(nullable), counted_as=counted_as, together=together
        )

    def stage(
        self,
        after: Stage,
        *,
        columns: Sequence[str] | None = None,
        nullable: Sequence[str] = (),
        counted_as: str | None = None,
    ) -> Callable[[Callable[..., Steps]], Stage]:
        """Declare a stage: a function that returns its steps, and leaves all heavy work to them."""
        names = tuple(columns or after.columns)
        return self._declaring(after=after, columns=names, nullable=tuple(nullable), counted_as=counted_as)

    def check(
        self, *on: Stage, blocking: bool = True, unless: str | None = None
    ) -> Callable[[CheckFunction], CheckFunction]:
        """Declare a check on these stages: a function that returns a `Finding`."""

        def declare(function: CheckFunction) -> CheckFunction:
            for check in (Check.of(function, on=stage.name, blocking=blocking, unless=unless) for stage in on):
                self._require_parameters(check, "rows", "build", "thorough")
                self.checks.append(check)
            return function

        return declare

    def release(self, files: Mapping[str, Export | Document], describe: Callable[[Any], Any] | None = None) -> None:
        """Declare the released files by path. `describe` returns the dataset's `CardSection`, given the `Build`."""
        for path, file in files.items():
            suffix = r"\.(parquet|jsonl)" if isinstance(file, Export) else ""
            if not re.fullmatch(rf"(\w[\w.-]*/)*\w[\w.-]*{suffix}", path) or path in ("README.md", "recipe.yaml"):
                raise UserError(f"{self.name} cannot release {path}. Name a file such as data/train.parquet.")
        self.files = {
            path: replace(file, split=file.split or Path(path).stem) if isinstance(file, Export) else file
            for path, file in files.items()
        }
        self.describe = describe
        if not self.exported:
            raise UserError(f"{self.name} releases no `Export`.")
        if not any(OWN_RULES in stage.parameters for stage in self.stages.values()):
            # The recipe's rules then follow the last stage that all released rows pass before any draw.
            shared = [stage for stage in self.exported[0].ancestry if all(stage in s.ancestry for s in self.exported)]
            undrawn = [stage for stage in shared[1:] if not any(isinstance(s, Draw) for s in self.drafts[stage.name])]
            if not undrawn:
                raise UserError(f"{self.name} needs a stage after its source that all released rows pass.")
            self.stages[undrawn[-1].name] = replace(undrawn[-1], parameters=(*undrawn[-1].parameters, OWN_RULES))

    @property
    def exports(self) -> dict[str, Export]:
        return {path: file for path, file in self.files.items() if isinstance(file, Export)}

    @property
    def exported(self) -> list[Stage]:
        return list(dict.fromkeys(export.stage for export in self.exports.values()))

    @property
    def host(self) -> Stage:
        """The stage in which the recipe's own rules act."""
        return next(stage for stage in self.stages.values() if OWN_RULES in stage.parameters)

    @property
    def schema(self) -> dict[str, Any]:
        return {name: column.dtype for name, column in self.columns.items()}

    def texts_among(self, columns: Iterable[str]) -> list[str]:
        """Return the columns that hold a row's content."""
        return [
            name for name in columns if name in self.columns and self.columns[name].is_text and name not in self.names
        ]

    def upstream_of(self, declared: Declared) -> tuple[str, ...]:
        after = [declared.after.name] if isinstance(declared, Stage) and declared.after else []
        return tuple(dict.fromkeys(after + [name for name in declared.parameters if name in self.stages]))

    def layout_of(self, stage: Stage) -> Layout:
        return Layout(columns=stage.columns, upstream=self.upstream_of(stage))

    def verify_steps(self, stage: Stage, steps: Steps) -> None:
        """Raise unless these are steps, a draw comes first, and no two counts of the dataset share a name."""
        for place, step in enumerate(steps):
            if not isinstance(step, Step) or (place and isinstance(step, Draw)):
                problem = "a Draw that is not its first step" if isinstance(step, Draw) else f"{step!r:.60}, not a step"
                raise UserError(f"{self.name}/{stage.name} returns {problem}.")
        everywhere = [step for each in (self.drafts | {stage.name: steps}).values() for step in each]
        taken = {NOT_DRAWN, *(step.name for step in everywhere if isinstance(step, Tally))}
        sizes = [each.counted_as for each in (self.stages | {stage.name: stage}).values() if each.counted_as]
        for name in [*sizes, *(step.name for step in everywhere if isinstance(step, Filter))]:
            if name in taken:
                raise UserError(f"{self.name} has two counts named `{name}`. Give the filter another name.")
            taken.add(name)

    def _declaring(self, **fields: Any) -> Callable[[Callable[..., Any]], Stage]:
        def declare(function: Callable[..., Any]) -> Stage:
            stage = Stage.of(function, **fields)
            if stage.name in (*self.stages, *self.inputs, RELEASE, self.name, "sample") or bool(stage.after) != bool(
                self.stages
            ):
                raise UserError(f"{self.name}/{stage.name} needs a name of its own, and there is exactly one source.")
            self._require(stage, ["files"], self.inputs, "input")
            self._require(stage, stage.columns, self.columns, "column")
            self._require_parameters(stage, OWN_RULES if stage.after else "file")
            self.drafts[stage.name] = self._draft(stage)
            self.stages[stage.name] = stage
            return stage

        return declare

    def _draft(self, stage: Stage) -> Steps:
        """Return a stage's steps under the default recipe, or none if it needs its inputs to give them."""
        steps: Steps = []
        if stage.after:
            values = dict(self.section.model_construct()) | dict.fromkeys([*self.inputs, OWN_RULES], ())
            with suppress(Exception):
                steps = list(stage.function(**{name: values.get(name) for name in stage.parameters}))
        self.verify_steps(stage, steps)
        return steps

    def _require_parameters(self, declared: Declared, *special: str) -> None:
        allowed = [*special, *self.stages, *self.inputs, *self.section.model_fields]
        self._require(declared, declared.parameters, allowed, "earlier stage, input or recipe key")

    def _require(self, declared: Declared, names: Iterable[str], allowed: Iterable[str], kind: str) -> None:
        if unknown := sorted(set(names) - set(allowed)):
            raise UserError(f"{self.name}/{declared.name} needs `{unknown[0]}`, but {self.name} has no such {kind}.")


def _pin_key(key: str, marker: Pinned, resolver: Resolver, **keys: Any) -> Pin | Pins:
    values = keys.values()
    return resolver.tokenizer(key, *values) if marker.method == "tokenizer" else pin_files(resolver, key, *values)
