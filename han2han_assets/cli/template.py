"""The commented recipe that `han2han init` writes, generated from the model."""

from collections.abc import Iterator

import yaml
from pydantic import BaseModel

from han2han_assets.pipeline.section import Section
from han2han_assets.recipe.model import HUB_DATASETS, recipe_model

_INTRODUCTION = """\
# A han2han recipe. Each key is shown with its default: remove the # before a key to change it.
# Relative paths start at this file. `han2han build` builds the datasets whose section is not commented out.
"""


def template() -> str:
    return _INTRODUCTION + "".join(f"{line}\n" for line in _lines(recipe_model()(), ""))


def _lines(model: BaseModel, indent: str) -> Iterator[str]:
    values = model.model_dump(mode="json", exclude_none=True)
    # A dataset's own keys come before those that all have.
    for name, field in sorted(type(model).model_fields.items(), key=lambda item: item[0] in Section.model_fields):
        yield from [""] * (not indent)
        yield f"{indent}## {field.description}"
        if isinstance(inner := getattr(model, name), BaseModel):
            yield f"{indent}{'' if indent or name in HUB_DATASETS else '# '}{name}:"
            off = not indent and name not in HUB_DATASETS
            yield from (
                f"# {line}" if off and line.strip()[0] != "#" else line for line in _lines(inner, indent + "  ")
            )
        else:
            written = yaml.safe_dump({name: values.get(name)}, allow_unicode=True, sort_keys=False, width=200)
            yield from (f"{indent}# {line}" for line in written.splitlines())
