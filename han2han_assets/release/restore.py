"""Finds the build behind a release, or behind an asset's latest materialization."""

from pathlib import Path

from han2han_assets.errors import UserError
from han2han_assets.pipeline.build import Build
from han2han_assets.pipeline.dataset import RELEASE, Dataset
from han2han_assets.pipeline.provenance import Provenance, latest_path
from han2han_assets.pipeline.section import Section
from han2han_assets.release.manifest import Manifest, stats_path
from han2han_assets.storage.store import WORK, Store


def build_behind(dataset: Dataset, out: Path, asset: str = RELEASE, current: Section | None = None) -> Build:
    """Return the build that made an asset. `current` is the recipe's section today."""
    latest = Provenance.load(latest_path(out / WORK / dataset.name, asset))
    return Build.restore(dataset, out, latest or _of_release(out, Manifest.of(out, dataset)), current)


def provenance_of(out: Path, dataset: str, asset: str) -> Provenance | None:
    """Return what made an asset, without the dataset's code."""
    if latest := Provenance.load(latest_path(out / WORK / dataset, asset)):
        return latest
    manifest = Manifest.load(stats_path(out, dataset))
    return _of_release(out, manifest) if manifest else None


def _of_release(out: Path, manifest: Manifest) -> Provenance:
    provenance = Provenance.load(Store(out / WORK / manifest.dataset / RELEASE).record_path(manifest.fingerprint))
    if provenance is None:
        raise UserError(f"The stages of {manifest.dataset} are gone from {out / WORK}. Run `han2han build` again.")
    return provenance.model_copy(update={"fingerprints": {stage.name: stage.fingerprint for stage in manifest.stages}})
