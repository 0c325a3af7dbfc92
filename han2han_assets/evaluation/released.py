"""A pool's released files, in an output folder or as they were downloaded. Nothing here needs `.work`."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import polars as pl
import yaml

from han2han_assets.datasets.pool.assets import POOL
from han2han_assets.datasets.pool.reader import BUILT_IN, column_reader
from han2han_assets.datasets.pool.recipe import PoolRecipe
from han2han_assets.errors import UserError
from han2han_assets.evaluation.prompts import ColumnFunction
from han2han_assets.inputs.pins import Pin, pins_of
from han2han_assets.inputs.resolver import Resolver
from han2han_assets.pipeline.dataset import RELEASE
from han2han_assets.pipeline.sample import with_sample
from han2han_assets.release.exports import read_back
from han2han_assets.release.manifest import RECIPE, Manifest, manifest_path
from han2han_assets.release.restore import provenance_of
from han2han_assets.text.tokenizer import load_tokenizer

_PATHS = {export.split: path for path, export in POOL.exports.items()}


@dataclass(frozen=True)
class ReleasedPool:
    folder: Path
    manifest: Manifest | None  # a published folder has none
    recipe: PoolRecipe | None  # the one that the user names today, if any

    @classmethod
    def find(cls, out: Path, recipe: PoolRecipe | None) -> Self:
        """Open an output folder, or the release folder itself."""
        for folder in (out / POOL.folder, out):
            if (path := manifest_path(folder, POOL.name)).exists() or (folder / _PATHS["eval"]).exists():
                if not (manifest := Manifest.load(path)) and path.exists():
                    raise UserError(f"{path} is damaged. Run `han2han build pool`.")
                return cls(folder, manifest, recipe)
        raise UserError(f"pool is not built in {out}. Run `han2han build pool`, or name a release folder with --out.")

    @property
    def sample(self) -> bool:
        return bool(self.manifest and self.manifest.sample)

    def split(self, name: str) -> pl.DataFrame:
        path, known = self.folder / _PATHS[name], self.manifest and self.manifest.files[_PATHS[name]]
        if not path.is_file() or (known and not known.is_at(path)):
            raise UserError(f"{path} is edited or missing. Build or download it again.")
        rows = pl.concat([*read_back(path)] or [pl.DataFrame()])
        needed = {column: POOL.schema[column] for column in ("target", "transcription", "okhc_id", "corpus", "year")}
        if not rows.height or needed.keys() - set(rows.columns):
            raise UserError(f"{path} is no split of a pool. That has rows with the columns {', '.join(needed)}.")
        rows = rows.cast(needed)  # type: ignore[arg-type]
        sizes = pl.col("target").str.len_chars(), pl.col("transcription").str.len_chars()
        if odd := rows.filter(~sizes[0].eq(sizes[1]).fill_null(False)).height:
            raise UserError(f"{path} has {odd:,} rows without a transcription as long as their target.")
        return rows

    @cached_property
    def reader(self) -> ColumnFunction:
        """The build's reader. A folder may come from anyone, so code is imported only if the recipe names it."""
        name = self._keys.get("reader", BUILT_IN)
        if name == BUILT_IN:
            return column_reader(name, self._keys.get("readings", {}))
        if not self.recipe or self.recipe.portable()["reader"] != name:
            raise UserError(f"This pool was read by {name}. Name a recipe with that `pool.reader`, or --set it.")
        return column_reader(self.recipe.reader, {})

    @cached_property
    def count_tokens(self) -> ColumnFunction | None:
        """The build's tokenizer, if it can be had."""
        digests = [each.xxh3_128 for each in self.manifest.inputs if each.role == "tokenizer"] if self.manifest else []
        for pin in self._tokenizers():
            if pin.checksum.holds(pin.path) and digests in ([], [pin.checksum.digest]):
                return load_tokenizer(pin).count
        return None

    @cached_property
    def _keys(self) -> dict[str, Any]:
        """The pool's recipe keys, as the folder states them or else as the user does."""
        if self.manifest:
            return self.manifest.recipe
        with suppress(OSError, yaml.YAMLError, LookupError, TypeError, ValueError):
            return dict(yaml.safe_load((self.folder / RECIPE).read_bytes())[POOL.name])
        return self.recipe.portable() if self.recipe else {}

    def _tokenizers(self) -> Iterator[Pin]:
        with suppress(UserError):
            if self.manifest and (built := provenance_of(self.folder.parent, POOL.name, RELEASE)):
                yield from pins_of(built.inputs["tokenizer"])
        with TemporaryDirectory() as scratch:
            inputs = self.manifest.inputs if self.manifest else []
            remote = [each for each in inputs if each.role == "tokenizer" and each.repository]
            names = [
                each.name if "/datasets/" in each.name else f"{each.repository}@{each.revision}" for each in remote
            ]
            recipe = with_sample(POOL, PoolRecipe(), Path(scratch, "sample")) if self.sample else self.recipe
            names += [stated] if not self.manifest and "@" in (stated := str(self._keys.get("tokenizer"))) else []
            for name in names or ([recipe.tokenizer] if isinstance(recipe, PoolRecipe) else []):
                with suppress(UserError):
                    yield Resolver().tokenizer("pool.tokenizer", name)
