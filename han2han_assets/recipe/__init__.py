"""Loads the recipe that the options or the environment name."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from han2han_assets.errors import UserError
from han2han_assets.recipe.model import Recipe, recipe_model
from han2han_assets.recipe.overrides import apply_overrides
from han2han_assets.recipe.yaml_files import read_keys

__all__ = ["Recipe", "load_recipe", "recipe_from_environment"]

CONFIG_VARIABLE = "HAN2HAN_CONFIG"
OUT_VARIABLE = "HAN2HAN_OUT"
HUB_VARIABLE = "HAN2HAN_HUB"
SET_VARIABLE = "HAN2HAN_SET"  # a JSON list of overrides


def load_recipe(
    path: Path | None = None, *, out: Path | None = None, hub: bool = False, overrides: Sequence[str] = ()
) -> Recipe:
    """Return the recipe in a file or, with no file and no `hub`, that of the sample."""
    keys = read_keys(path) if path else {"sample": not hub}
    named = set(keys)
    typed = apply_overrides(keys, overrides)
    origin = " with ".join([*([str(path)] if path else []), *(["--set"] if overrides else [])])

    def folder_of(name: str) -> Path:
        return path.absolute().parent if path and name not in typed else Path.cwd()

    top = Recipe.parse({key: keys[key] for key in keys.keys() & Recipe.model_fields}, folder_of, origin)
    if hub and top.sample:
        raise UserError(f"--hub asks for real data, but {origin} says `sample: true`. Remove one of the two.")
    model = recipe_model(top.datasets)
    # An override may add a dataset to those that are built, but takes none away.
    unchanged = model.model_construct(named, sample=top.sample).selected()
    default = {"out": "data/sample" if top.sample else "data", **dict.fromkeys(unchanged)}
    return model.parse(default | keys | ({"out": str(out.absolute())} if out else {}), folder_of, origin)


def recipe_from_environment() -> Recipe:
    config, out = (Path(value) if (value := os.environ.get(name)) else None for name in (CONFIG_VARIABLE, OUT_VARIABLE))
    overrides = json.loads(os.environ.get(SET_VARIABLE) or "[]")
    return load_recipe(config, out=out, hub=bool(os.environ.get(HUB_VARIABLE)), overrides=overrides)
