"""The rows of an output folder, for Python, Dagster and `han2han rows`. It needs no recipe and no dataset's code."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
import polars as pl
from polars.io.plugins import register_io_source

from han2han_assets.datasets.catalog import DATASETS
from han2han_assets.errors import UserError, did_you_mean
from han2han_assets.pipeline.dataset import RELEASE
from han2han_assets.pipeline.provenance import latest_path
from han2han_assets.release.exports import read_back
from han2han_assets.release.manifest import MANIFESTS, Manifest, stats_path
from han2han_assets.release.restore import provenance_of
from han2han_assets.storage.store import WORK
from han2han_assets.storage.table import ROW, Numbers, Table, Tables

_BATCH_ROWS = 1 << 14


@dataclass(frozen=True)
class RowSet:
    """Rows that are loaded only as they are asked for."""

    height: int
    columns: Sequence[str]
    take: Callable[[Numbers, Sequence[str]], pl.DataFrame]

    def read(self, columns: Sequence[str] = ()) -> pl.DataFrame:
        return self.take(np.arange(self.height), columns or self.columns)

    def batches(self, numbers: Numbers, columns: Sequence[str] = ()) -> Iterator[pl.DataFrame]:
        """Yield these rows a slice at a time. There is always a first slice."""
        for start in range(0, len(numbers) or 1, _BATCH_ROWS):
            yield self.take(numbers[start : start + _BATCH_ROWS], columns or self.columns)

    @property
    def schema(self) -> pl.Schema:
        return self.take(np.arange(0), self.columns).schema

    def lazy(self) -> pl.LazyFrame:
        def source(
            columns: list[str] | None, kept: pl.Expr | None, limit: int | None, _: object
        ) -> Iterator[pl.DataFrame]:
            for rows in self.batches(np.arange(self.height)[:limit], columns or ()):
                yield rows if kept is None else rows.filter(kept)

        return register_io_source(source, schema=self.schema)


class OpenBuild:
    """An output folder. An asset is named as in Dagster, such as `pool/clean`, and is as it was last materialized."""

    def __init__(self, out: Path) -> None:
        self.out = out

    def assets(self) -> list[str]:
        """Return the keys of the stages and releases that are there."""
        keys = [
            f"{name}/{stage}"
            for name, (_, each) in self._releases().items()
            for stage in (*(s.name for s in each.stages), RELEASE)
        ]
        patterns = latest_path(Path(WORK, "*"), "*"), frame_path(Path(), "*/*")
        latest = [path for pattern in patterns for path in sorted(self.out.glob(str(pattern)))]
        return list(dict.fromkeys([*keys, *(f"{path.parent.name}/{path.name.partition('.')[0]}" for path in latest)]))

    def rows(self, asset: str) -> pl.DataFrame:
        """Return the rows that a stage kept, or a release's rows with their `split`. They are not masked."""
        return self.row_set(asset).read()

    def dropped(self, asset: str) -> pl.DataFrame:
        """Return a stage's dropped rows, with `reason` and `why`. A column that it had yet to compute is null."""
        return self.row_set(asset, dropped=True).read()

    def scan(self, asset: str, *, dropped: bool = False) -> pl.LazyFrame:
        """Return the same lazily, so that only the columns that a query needs are read."""
        return self.row_set(asset, dropped=dropped).lazy()

    def row_set(self, asset: str, *, dropped: bool = False) -> RowSet:
        if asset not in (assets := self.assets()):
            close = did_you_mean(asset, assets)
            choice = f"{close} It has: {', '.join(assets)}." if assets else " Run `han2han build`."
            raise UserError(f"{self.out} has no asset {asset}.{choice}")
        dataset, name = asset.split("/")
        if name == RELEASE or frame_path(self.out, asset).exists():
            if dropped:
                raise UserError(f"{asset} drops no rows. Name one of the stages before it.")
            return _held(
                self._released(dataset) if name == RELEASE else pl.read_parquet(frame_path(self.out, asset), glob=False)
            )
        table = self._table(dataset, name)
        return _dropped_from(table) if dropped else RowSet(len(table), table.columns, table.take)

    def _releases(self) -> dict[str, tuple[Path, Manifest]]:
        folders = (path.parent for path in sorted(self.out.glob(f"[!.]*/{MANIFESTS}")))
        return {name: (folder, each) for folder in folders for name, each in Manifest.all_in(folder).items()}

    def _table(self, dataset: str, name: str) -> Table:
        def refusal(stage: str) -> UserError:
            problem = f"{dataset}/{name} was made from rows of {dataset}/{stage} that are gone"
            return UserError(f"{problem}. Run `han2han build {dataset}`.")

        if not (provenance := provenance_of(self.out, dataset, name)):
            raise UserError(f"{stats_path(self.out, dataset)} is missing or damaged. Run `han2han build {dataset}`.")
        declared = DATASETS.get(dataset)
        layouts = {each: declared.layout_of(stage) for each, stage in declared.stages.items()} if declared else {}
        return Tables(self.out / WORK / dataset, provenance.fingerprints.__getitem__, layouts, refusal).open(name)

    def _released(self, dataset: str) -> pl.DataFrame:
        folder, manifest = self._releases()[dataset]
        frames = []
        for name, file in ((name, file) for name, file in manifest.files.items() if file.split):
            if not file.is_at(folder / name):
                raise UserError(f"{folder / name} is edited or missing. Run `han2han build {dataset}` to restore it.")
            frames += [rows.with_columns(split=pl.lit(file.split)) for rows in read_back(folder / name)]
        return pl.concat(frames or [pl.DataFrame(schema={"split": pl.String})], how="diagonal_relaxed")


def frame_path(out: Path, asset: str) -> Path:
    """Return where an asset that is no stage keeps its rows."""
    return out / WORK / f"{asset}.parquet"


def _held(rows: pl.DataFrame) -> RowSet:
    return RowSet(rows.height, rows.columns, lambda numbers, columns: rows.select(columns)[numbers])


def open_build(out: str | PathLike[str] = "data") -> OpenBuild:
    """Open an output folder of `han2han build`."""
    build = OpenBuild(Path(out).expanduser().absolute())
    if not build.assets():
        sample = " The synthetic sample is in its folder `sample`." if (build.out / "sample" / WORK).is_dir() else ""
        raise UserError(f"Nothing is built in {build.out}.{sample}")
    return build


def _dropped_from(table: Table) -> RowSet:
    records, before = pl.concat(table.dropped()), table.parent or table

    def take(numbers: Numbers, columns: Sequence[str]) -> pl.DataFrame:
        some = records[numbers]
        if had := [name for name in columns if name in before.columns]:
            some = some.with_columns(before.take(some[ROW], had))
        lacking = table.take([], [name for name in columns if name not in some.columns]).schema
        return some.with_columns(pl.lit(None, dtype).alias(name) for name, dtype in lacking.items()).select(columns)

    return RowSet(records.height, list(dict.fromkeys([*table.columns, *before.columns, "reason", "why"])), take)
