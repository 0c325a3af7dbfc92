"""Decides what a release folder may send to the Hub."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from han2han_assets.errors import UserError
from han2han_assets.pipeline.dataset import Dataset
from han2han_assets.release.card import card_of
from han2han_assets.release.manifest import CARD, RECIPE, Manifest
from han2han_assets.release.rebuild import recipe_of


def objection(dataset: Dataset, manifest: Manifest) -> str | None:
    """Return why a dataset may not be published."""
    if manifest.sample:
        return "it is the synthetic sample. Build from real data, with --hub or a recipe"
    if not dataset.publishable:
        return "its upstream repository states no licence, so it is never published"
    if manifest.unlicensed:
        remedy = "If you may pass them on, state their `license` or `copy_of` in the recipe, and build again"
        return f"no licence is stated for {', '.join(manifest.unlicensed)}. {remedy}"
    return None


def files_to_send(folder: Path, manifests: Sequence[Manifest], allowed: Collection[str]) -> Mapping[str, Path | bytes]:
    """The manifests' files, which must be among the `allowed`, and a card and a recipe for those alone."""
    files = {name: file for manifest in manifests for name, file in manifest.files.items()}
    for name, file in files.items():
        if name not in allowed or not file.is_at(folder / name):
            raise UserError(f"{folder / name} is not as it was released. Run `han2han build` to restore it.")
    return {CARD: card_of(manifests).encode(), RECIPE: recipe_of(manifests).encode()} | {
        name: folder / name for name in files
    }
