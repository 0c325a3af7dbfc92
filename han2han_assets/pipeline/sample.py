"""Keeps a dataset's synthetic sample inputs on disk."""

from pathlib import Path
from typing import Any

from han2han_assets.errors import UserError
from han2han_assets.pipeline.code import code_of
from han2han_assets.pipeline.dataset import Dataset
from han2han_assets.pipeline.section import Section
from han2han_assets.storage.files import FileDigest
from han2han_assets.storage.records import Record


class Sample(Record):
    code: str
    keys: dict[str, Any]
    checksums: dict[str, FileDigest]


def with_sample(dataset: Dataset, section: Section, folder: Path) -> Section:
    """The section with the sample as its sources. The files are written unless they are there and whole."""
    if not dataset.write_sample:
        raise UserError(f"{dataset.name} has no synthetic sample. Remove `sample: true`, and name its files.")
    record = folder.with_suffix(".json")
    sample, code = Sample.load(record), code_of(dataset.write_sample)
    if (
        not sample
        or sample.code != code
        or not all(checksum.holds(folder / name) for name, checksum in sample.checksums.items())
    ):
        folder.mkdir(parents=True, exist_ok=True)
        keys = dataset.write_sample(folder)
        checksums = {path.name: FileDigest.of(path, ours=True) for path in folder.iterdir() if path.is_file()}
        sample = Sample(code=code, keys=keys, checksums=checksums)
        sample.save(record)
    return section.model_validate(section.model_dump() | sample.keys, context=lambda _: folder)
