"""The recipe: one model for YAML files, Dagster's Launchpad and the docs."""

import difflib
import os
import re
from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import Any, Self

import yaml
from pydantic import BaseModel, ValidationError, model_validator
from pydantic_core import ErrorDetails

from han2han_assets.datasets.catalog import DATASETS
from han2han_assets.datasets.keural.recipe import KeuralRecipe, Source
from han2han_assets.datasets.pool.recipe import PoolRecipe
from han2han_assets.datasets.replay.recipe import KomagpieRecipe, ReplayRecipe
from han2han_assets.datasets.rlhf.recipe import RlhfRecipe
from han2han_assets.errors import UserError
from han2han_assets.inputs.lines import read_text
from han2han_assets.pipeline.build import Build
from han2han_assets.pipeline.section import Keys, Location, Section

CONFIG_VARIABLE = "HAN2HAN_CONFIG"
OUT_VARIABLE = "HAN2HAN_OUT"
HUB_VARIABLE = "HAN2HAN_HUB"

HUB_DATASETS = ("pool", "replay", "komagpie")
MAX_RECIPE_BYTES = 1 << 20


class Recipe(Keys):
    out: Location = "data"
    """The output folder. For the sample, the default is data/sample."""
    sample: bool = False
    """Build from the built-in synthetic sample. The recipe may then name no source or tokenizer."""
    cluster: str | None = None
    """A Dask scheduler's address, such as tcp://scheduler:8786. Its workers must see the same files."""
    pool: PoolRecipe = PoolRecipe()
    """The Hanja-Hangul sentence pool."""
    replay: ReplayRecipe = ReplayRecipe()
    """Replay chat turns from open-korean-instructions."""
    komagpie: KomagpieRecipe = KomagpieRecipe()
    """Replay chat turns from KoMagpie, which are never published."""
    rlhf: RlhfRecipe = RlhfRecipe()
    """The filtered RLHF content corpus."""
    keural: KeuralRecipe = KeuralRecipe()
    """The Keural fluency corpus."""

    @model_validator(mode="after")
    def _sample_names_no_source(self) -> Self:
        for name in DATASETS if self.sample else ():
            if named := sorted(self.section(name).model_fields_set & set(self.section(name).source_keys)):
                raise ValueError(f"{name}.{named[0]} cannot be set with `sample: true`. Remove one of the two")
        return self

    def section(self, dataset: str) -> Section:
        section: Section = getattr(self, dataset)
        return section

    def datasets(self) -> list[str]:
        """What `han2han build` builds when it is given no names."""
        named = [name for name in DATASETS if name in self.model_fields_set]
        return named or list(DATASETS if self.sample else HUB_DATASETS)

    def build(self, dataset: str) -> Build:
        return Build(DATASETS[dataset], self.section(dataset), Path(self.out), self.sample, self.cluster)

    def released(self, dataset: str) -> Build:
        return Build.released(DATASETS[dataset], Path(self.out), type(self.section(dataset)), self.section(dataset))


def load_recipe(path: Path | None = None, *, out: Path | None = None, hub: bool = False) -> Recipe:
    """With no file and no `hub`, the recipe of the sample."""
    keys = _read(path) if path else {"sample": not hub}
    base = path.absolute().parent if path else Path.cwd()
    sample = parse_recipe(keys, base, str(path)).sample
    if hub and sample:
        raise UserError(f"--hub asks for real data, but {path} says `sample: true`. Remove one of the two.")
    default = {"out": "data/sample" if sample else "data"}
    return parse_recipe(default | keys | ({"out": str(out.absolute())} if out else {}), base, str(path))


def recipe_from_environment() -> Recipe:
    config, out = (Path(value) if (value := os.environ.get(name)) else None for name in (CONFIG_VARIABLE, OUT_VARIABLE))
    return load_recipe(config, out=out, hub=bool(os.environ.get(HUB_VARIABLE)))


def parse_recipe(keys: dict[str, Any], base: Path, origin: str) -> Recipe:
    try:
        return Recipe.model_validate(keys, context=base)
    except ValidationError as error:
        raise UserError("\n".join(f"{origin}: {_explain(problem)}" for problem in error.errors()[:5])) from None


def keys_of(model: type[BaseModel], prefix: str = "") -> Iterator[str]:
    """Every key, dotted."""
    for name, field in model.model_fields.items():
        yield prefix + name
        if isinstance(field.default, BaseModel):
            yield from keys_of(type(field.default), f"{prefix}{name}.")


class _Loader(yaml.SafeLoader):
    """Refuses a key given twice, where YAML would silently keep the last, and a number that it would read as octal."""

    def construct_scalar(self, node: yaml.ScalarNode | yaml.MappingNode) -> Any:
        if node.tag.endswith(":int") and re.fullmatch(r"[-+]?0[0-9_]+", str(node.value)):
            raise yaml.MarkedYAMLError(problem="write the number without leading zeros", problem_mark=node.start_mark)
        return super().construct_scalar(node)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
            if key.value in seen:
                raise yaml.MarkedYAMLError(problem=f"`{key.value}` is given twice", problem_mark=key.start_mark)
            seen.add(key.value)
        return super().construct_mapping(node, deep)


def _read(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise UserError(f"The recipe {path} does not exist. `han2han init` writes one.")
    if path.stat().st_size > MAX_RECIPE_BYTES:
        raise UserError(f"{path} is larger than the limit of 1 MiB for a recipe. Is it the right file?")
    try:
        keys = yaml.load(read_text(path), _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise UserError(f"{path}, line {line}: not valid YAML: {error.problem}.") from None
    except RecursionError:
        raise UserError(f"{path} is nested too deeply to be a recipe.") from None
    except (yaml.YAMLError, ValueError) as error:
        raise UserError(f"{path} is not valid YAML in UTF-8: {str(error).splitlines()[0]}.") from None
    if not isinstance(keys, dict | None):
        raise UserError(f"{path} should hold keys, such as `pool:`. `han2han init` writes an example.")
    return keys or {}


def _explain(problem: ErrorDetails) -> str:
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        in_list = any(isinstance(step, int) for step in problem["loc"])
        known = list(keys_of(Source, key.rpartition(".")[0] + ".") if in_list else keys_of(Recipe))
        misplaced = [other for other in known if other.split(".")[-1] == problem["loc"][-1]]
        close = difflib.get_close_matches(key, misplaced or known, n=1, cutoff=0 if misplaced else 0.6)
        return f"unknown key {key}. " + (f"Did you mean {close[0]}?" if close else "`han2han init -` lists the keys.")
    message = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
    message = "should hold keys" if problem["type"] == "model_type" else message
    got = f" (got {problem['input']!r:.60})" if isinstance(problem["input"], str | int | float | None) else ""
    return (f"{key}: {message}{got}." if key else f"{message}.").replace("?.", "?")
