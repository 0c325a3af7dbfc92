"""The checks that every release gets."""

from collections.abc import Iterable

import polars as pl

from han2han_assets.errors import UserError
from han2han_assets.inputs.pins import pins_of
from han2han_assets.pipeline.build import Build
from han2han_assets.pipeline.checks import checks_on_stage
from han2han_assets.pipeline.code import code_of
from han2han_assets.pipeline.dataset import RELEASE, Check, Dataset, Export
from han2han_assets.pipeline.findings import Finding, Measured, NotApplicable, Problem, counted
from han2han_assets.pipeline.verdict_memo import Memo, Remembered
from han2han_assets.release.counts import counts_as_published
from han2han_assets.release.exports import differences, frames_of
from han2han_assets.release.licenses import origins_in
from han2han_assets.release.manifest import (
    CARD,
    CARD_HASH,
    RECIPE,
    RECIPE_HASH,
    Manifest,
    Origin,
    manifest_path,
    stats_path,
)
from han2han_assets.storage.files import FileDigest, sha256_of
from han2han_assets.workers import one_ahead


def checks_on(dataset: Dataset, asset: str) -> list[Check]:
    """Return the checks of a stage or of the release."""
    if asset != RELEASE:
        return checks_on_stage(dataset, asset)
    blocking = (files_match_manifest, files_match_stages, terms_hold, compared_with_recipe)
    return [*(Check.of(each, on=asset) for each in blocking), Check.of(counts_as_published, on=asset, blocking=False)]


def files_match_manifest(build: Build) -> Measured:
    """No released file, card or stats file was edited, replaced or removed."""
    manifest, folder = Manifest.of(build.out, build.dataset), build.out / build.dataset.folder
    expected = {folder / name: file.sha256 for name, file in manifest.files.items()}
    for name, digest in {CARD: CARD_HASH, **({RECIPE: RECIPE_HASH} if manifest.rebuild else {})}.items():
        expected[folder / name] = (folder / digest).read_text(errors="replace") if (folder / digest).exists() else ""
    expected[stats_path(build.out, manifest.dataset)] = sha256_of(manifest_path(folder, manifest.dataset))
    changed = [str(path) for path, sha256 in expected.items() if not path.is_file() or sha256_of(path) != sha256]
    problem = f"Edited, replaced or missing: {', '.join(changed)}. Run `han2han build` to restore." if changed else None
    return counted(len(expected) - len(changed), len(expected), "files are as released", problem)


def files_match_stages(build: Build) -> Measured:
    """The released files hold exactly the rows that passed the stages' checks."""

    def problem_of(name: str, export: Export) -> Problem:
        path = build.out / build.dataset.folder / name
        try:
            seen = path.is_file() and FileDigest.of(path).digest, str(export.where), code_of(differences)
            memo = Memo.of(build, export.stage.name, name.replace("/", "-"), [], *seen)
            if build.dataset.reuse and not build.thorough and memo.recall():
                return None
            frames = frames_of(build, export, f"comparing {name}")
            if (problem := differences(path, one_ahead(frames))) is None:
                memo.keep(Remembered())
        except (UserError, pl.exceptions.PolarsError) as error:
            return f"{path.name} cannot be read: {error}"
        return problem

    exports = build.dataset.exports
    found = (problem_of(name, export) for name, export in exports.items())
    problems = [problem for problem in found if problem is not None]
    return counted(len(exports) - len(problems), len(exports), "files hold their stage's rows", *problems[:1])


def terms_hold(build: Build) -> Finding:
    """The card gives the sources and licences that the inputs and the recipe state, and no others."""

    def terms(origins: Iterable[Origin]) -> list[object]:
        return [(origin.url, origin.license, origin.constituents) for origin in origins]

    if build.sample:
        return NotApplicable("the synthetic sample has no sources")
    given, due = terms(Manifest.of(build.out, build.dataset).origins), terms(origins_in(build))
    problem = "The card misstates a source or a licence. State `license` or `copy_of` for local files, and build again."
    return counted(
        sum(each in given for each in due), len(due), "sources are as stated", None if given == due else problem
    )


def compared_with_recipe(build: Build) -> Finding:
    """The release saw the content of every leakage, benchmark or exclusion file that the recipe names now."""
    roles = {role: pins for role, pins in build.held_out_now.items() if role == "exclude" or not build.sample}
    if not (named := [(role, pin) for role, pins in roles.items() for pin in pins_of(pins)]):
        return NotApplicable("the recipe names no such file")
    missed = [
        f"{pin.path if pin.revision is None else pin.name} ({role})"
        for role, pin in named
        if not any(map(pin.reads_as, build.pins(role)))
    ]
    problem = f"The release was never compared with {', '.join(missed)}. Run `han2han build`." if missed else None
    return counted(len(named) - len(missed), len(named), "files were compared", problem)
