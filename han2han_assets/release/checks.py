"""The checks that every release gets."""

from collections.abc import Iterable
from pathlib import Path

import polars as pl

from han2han_assets.errors import UserError
from han2han_assets.inputs.pins import pins_of
from han2han_assets.pipeline.build import Build
from han2han_assets.pipeline.dataset import Finding
from han2han_assets.release.exports import Export, Release
from han2han_assets.release.licenses import SYNTHETIC, origins_of
from han2han_assets.release.manifest import CARD, CARD_HASH, Manifest, Origin, manifest_path, stats_path
from han2han_assets.storage.files import sha256_of


def plan_of(build: Build) -> Release:
    plan = build.dataset.release_plan
    release: Release = plan.function(**build.arguments(plan, build=build))
    return release


def origins_in(build: Build) -> list[Origin]:
    files, section, own = pins_of(build.head.inputs["files"]), build.section, build.dataset.origins
    origins: list[Origin] = own(files) if own else origins_of(files, section.license, section.copy_of)
    return [SYNTHETIC] if build.sample else origins


def terms_hold(build: Build) -> Finding:
    """The card gives the sources and licences that the inputs and the recipe state, and no others."""

    def terms(origins: Iterable[Origin]) -> list[object]:
        return [(origin.url, origin.license, origin.constituents) for origin in origins]

    if build.sample or terms(Manifest.of(build.out, build.dataset).origins) == terms(origins_in(build)):
        return None
    return "The card misstates a source or a licence. State `license` or `copy_of` for local files, and build again."


def compared_with_recipe(build: Build) -> Finding:
    """The release was compared with every leakage or benchmark file that the recipe names now, judged by content."""
    if build.sample:
        return None
    missed = [
        f"{pin.path if pin.revision is None else pin.name} ({role})"
        for role, named in build.held_out_now.items()
        for pin in pins_of(named)
        if not any(pin.reads_as(used) for used in pins_of(build.head.inputs[role]))
    ]
    return f"The release was never compared with {', '.join(missed)}. Run `han2han build`." if missed else None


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
