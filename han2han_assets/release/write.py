"""Writes a dataset's release: its files, manifest, card and stats."""

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from han2han_assets.errors import UserError
from han2han_assets.pipeline.build import Build
from han2han_assets.pipeline.checks import Verdict
from han2han_assets.pipeline.code import code_of
from han2han_assets.pipeline.dataset import RELEASE, Dataset, Document, Export
from han2han_assets.release.card import CardSection, card_of
from han2han_assets.release.checks import files_match_manifest, files_match_stages
from han2han_assets.release.counts import counts_of, published_of
from han2han_assets.release.exports import frames_of, write_frames
from han2han_assets.release.licenses import origins_in
from han2han_assets.release.manifest import (
    CARD,
    CARD_HASH,
    RECIPE,
    RECIPE_HASH,
    File,
    Input,
    Manifest,
    StageSummary,
    manifest_path,
    refuse_mixing,
    stats_path,
)
from han2han_assets.release.markdown import FUNNEL, columns_table, paragraphs
from han2han_assets.release.rebuild import HEADING, rebuilding_keys, recipe_of, versions
from han2han_assets.release.switch import recover, switched
from han2han_assets.storage.files import atomic, clear_leftovers, fingerprint, flush, sha256_of, write_text
from han2han_assets.workers import run_in_threads


def release(build: Build, verdicts: Sequence[Verdict]) -> bool:
    """Release the build, given the verdicts on all its stages. Return whether that very release was there already."""
    if failed := [verdict for verdict in verdicts if verdict.blocks]:
        problems = "".join(f"\n  {build.key(bad.asset)}: {bad.name}: {bad.problem}" for bad in failed)
        raise UserError(f"{build.dataset.name} is not released, because checks fail:{problems}")
    refuse_mixing(build.out, build.dataset.name, build.sample)
    stages = [StageSummary.of(stage, build.table(name)) for name, stage in build.dataset.stages.items()]
    inputs = [each.model_dump() for each in inputs_of(build)]
    build.fingerprints[RELEASE] = key = fingerprint(
        release_code(build.dataset),
        [stage.model_dump() for stage in stages],
        inputs,
        build.section.portable(build.sample),
        rebuilding_keys(build),
        versions(),
    )
    # The provenance holds local paths, so it stays out of the release, and is found by the manifest's fingerprint.
    build.snapshot().save(build.store(RELEASE).record_path(key))
    recover((build.out / build.dataset.folder).resolve())
    earlier = Manifest.find(build.out, build.dataset)
    reused = bool(build.dataset.reuse and earlier and (earlier.fingerprint, earlier.checks) == (key, verdicts))
    reused = reused and all(check(build).problem is None for check in (files_match_manifest, files_match_stages))
    if not reused:
        _write(build, stages, verdicts, earlier)
    _copy_stats(build)
    for name, kept in build.fingerprints.items():
        build.store(name).sweep([kept])
    return reused


def release_code(dataset: Dataset) -> str:
    """Return the fingerprint of all that decides a release, besides its rows and its recipe."""
    documents = [file.text for file in dataset.files.values() if isinstance(file, Document)]
    code = [code_of(function) for function in (_write, dataset.describe, dataset.origins, *documents) if function]
    exports = [(each.stage.name, each.config, each.split, str(each.where)) for each in dataset.exports.values()]
    files = {path: file.description for path, file in dataset.files.items()}
    return fingerprint(
        code, exports, files, dataset.title, dataset.folder, dict(dataset.published), str(dataset.columns)
    )


def inputs_of(build: Build) -> list[Input]:
    return [
        Input(
            role=role,
            name=pin.name,
            bytes=pin.checksum.size,
            xxh3_128=pin.checksum.digest,
            repository=pin.repository,
            revision=pin.repository and pin.revision,  # a private input names neither
        )
        for role in build.provenance.inputs
        for pin in build.pins(role)
    ]


