"""Applies the overrides of `--set` to a recipe's keys."""

from collections.abc import Iterator, Sequence
from copy import copy
from typing import Any

import yaml

from han2han_assets.errors import UserError
from han2han_assets.recipe.yaml_files import StrictLoader


def apply_overrides(keys: dict[str, Any], overrides: Sequence[str]) -> set[str]:
    """Set each `dotted.key=value` in the keys, and return the texts among the values."""
    texts: set[str] = set()
    for override in overrides:
        key, equals, written = override.partition("=")
        *outer, last = key.strip().split(".")
        try:
            # A filter is SQL, whose quotation marks and colons are not YAML's.
            value = written if outer[1:] == ["filters"] else yaml.load(written, StrictLoader)
            holder = keys
            if not equals or not last:
                raise ValueError("write KEY=VALUE, as in pool.seed=3")
            for name in outer:
                index = _index(holder, name)
                holder[index] = inner = _inner(holder, index)
                holder = inner
            holder[_index(holder, last)] = value
        except (yaml.YAMLError, ValueError, RecursionError) as error:
            raise UserError(f"--set {override}: {getattr(error, 'problem', None) or error}.") from None
        texts.update(_texts_in(value))
    return texts


def _index(holder: Any, name: str) -> Any:
    if isinstance(holder, dict):
        return name
    if isinstance(holder, list) and name.isdecimal() and int(name) < len(holder):
        return int(name)
    raise ValueError(f"the recipe has no place for `{name}` there")


def _inner(holder: Any, index: Any) -> Any:
    """Return a copy of what stands at the index, since a YAML anchor may share it with another key."""
    inner = holder.get(index) if isinstance(holder, dict) else holder[index]
    return {} if inner is None else copy(inner)


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _texts_in(inner)
