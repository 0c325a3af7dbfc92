"""The reader that fills the `transcription` column: the built-in one, or any function by import path."""

import importlib
import re
import sys
import threading
from collections.abc import Callable, Mapping
from functools import partial, reduce
from pathlib import Path

import polars as pl

from han2han_assets.errors import UserError
from han2han_assets.files import Seal
from han2han_assets.korean.reading import HANJA, transcribe_column
from han2han_assets.sources.pins import Pin

BUILT_IN = "built-in"

_ONE_AT_A_TIME = threading.Lock()  # a user's function need not be thread-safe


def column_reader(reader: str, overrides: Mapping[str, str]) -> Callable[[pl.Series], pl.Series]:
    return partial(transcribe_column, overrides=overrides) if reader == BUILT_IN else partial(_read_with, reader)


def code_pins(reader: str) -> tuple[Pin, ...]:
    """The files of the reader's module or package, so that editing or upgrading it redoes the readings."""
    if reader == BUILT_IN:
        return ()
    _function(reader)
    package = sys.modules[Path(reader).name.split(":")[0].split(".")[0]]
    files = [path for folder in getattr(package, "__path__", ()) for path in sorted(Path(folder).rglob("*"))]
    files = files or [Path(file) for file in [getattr(package, "__file__", None)] if file]
    # A module beside the recipe may import its neighbours.
    files += sorted(set(Path(reader).parent.glob("*.py")) - set(files)) if Path(reader).is_absolute() else []
    sources = (path for path in files if path.is_file() and "__pycache__" not in path.parts)
    return tuple(Pin(name=path.name, path=path, seal=Seal.of(path)) for path in sources)


def unread(transcription: pl.Expr) -> pl.Expr:
    """The number of Hanja that the reader left as they were."""
    return transcription.str.count_matches(HANJA).sum()


def _read_with(reader: str, texts: pl.Series) -> pl.Series:
    with _ONE_AT_A_TIME:
        function = _function(reader)
        try:
            readings = [function(text) for text in texts.to_list()]
        except Exception as error:
            said = re.sub("[^ -~]+", "…", str(error))  # it may quote a sentence, which may be leakage text
            raise UserError(f"pool.reader: {Path(reader).name} raised {type(error).__name__}: {said}") from None
    if wrong := [type(reading).__name__ for reading in readings if not isinstance(reading, str)]:
        raise UserError(f"pool.reader: {Path(reader).name} returned {wrong[0]}, not a string.")
    return pl.Series(readings, dtype=pl.String)


def _function(reader: str) -> Callable[[str], object]:
    """`reader` is `module:function`, after the folder to look in if the module lies beside the recipe."""
    path = Path(reader)
    if path.is_absolute() and str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    module, name = path.name.split(":")
    try:
        function = reduce(getattr, name.split("."), importlib.import_module(module))
    except Exception as error:
        remedy = "Install its package, or put its file beside the recipe"
        raise UserError(f"pool.reader: cannot import {path.name} ({error}). {remedy}.") from None
    if not callable(function):
        raise UserError(f"pool.reader: {path.name} is not a function.")
    return function