def _write(build: Build, stages: list[StageSummary], verdicts: Sequence[Verdict], earlier: Manifest | None) -> None:
    dataset, folder = build.dataset, build.out / build.dataset.folder
    _refuse_overwriting(build)
    with switched(folder, without=[*dataset.files, *(earlier.files if earlier else ())]) as staging:
        section = dataset.describe(build) if dataset.describe else _plain_section(dataset)
        writers = [partial(_write_file, build, staging, path) for path in dataset.files]
        Manifest(
            dataset=dataset.name,
            title=section.title or dataset.title,
            sample=build.sample,
            fingerprint=build.fingerprints[RELEASE],
            counts=counts_of(build),
            published=published_of(build),
            facts=dict(section.facts),
            origins=origins_in(build),
            languages=list(section.languages),
            card=section.text,
            stages=stages,
            checks=list(verdicts),
            recipe=build.section.portable(build.sample),
            rebuild=rebuilding_keys(build),
            versions=versions(),
            inputs=inputs_of(build),
            files=dict(zip(dataset.files, run_in_threads(writers), strict=True)),
        ).save(manifest_path(staging, dataset.name))
        flush(manifest_path(staging, dataset.name))
        manifests = list(Manifest.all_in(staging).values())
        for name, digest, text in ((CARD, CARD_HASH, card_of(manifests)), (RECIPE, RECIPE_HASH, recipe_of(manifests))):
            write_text(staging / name, text)
            write_text(staging / digest, sha256_of(staging / name))
            flush(staging / name)
            flush(staging / digest)
        _link_stats(build)


def _link_stats(build: Build) -> None:
    """Make the stats a link to the manifest while the folders are swapped, so that no kill can part the two."""
    stats = stats_path(build.out, build.dataset.name)
    manifest = manifest_path(build.out.resolve() / build.dataset.folder, build.dataset.name)
    with suppress(OSError), atomic(stats) as link:
        link.symlink_to(os.path.relpath(manifest, stats.parent.resolve()))
    if not stats.is_symlink():  # a file system without links: no stats are better than wrong ones
        stats.unlink(missing_ok=True)


def _copy_stats(build: Build) -> None:
    stats = stats_path(build.out, build.dataset.name)
    if stats.is_symlink() or not stats.exists():
        clear_leftovers(stats.parent, stats.name)
        with atomic(stats) as copy:
            shutil.copyfile(manifest_path(build.out / build.dataset.folder, build.dataset.name), copy)


def _plain_section(dataset: Dataset) -> CardSection:
    return CardSection(paragraphs(columns_table(dataset.columns, dataset.exported[0].columns), FUNNEL))


def _refuse_overwriting(build: Build) -> None:
    name, folder, files = build.dataset.name, build.out / build.dataset.folder, build.dataset.files
    stats = stats_path(build.out, name)
    inner_folders = (folder / inner for path in files for inner in Path(path).parents[:-1])
    if link := next((path for path in inner_folders if path.is_symlink()), None):
        raise UserError(f"{link} is a link, so the release cannot be switched in one step. Link {folder} as a whole.")
    recipe = folder / RECIPE
    if recipe.exists() and not (folder / RECIPE_HASH).exists() and not recipe.read_bytes().startswith(HEADING.encode()):
        raise UserError(f"{recipe} is not from an earlier build, so it is not overwritten. Move it, or use `--out`.")
    if manifest_path(folder, name).exists() or Manifest.load(stats):
        return
    theirs = [stats, *(folder / path for path in files), *([] if (folder / CARD_HASH).exists() else [folder / CARD])]
    if found := next((path for path in theirs if path.exists()), None):
        raise UserError(f"{found} is not from an earlier build, so it is not overwritten. Move it, or use `--out`.")


def _write_file(build: Build, folder: Path, name: str) -> File:
    path, file = folder / name, build.dataset.files[name]
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(file, Export):
        frames = frames_of(build, file, f"writing {name}")
        rows = write_frames(path, frames, as_json=path.suffix == ".jsonl")
        table = {"rows": rows, "config": file.config, "split": file.split}
    else:
        table = {}
        write_text(path, file.text(build))
    flush(path)
    return File.model_validate({"sha256": sha256_of(path), "description": file.description, **table})
