"""Writes a dataset's release: its files, manifest, card and stats."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from han2han_assets.errors import UserError
from han2han_assets.inputs.pins import pins_of
from han2han_assets.pipeline.build import Build
from han2han_assets.pipeline.dataset import RELEASE
from han2han_assets.release.card import card_of
from han2han_assets.release.checks import differences_in, files_match_manifest, origins_in, plan_of
from han2han_assets.release.counts import counts_of, published_of
from han2han_assets.release.exports import Document, Export, Release
from han2han_assets.release.manifest import (
    CARD,
    CARD_HASH,
    File,
    Input,
    Manifest,
    StageSummary,
    Verdict,
    manifest_path,
    refuse_mixing,
    stats_path,
)
from han2han_assets.release.switch import recover, switched
from han2han_assets.storage.files import flush, sha256_of, write_text


def release(build: Build, verdicts: Sequence[Verdict]) -> bool:
    """Release the build, given the verdicts on all its stages. True if that very release was there already."""
    if failed := [verdict for verdict in verdicts if verdict.blocks]:
        problems = "".join(f"\n  {build.key(bad.asset)}: {bad.name}: {bad.problem}" for bad in failed)
        raise UserError(f"{build.dataset.name} is not released, because checks fail:{problems}")
    refuse_mixing(build.out, build.dataset.name, build.sample)
    fingerprint = build.fingerprint(build.dataset.release_plan)
    # The head holds local paths, so it stays out of the release. `Build.released` finds it by the fingerprint.
    head = build.head.model_copy(update={"section": build.section.model_dump(mode="json")})
    head.save(build.store(RELEASE).record_path(fingerprint))
    plan, folder = plan_of(build), build.out / build.dataset.folder
    recover(folder.resolve())
    earlier = Manifest.find(build.out, build.dataset)
    reused = bool(earlier) and files_match_manifest(build) is None and differences_in(folder, plan) is None
    if not reused:
        _write(build, plan, verdicts, earlier)
    build.store(RELEASE).sweep([fingerprint])
    for stage in build.dataset.stages.values():
        build.store(stage.name).sweep([build.fingerprint(stage)])
    return reused


def _write(build: Build, plan: Release, verdicts: Sequence[Verdict], earlier: Manifest | None) -> None:
    name, folder = build.dataset.name, build.out / build.dataset.folder
    _refuse_overwriting(build, plan)
    # The stats are written ahead, so that a full disk cannot part them from their release.
    stats = stats_path(build.out, name)
    pending = stats.with_name(f".{stats.name}.pending")
    replaced = [*plan.files, *(earlier.files if earlier else ())]
    with switched(folder, without=replaced, then=lambda: pending.replace(stats)) as staging:
        files = {path: _write_file(staging / path, file) for path, file in plan.files.items()}
        manifest = _manifest(build, plan, files, verdicts)
        manifest.save(manifest_path(staging, name))
        write_text(staging / CARD, card_of(list(Manifest.all_in(staging).values())))
        write_text(staging / CARD_HASH, sha256_of(staging / CARD))
        for path in (manifest_path(staging, name), staging / CARD, staging / CARD_HASH):
            flush(path)
        pending.parent.mkdir(exist_ok=True)
        shutil.copyfile(manifest_path(staging, name), pending)


def _refuse_overwriting(build: Build, plan: Release) -> None:
    name, folder = build.dataset.name, build.out / build.dataset.folder
    stats = stats_path(build.out, name)
    if link := next(
        (folder / inner for path in plan.files for inner in Path(path).parents[:-1] if (folder / inner).is_symlink()),
        None,
    ):
        raise UserError(f"{link} is a link, so the release cannot be switched in one step. Link {folder} as a whole.")
    if manifest_path(folder, name).exists() or Manifest.load(stats):
        return
    theirs = [
        stats,
        *(folder / path for path in plan.files),
        *([] if (folder / CARD_HASH).exists() else [folder / CARD]),
    ]
    if found := next((path for path in theirs if path.exists()), None):
        raise UserError(f"{found} is not from an earlier build, so it is not overwritten. Move it, or use `--out`.")


def _write_file(path: Path, file: Export | Document) -> File:
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(file, Export):
        table = {"rows": file.write(path), "config": file.config, "split": file.split}
    else:
        table = {}
        write_text(path, file.text())
    flush(path)
    return File.model_validate({"sha256": sha256_of(path), "description": file.description, **table})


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
        for role, pins in build.head.inputs.items()
        for pin in pins_of(pins)
    ]


def _manifest(build: Build, plan: Release, files: dict[str, File], verdicts: Sequence[Verdict]) -> Manifest:
    described = plan.describe()
    return Manifest(
        dataset=build.dataset.name,
        title=build.dataset.title,
        sample=build.sample,
        fingerprint=build.fingerprint(build.dataset.release_plan),
        counts=counts_of(build),
        published=published_of(build),
        facts=dict(described.facts),
        origins=origins_in(build),
        languages=list(described.languages),
        card=described.card,
        stages=[StageSummary.of(build.table(name)) for name in build.dataset.stages],
        checks=list(verdicts),
        recipe=build.section.portable(build.sample),
        inputs=inputs_of(build),
        files=files,
    )
