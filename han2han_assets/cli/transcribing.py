"""`han2han transcribe`."""

import codecs
from collections.abc import Callable, Iterator
from io import BufferedIOBase
from typing import TYPE_CHECKING, cast

from han2han_assets.errors import UserError

if TYPE_CHECKING:
    from han2han_assets.recipe import Recipe

_BLOCK_BYTES = 4 << 20


def transcribe_stream(source: BufferedIOBase, name: str, read: Callable[[str], str]) -> Iterator[bytes]:
    """Answers whatever whole lines have arrived, so it serves a terminal as well as a large file."""
    line = 1
    while data := source.read1(_BLOCK_BYTES):
        data += b"" if data.endswith(b"\n") else source.readline()
        try:
            text = (data.removeprefix(codecs.BOM_UTF8) if line == 1 else data).decode()
        except UnicodeDecodeError as error:
            line += error.object.count(b"\n", 0, error.start)
            raise UserError(f"{name}, line {line}: not UTF-8. Save the text as UTF-8.") from None
        yield read(text).encode()
        line += data.count(b"\n")


def recipe_reader(recipe: "Recipe") -> Callable[[str], str]:
    """The reader and the overrides of the recipe."""
    import polars as pl

    from han2han_assets.datasets.pool.reader import column_reader
    from han2han_assets.datasets.pool.recipe import PoolRecipe

    pool = cast(PoolRecipe, recipe.section("pool"))
    read = column_reader(pool.reader, pool.readings)
    return lambda text: "\n".join(read(pl.Series(text.split("\n"))))
