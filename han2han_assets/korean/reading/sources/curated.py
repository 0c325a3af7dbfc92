"""The model-written lists in curated.toml, which settle what the upstream dictionaries leave open."""

import tomllib
from functools import cache
from pathlib import Path


@cache
def _lists() -> dict[str, str]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


def items(name: str) -> list[str]:
    return _lists()[name].split()


def pairs(name: str) -> dict[str, str]:
    """A list of items such as 六月유월, each cut in half."""
    return {item[: len(item) // 2]: item[len(item) // 2 :] for item in items(name)}
