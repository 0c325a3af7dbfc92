"""The recipe as Dagster run config.

Each leaf's default is the loaded recipe's value, so overriding one key in the Launchpad changes no other.
"""

from pathlib import Path
from typing import Any

import dagster as dg
from pydantic import BaseModel

from han2han_assets.recipe import Recipe, parse_recipe
from han2han_assets.stages.section import Section


def config_schema(recipe: Recipe) -> dict[str, dg.Field]:
    """Without `sample`, and for the sample without sources: a run cannot mix the two kinds of data."""

    def fields(model: BaseModel) -> dict[str, dg.Field]:
        hidden = model.source_keys if recipe.sample and isinstance(model, Section) else ("sample",)
        values = model.model_dump(mode="json")
        return {
            name: field(getattr(model, name), values[name], info.description)
            for name, info in type(model).model_fields.items()
            if name not in hidden
        }

    def field(value: object, plain: Any, description: str | None) -> dg.Field:
        if isinstance(value, BaseModel):
            return dg.Field(fields(value), description=description)
        kind = type(plain) if isinstance(plain, bool | int | float | str) else dg.Any
        return dg.Field(kind, default_value=plain, description=description)

    return fields(recipe)


def recipe_of(config: dict[str, Any], loaded: Recipe) -> Recipe:
    return parse_recipe({**config, "sample": loaded.sample}, Path.cwd(), "Run config")
