"""The code versions by which Dagster tells which assets are out of step with the recipe."""

from han2han_assets.pipeline.build import Build
from han2han_assets.pipeline.code import code_of
from han2han_assets.pipeline.dataset import RELEASE
from han2han_assets.release.write import release_code
from han2han_assets.storage.files import fingerprint


def code_versions(build: Build) -> dict[str, str]:
    """Return the version of the head (by the dataset's name), of each stage and of the release.

    Dagster marks only the assets whose own version has changed, so each version covers those upstream of it.
    """
    dataset, section = build.dataset, build.section
    sample = build.sample and dataset.write_sample and code_of(dataset.write_sample)
    versions = {dataset.name: fingerprint(str(build.out), sample, section.stamped(build.input_keys))}
    for name, stage in dataset.stages.items():
        upstream = [versions[each] for each in dataset.upstream_of(stage) or [dataset.name]]
        keys = section.stamped(build.reads(stage))
        versions[name] = fingerprint(build.code(stage), keys, list(keys.get("filters", ())), upstream)
    versions[RELEASE] = fingerprint(release_code(dataset), section.model_dump(mode="json"), list(versions.values()))
    return {name: version[:12] for name, version in versions.items()}
