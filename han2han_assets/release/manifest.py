"""A release's account of itself. It holds no time and no local path, so equal builds give equal bytes."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, Self

from pydantic import Field

from han2han_assets.errors import UserError
from han2han_assets.pipeline.checks import Verdict
from han2han_assets.pipeline.dataset import Dataset, Stage
from han2han_assets.pipeline.steps import NOT_DRAWN
from han2han_assets.storage.files import sha256_of
from han2han_assets.storage.records import Description, Record, Stored
from han2han_assets.storage.table import Table

MANIFESTS = ".manifests"
CARD = "README.md"
RECIPE = "recipe.yaml"
CARD_HASH, RECIPE_HASH = f"{MANIFESTS}/card.sha256", f"{MANIFESTS}/recipe.sha256"


class Drop(Stored):
    reason: str
    description: Description
    rows: int


class StageSummary(Stored):
    name: str
    description: Description
    counted_as: str | None
    fingerprint: str
    rows_in: int
    rows: int
    drops: list[Drop]
    tallies: dict[str, int]  # other counts than drops
    groups: dict[str, int]

    @property
    def is_draw(self) -> bool:
        return any(drop.reason == NOT_DRAWN for drop in self.drops)

    @classmethod
    def of(cls, stage: Stage, table: Table) -> Self:
        record = table.record
        tallies = record.total("tallies")
        drops = [
            Drop(reason=name, description=description, rows=tallies.pop(name, 0))
            for name, description in record.reasons.items()
        ]
        return cls(
            name=stage.name,
            description=stage.description,
            counted_as=stage.counted_as,
            fingerprint=record.fingerprint,
            rows_in=int(table.starts_in[-1]),
            rows=len(table),
            drops=drops,
            tallies=tallies,
            groups=record.total("groups"),
        )


class Input(Stored):
    role: str
    name: str
    bytes: int
    xxh3_128: str
    repository: str | None
    revision: str | None


class Origin(Stored):
    """Where some of a dataset's rows come from, and on what terms."""

    name: str
    license: str | None
    url: str | None = None
    revision: str | None = None
    # The datasets that it was merged from, and their licences.
    constituents: dict[str, str | None] = Field(default_factory=dict)
    notice: str = ""
    citation: str = ""


class File(Stored):
    sha256: str
    description: Description
    rows: int | None = None
    config: str | None = None
    split: str | None = None

    def is_at(self, path: Path) -> bool:
        return path.is_file() and sha256_of(path) == self.sha256


class Manifest(Record):
    dataset: str
    title: str
    sample: bool
    fingerprint: str
    counts: dict[str, int]
    published: dict[str, int]  # the original card's counts, if this build read the same files
    facts: dict[str, Any]
    stages: list[StageSummary]
    checks: list[Verdict]
    recipe: dict[str, Any]
    inputs: list[Input]
    origins: list[Origin]
    files: dict[str, File]
    languages: list[str]
    card: str  # this dataset's part of the card, in Markdown
    rebuild: dict[str, Any] = Field(default_factory=dict)  # its part of the folder's recipe; version 0.1.0 has neither
    versions: dict[str, str] = Field(default_factory=dict)

    @property
    def unlicensed(self) -> list[str]:
        """The origins that state no licence. A dataset with any is never published."""
        return [origin.name for origin in self.origins if not origin.license]

    @classmethod
    def all_in(cls, folder: Path) -> dict[str, Self]:
        """The manifests of a release folder, which datasets may share."""
        found = {path.stem: cls.load(path) for path in sorted((folder / MANIFESTS).glob("*.json"))}
        return {name: manifest for name, manifest in found.items() if manifest}

    @classmethod
    def find(cls, out: Path, dataset: Dataset) -> Self | None:
        return cls.load(manifest_path(out / dataset.folder, dataset.name))

    @staticmethod
    def expected(out: Path, dataset: Dataset) -> bool:
        """Return whether the dataset has been released there, though its manifest may be damaged."""
        return manifest_path(out / dataset.folder, dataset.name).exists() or stats_path(out, dataset.name).exists()

    @classmethod
    def of(cls, out: Path, dataset: Dataset) -> Self:
        if manifest := cls.find(out, dataset):
            return manifest
        path = manifest_path(out / dataset.folder, dataset.name)
        problem = (
            f"{path} is missing or damaged" if cls.expected(out, dataset) else f"{dataset.name} is not built in {out}"
        )
        raise UserError(f"{problem}. Run `han2han build {dataset.name}`.")

    def funnel(self) -> Iterator["FunnelLine"]:
        """Each stage's drops, then the rows that it kept."""
        for stage in self.stages:
            for drop in (drop for drop in stage.drops if drop.reason != NOT_DRAWN):
                yield FunnelLine(stage.name, drop.description, drop.rows, None, self.published.get(drop.reason))
            step = "read" if stage is self.stages[0] else "drawn" if stage.is_draw else "kept"
            yield FunnelLine(stage.name, step, None, stage.rows, self.published.get(stage.counted_as or ""))


class FunnelLine(NamedTuple):
    stage: str
    step: str
    dropped: int | None
    rows: int | None
    published: int | None


def manifest_path(folder: Path, name: str) -> Path:
    return folder / MANIFESTS / f"{name}.json"


def stats_path(out: Path, name: str) -> Path:
    """A copy of the manifest, where people look for it."""
    return out / "stats" / f"{name}.json"


def refuse_mixing(out: Path, name: str, sample: bool) -> None:
    """Synthetic and real releases never share a folder, and a sample never replaces real data."""
    for folder in out.glob(f"[!.]*/{MANIFESTS}"):
        for other in Manifest.all_in(folder.parent).values():
            if other.sample != sample and (sample or other.dataset != name):
                kind = "the synthetic sample" if other.sample else "real data"
                raise UserError(f"{out} holds {other.dataset} built from {kind}. Choose another folder with `--out`.")


def labelled(title: str, sample: bool) -> str:
    return f"{title} (synthetic sample)" if sample else title
