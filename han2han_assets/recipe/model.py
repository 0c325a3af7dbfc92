"""The recipe: one model for YAML files, Dagster's Launchpad and the docs. It has a section for each dataset."""

import difflib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self, get_args

from pydantic import BaseModel, BeforeValidator, Field, ValidationError, create_model, model_validator
from pydantic_core import ErrorDetails

from han2han_assets.datasets.catalog import DATASETS, IMPORT_PATHS
from han2han_assets.errors import UserError, did_you_mean
from han2han_assets.pipeline.build import Build
from han2han_assets.pipeline.dataset import RELEASE, Dataset
from han2han_assets.pipeline.file_keys import FolderOf, ImportPath, Keys, Location, as_list
from han2han_assets.pipeline.running import Cluster
from han2han_assets.pipeline.section import Section
from han2han_assets.pipeline.user_code import import_object
from han2han_assets.release.manifest import Manifest
from han2han_assets.release.restore import build_behind

HUB_DATASETS = ("pool", "replay", "komagpie")


class Recipe(Keys):
    """The top-level keys. `recipe_model` adds the sections."""

    catalog: ClassVar[Mapping[str, Dataset]] = {}
    import_paths: ClassVar[Mapping[str, str]] = {}

    out: Location = "data"
    """The output folder. For the sample, the default is data/sample."""
    sample: bool = False
    """Build from the built-in synthetic sample. The recipe may then name no source or tokenizer."""
    cluster: str | None = None
    """A Dask scheduler's address, such as tcp://scheduler:8786. Its workers must see the same files."""
    datasets: Annotated[list[ImportPath], BeforeValidator(as_list)] = Field(default_factory=list)
    """Datasets that are declared outside this package, as module:NAME. Each gets a section of its name."""

    @model_validator(mode="after")
    def _sample_names_no_source(self) -> Self:
        for name in self.catalog if self.sample else ():
            if named := sorted(self.section(name).model_fields_set & set(self.section(name).source_keys)):
                raise ValueError(f"{name}.{named[0]} cannot be set with `sample: true`. Remove one of the two")
        return self

    def section(self, dataset: str) -> Section:
        section: Section = getattr(self, dataset)
        return section

    def selected(self) -> list[str]:
        """Return the datasets that the recipe names: what `han2han build` builds when it is given no names."""
        named = [name for name in self.catalog if name in self.model_fields_set or name not in DATASETS]
        return named or list(DATASETS if self.sample else HUB_DATASETS)

    def known(self, names: Sequence[str]) -> list[str]:
        """Return the names in the order of building. Refuses one that is no dataset's."""
        for name in (name for name in names if name not in self.catalog):
            close = did_you_mean(name, self.catalog)
            raise UserError(f"There is no dataset {name}.{close} The datasets are: {', '.join(self.catalog)}.")
        return [name for name in self.catalog if name in names]

    def built(self, names: Sequence[str]) -> list[str]:
        """Return the named datasets, which must have been released, or without names all that have."""
        out = Path(self.out)
        released = [name for name, dataset in self.catalog.items() if Manifest.expected(out, dataset)]
        for name in self.known(names) or released:
            Manifest.of(out, self.catalog[name])
        if not released:
            raise UserError(
                f"Nothing is built in {out}. Run `han2han build`, or name the folder with --config or --out."
            )
        return self.known(names) or released

    def build(self, dataset: str) -> Build:
        path = self._own_path(dataset)
        return Build(self.catalog[dataset], self.section(dataset), Path(self.out), self.sample, import_path=path)

    def released(self, dataset: str, asset: str = RELEASE) -> Build:
        """Return the build behind the release, or behind a stage's latest materialization."""
        build = build_behind(self.catalog[dataset], Path(self.out), asset, self.section(dataset))
        return replace(build, import_path=self._own_path(dataset))

    def _own_path(self, dataset: str) -> str | None:
        return None if dataset in DATASETS else self.import_paths[dataset]

    def cluster_for(self, dataset: str) -> Cluster | None:
        return Cluster(self.cluster, self.import_paths[dataset]) if self.cluster else None

    @classmethod
    def parse(cls, keys: dict[str, Any], folder_of: FolderOf, origin: str) -> Self:
        try:
            return cls.model_validate(keys, context=folder_of)
        except ValidationError as error:
            problems = (_explain(cls, problem) for problem in error.errors()[:5])
            raise UserError("\n".join(f"{origin}: {problem}" for problem in problems)) from None


def recipe_model(import_paths: Sequence[str] = ()) -> type[Recipe]:
    """Return the model with the built-in datasets and those at these import paths."""
    return _model(tuple((path, import_object("datasets", path)) for path in import_paths))


@cache
def _model(others: tuple[tuple[str, Dataset], ...]) -> type[Recipe]:
    catalog, paths = dict(DATASETS), dict(IMPORT_PATHS)
    for path, dataset in others:
        if not isinstance(dataset, Dataset) or not dataset.files:
            raise UserError(f"datasets: {Path(path).name} is not a `Dataset` with a release.")
        if dataset.name in (*catalog, *dir(Recipe), *Recipe.model_fields, "output", "stats", "io_manager"):
            raise UserError(f"datasets: the name {dataset.name} is taken. Give {Path(path).name} another.")
        catalog[dataset.name], paths[dataset.name] = dataset, path
    sections: dict[str, Any] = {
        name: (dataset.section, Field({}, validate_default=True, description=dataset.section.__doc__ or dataset.title))
        for name, dataset in catalog.items()
    }
    model: type[Recipe] = create_model("Recipe", __base__=Recipe, **sections)
    model.catalog, model.import_paths = catalog, paths
    return model


def _keys_of(model: type[BaseModel], prefix: str = "") -> Iterator[str]:
    """Yield every key, dotted. Those of a list's items follow `.0`."""
    for name, field in model.model_fields.items():
        yield prefix + name
        for inner, dot in [(field.annotation, "."), *((item, ".0.") for item in get_args(field.annotation))]:
            if isinstance(inner, type) and issubclass(inner, BaseModel):
                yield from _keys_of(inner, prefix + name + dot)


def _explain(model: type[BaseModel], problem: ErrorDetails) -> str:
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        item = next((f".{step}." for step in problem["loc"] if isinstance(step, int)), None)
        known = [each.replace(".0.", item or "") for each in _keys_of(model) if (".0." in each) == bool(item)]
        misplaced = [other for other in known if other.split(".")[-1] == problem["loc"][-1]]
        close = difflib.get_close_matches(key, misplaced or known, n=1, cutoff=0 if misplaced else 0.6)
        return f"unknown key {key}. " + (f"Did you mean {close[0]}?" if close else "`han2han init -` lists the keys.")
    message = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
    message = "should hold keys" if problem["type"] == "model_type" else message
    got = f" (got {problem['input']!r:.60})" if isinstance(problem["input"], str | int | float | None) else ""
    return (f"{key}: {message}{got}." if key else f"{message}.").replace("?.", "?")
