"""The checks that every release gets."""

from pathlib import Path

import polars as pl

from han2han_assets.errors import UserError
from han2han_assets.files import sha256_of
from han2han_assets.stages.build import Build
from han2han_assets.stages.dataset import Finding
from han2han_assets.stages.exports import Export, Release
from han2han_assets.stages.manifest import CARD, CARD_HASH, Manifest, manifest_path, stats_path


def plan_of(build: Build) -> Release:
    plan = build.dataset.release_plan
    release: Release = plan.function(**build.arguments(plan, build=build))
    return release


def files_match_manifest(build: Build) -> Finding:
    """No released file, card or stats file was edited, replaced or removed."""
    manifest, folder = Manifest.of(build.out, build.dataset), build.out / build.dataset.folder
    if manifest.fingerprint != build.fingerprint(build.dataset.release_plan):
        return f"The release in {folder} was built from another recipe, other inputs or other code."
    expected = {folder / name: file.sha256 for name, file in manifest.files.items()}
    expected[folder / CARD] = (folder / CARD_HASH).read_text(errors="replace") if (folder / CARD_HASH).exists() else ""
    expected[stats_path(build.out, manifest.dataset)] = sha256_of(manifest_path(folder, manifest.dataset))
    if changed := [str(path) for path, sha256 in expected.items() if not path.is_file() or sha256_of(path) != sha256]:
        return f"Edited, replaced or missing: {', '.join(changed)}. Run `han2han build` to restore."
    return None


def files_match_stages(build: Build) -> Finding:
    """The released files hold exactly the rows that passed the stages' checks."""
    return differences_in(build.out / build.dataset.folder, plan_of(build))


def differences_in(folder: Path, release: Release) -> Finding:
    for name, file in release.files.items():
        try:
            if isinstance(file, Export) and (found := file.differences(folder / name)) is not None:
                return found
        except (UserError, pl.exceptions.PolarsError) as error:
            return f"{name} cannot be read: {error}"
    return None
