"""Decides what a release folder may send to the Hub."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from han2han_assets.errors import UserError
from han2han_assets.files import sha256_of
from han2han_assets.stages.card import card_of
from han2han_assets.stages.manifest import CARD, Manifest

# Every file that a release of each folder can hold, besides its card. Publishing sends and deletes no others.
RELEASE_FILES = {
    "han2han-rl-data": (
        "pool/train.parquet",
        "pool/eval.parquet",
        "replay/train.parquet",
        "replay/validation.parquet",
        "replay/komagpie_train.parquet",
        "replay/komagpie_validation.parquet",
    ),
    "rlhf": ("train.jsonl", "filtering_stats.json"),
    "keural": tuple(f"{lang}/{split}.parquet" for lang in ("ko", "en") for split in ("train", "validation", "test")),
}
NEVER_PUBLISHED = ("komagpie",)  # whatever files it was built from


def objection(manifest: Manifest) -> str | None:
    """Why a dataset may not be published."""
    if manifest.sample:
        return "it is the synthetic sample. Build from real data, with --hub or a recipe"
    if manifest.dataset in NEVER_PUBLISHED:
        return "its upstream repository states no licence, so it is never published"
    if manifest.unlicensed:
        return f"no licence is stated for {', '.join(manifest.unlicensed)}"
    return None


def files_to_send(folder: Path, manifests: Sequence[Manifest]) -> Mapping[str, Path | bytes]:
    """The manifests' files, and a card for those alone."""
    files = {name: file for manifest in manifests for name, file in manifest.files.items()}
    for name, file in files.items():
        if name not in RELEASE_FILES[folder.name] or sha256_of(folder / name) != file.sha256:
            raise UserError(f"{folder / name} is not as it was released. Run `han2han build` to restore it.")
    return {CARD: card_of(manifests).encode()} | {name: folder / name for name in files}
