"""How a dataset declares its stages, checks and release.

Stages, checks and releases are plain functions. Their parameters say what they read: the name of an earlier stage
gives its `Table`, the name of an input its pins, and any other name that key of the recipe. A function can reach
nothing else, so its fingerprint cannot miss a setting.
"""

import importlib
import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from han2han_assets.inputs.pins import Inputs
from han2han_assets.inputs.resolver import Resolver
from han2han_assets.pipeline.steps import Steps, Value

RELEASE = "release"


@dataclass(frozen=True)
class Column:
    dtype: pl.DataType | type[pl.DataType]
    description: str
    is_text: bool = False  # may be private, so it is shown only through `Dataset.shown`


@dataclass(frozen=True, eq=False)
class Declared:
    function: Callable[..., Any]

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def description(self) -> str:
        return " ".join((self.function.__doc__ or "").split())

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        return tuple(inspect.signature(self.function).parameters)


@dataclass(frozen=True, eq=False)
class Stage(Declared):
    """Its docstring says what one row is."""

    after: "Stage | None"  # None for the stage that reads the files
    columns: tuple[str, ...]
    nullable: tuple[str, ...]
    counted_as: str | None  # the key of its row count in the stats


Finding = pl.DataFrame | str | None  # the offending rows, or what is wrong; no rows or None is a pass


@dataclass(frozen=True, eq=False)
class Check(Declared):
    """Its docstring states the invariant. The parameter `rows` gives the stage that it is on."""

    on: str
    blocking: bool = True


@dataclass(eq=False)
class Dataset:
    name: str
    title: str
    folder: str  # of its release, under `out`
    columns: Mapping[str, Column]
    pin: Callable[[Any, Resolver], Inputs]  # from its recipe section; `files` are what the source stage reads
    write_sample: Callable[[Path], dict[str, Any]]  # returns the recipe keys that name what it wrote
    pin_held_out: Callable[[Any, Resolver], Inputs] | None = None  # the evaluation data to keep out
    preflight: Callable[..., object] = lambda: None  # loads the inputs and keys that it names, so faults show early
    origins: Callable[..., list[Any]] | None = None  # where its rows come from, if the section's terms do not say
    published: Mapping[str, int] = field(default_factory=dict)  # the counts on the original card
    group: str | None = None  # the column that rows are also counted by
    group_cap: str | None = None  # the recipe key that caps a group's share of train
    names: tuple[str, ...] = ()  # the columns that people know a row by; a number is its place in the input
    measures: Callable[..., Mapping[str, Value]] = lambda: {}  # numbers of each released row, for the report to plot
    shown: Callable[..., pl.DataFrame] | None = None  # masks or nulls what must not be displayed of the frame `texts`
    stages: dict[str, Stage] = field(default_factory=dict)
    checks: list[Check] = field(default_factory=list)
    release_plan: Declared = field(init=False)

    def source(
        self, *, columns: Sequence[str], nullable: Sequence[str] = (), counted_as: str | None = None
    ) -> Callable[[Callable[..., Iterator[pl.DataFrame]]], Stage]:
        """Declare the first stage: a function that yields the rows of one `file`."""
        return lambda function: self._add(Stage(function, None, tuple(columns), tuple(nullable), counted_as))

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
        return lambda function: self._add(Stage(function, after, names, tuple(nullable), counted_as))

    def check(self, function: Callable[..., Finding], *on: Stage | str, blocking: bool = True) -> None:
        self.checks += [Check(function, getattr(stage, "name", str(stage)), blocking) for stage in on]

    def release(self, function: Callable[..., object]) -> None:
        """Declare the last asset: a function that returns a `Release`."""
        self.release_plan = Declared(function)

    def upstream_of(self, declared: Declared) -> list[Stage]:
        after = [declared.after] if isinstance(declared, Stage) and declared.after else []
        named = [self.stages[name] for name in declared.parameters if name in self.stages]
        return list(dict.fromkeys(after + named))

    def __reduce__(self) -> tuple[object, ...]:
        """Pickled by name, so that a worker uses its own copy of the code."""
        return _declared_in, (self.release_plan.function.__module__,)

    def _add(self, stage: Stage) -> Stage:
        self.stages[stage.name] = stage
        return stage


def _declared_in(module: str) -> Dataset:
    return next(value for value in vars(importlib.import_module(module)).values() if isinstance(value, Dataset))
