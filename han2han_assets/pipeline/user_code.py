"""Imports the functions and datasets that a recipe names."""

import importlib
import re
import sys
import threading
from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

from han2han_assets.errors import UserError

_MAYBE_PRIVATE = re.compile(r'\[".*|[^ -~]+|[!-~]*(?:\d{3}|@)[!-~]*')  # in an error that quotes rows
_IMPORTING = threading.Lock()
_beside_recipes: set[str] = set()  # the modules that were imported from a recipe's folder


def import_object(key: str, name: str) -> Any:
    """Return the object `module:name`, which may follow the folder that its module lies in.

    Modules of that folder are imported afresh, so that a long-lived process sees edits to them and to their data.
    """
    path = Path(name)
    module, attribute = path.name.split(":")
    try:
        with _IMPORTING:
            found = _import_afresh(module, path.parent) if path.is_absolute() else importlib.import_module(module)
        return reduce(getattr, attribute.split("."), found)
    except Exception as error:
        remedy = " Install its package, or put its file beside the recipe." if isinstance(error, ImportError) else ""
        raise UserError(f"{key}: cannot import {path.name} ({str(error).rstrip('.')}).{remedy}") from None


def import_function(key: str, name: str) -> Callable[..., Any]:
    function: Callable[..., Any] = import_object(key, name)
    if not callable(function):
        raise UserError(f"{key}: {Path(name).name} is not a function.")
    return function


def failure_of(key: str, name: str, error: Exception) -> UserError:
    said = _MAYBE_PRIVATE.sub("…", str(error).partition("\n")[0])
    return UserError(f"{key}: {Path(name).name} raised {type(error).__name__}: {said}")


def _import_afresh(module: str, folder: Path) -> object:
    while _beside_recipes:
        sys.modules.pop(_beside_recipes.pop(), None)
    # This folder comes before those of earlier recipes, and after the installed packages.
    sys.path[:] = [entry for entry in sys.path if not isinstance(entry, _RecipeFolder)] + [_RecipeFolder(folder)]
    importlib.invalidate_caches()
    before, writing = set(sys.modules), sys.dont_write_bytecode
    sys.dont_write_bytecode = True  # Python would trust it after an edit within the same second
    try:
        return importlib.import_module(module)
    finally:
        sys.dont_write_bytecode = writing
        tops = {name: folder / name.partition(".")[0] for name in sys.modules.keys() - before}
        _beside_recipes.update(name for name, top in tops.items() if top.is_dir() or top.with_suffix(".py").is_file())


class _RecipeFolder(str):
    """An entry of `sys.path` that is ours."""
