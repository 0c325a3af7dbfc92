"""Reads a recipe's YAML."""

import re
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import yaml

from han2han_assets.errors import UserError
from han2han_assets.inputs.lines import read_text
from han2han_assets.inputs.pins import InputFile

MAX_RECIPE_BYTES = 1 << 20


class StrictLoader(yaml.SafeLoader):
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


def read_keys(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise UserError(f"The recipe {path} does not exist. `han2han init` writes one.")
    if path.stat().st_size > MAX_RECIPE_BYTES:
        raise UserError(f"{path} is larger than the limit of 1 MiB for a recipe. Is it the right file?")
    try:
        keys = yaml.load(read_text(InputFile(path=path)), StrictLoader)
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
