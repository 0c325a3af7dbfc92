"""Keeps a dataset's synthetic sample inputs on disk."""

from pathlib import Path
from typing import Any

from han2han_assets.files import Seal
from han2han_assets.stages.code import code_of
from han2han_assets.stages.dataset import Dataset
from han2han_assets.stages.records import Record
from han2han_assets.stages.section import Section


class Sample(Record):
    code: str
    keys: dict[str, Any]
    seals: dict[str, Seal]


def with_sample(dataset: Dataset, section: Section, folder: Path) -> Section:
    """The section with the sample as its sources. The files are written unless they are there and whole."""
    record = folder.with_suffix(".json")
    sample, code = Sample.load(record), code_of(dataset)
    if not sample or sample.code != code or not all(seal.holds(folder / name) for name, seal in sample.seals.items()):
        folder.mkdir(parents=True, exist_ok=True)
        keys = dataset.write_sample(folder)
        seals = {path.name: Seal.of(path, ours=True) for path in folder.iterdir() if path.is_file()}
        sample = Sample(code=code, keys=keys, seals=seals)
        sample.save(record)
    return section.model_validate(section.model_dump() | sample.keys, context=folder)
