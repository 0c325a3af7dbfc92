"""The recipe as Dagster resources: one for the output folder, and one for each dataset's section.

So a job's Launchpad shows only the keys that it uses. Each leaf's default is the loaded recipe's value, so overriding
one key there changes no other.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import dagster as dg
from pydantic import BaseModel

from han2han_assets.datasets.catalog import DATASETS
from han2han_assets.errors import UserError
from han2han_assets.orchestration.run import Run, exclusive
from han2han_assets.recipe import Recipe, parse_recipe

OUTPUT = "output"


def resources_of(recipe: Recipe) -> dict[str, dg.ResourceDefinition]:
    """Each dataset's resource has its name, and gives its `Run`."""

    @dg.resource(
        config_schema=_schema(recipe, ("sample", *DATASETS)), description="The output folder, locked for the run."
    )
    def output(context: dg.InitResourceContext) -> Iterator[tuple[dict[str, Any], list[Run]]]:
        with as_failure():
            out = Path(_launched(recipe, context.resource_config).out)
            with exclusive(out, context.log.warning if context.log else print):
                yield context.resource_config, []

    return {OUTPUT: output} | {name: _section(recipe, name) for name in DATASETS}


@contextmanager
def as_failure() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise dg.Failure(str(error), allow_retries=False) from None


def _section(recipe: Recipe, name: str) -> dg.ResourceDefinition:
    section = recipe.section(name)

    # The sample's sources are hidden, so that a run cannot mix synthetic and real data.
    @dg.resource(
        config_schema=_schema(section, section.source_keys if recipe.sample else ()),
        description=f"The recipe's `{name}` section. Keys that you leave out keep their value.",
        required_resource_keys={OUTPUT},
    )
    def run(context: dg.InitResourceContext) -> Run:
        keys, runs = context.resources.output
        with as_failure():
            run = Run(_launched(recipe, {**keys, name: context.resource_config}).build(name), runs)
        runs.append(run)
        return run

    return run


def _launched(loaded: Recipe, keys: dict[str, Any]) -> Recipe:
    return parse_recipe({**keys, "sample": loaded.sample}, Path.cwd(), "Run config")


def _schema(model: BaseModel, hidden: Collection[str] = ()) -> dict[str, dg.Field]:
    fields = {}
    for name, value in model.model_dump(mode="json", exclude=set(hidden)).items():
        description = type(model).model_fields[name].description
        if isinstance(inner := getattr(model, name), BaseModel):
            fields[name] = dg.Field(_schema(inner), description=description)
        else:
            kind = type(value) if isinstance(value, bool | int | float | str) else dg.Any
            fields[name] = dg.Field(kind, default_value=value, description=description)
    return fields
