"""The `recipe.yaml` of a release folder, and the versions that decide its bytes."""

import os
import re
import unicodedata
from collections.abc import Callable, Sequence
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Any

import yaml

from han2han_assets.errors import printable
from han2han_assets.inputs.addresses import Address, is_glob, is_remote
from han2han_assets.inputs.pins import PRIVATE, all_pins
from han2han_assets.pipeline.build import Build
from han2han_assets.pipeline.file_keys import IMPORT_PATH
from han2han_assets.pipeline.section import rebuilding_rule
from han2han_assets.release.manifest import Manifest

HEADING = "# This recipe rebuilds the release that it came with."
_LIBRARIES = ("han2han-assets", "duckdb", "numpy", "polars", "pyarrow", "python-calamine", "regex", "tokenizers")
_INPUTS_LISTED = 200
_LOCAL = "./"  # before each local path in a manifest


def versions() -> dict[str, str]:
    return {name: version(name) for name in _LIBRARIES} | {"unicode": unicodedata.unidata_version}


def rebuilding_keys(build: Build) -> dict[str, Any]:
    """Return the recipe of a build, with local files by name and remote ones at their commits."""
    name, section = build.dataset.name, build.section
    top: dict[str, Any] = {"datasets": [Path(build.import_path).name]} if build.import_path else {}
    if build.sample:
        return top | {"sample": True, name: section.portable(sample=True)}
    public = section.without_private_names(build.provenance.inputs)
    keys = public.model_dump(mode="json", context=_names(public.local_paths()).__getitem__)
    keys["filters"] = {key: rebuilding_rule(rule) for key, rule in keys["filters"].items()}
    commits = {pin.asked[0]: pin.revision for pin in all_pins(build.provenance.inputs) if pin.asked}

    def pinned(text: str) -> str:
        if is_remote(text) and (commit := commits.get((at := Address.parse(name, text)).tree)):
            return f"{at.root}{at.repository}@{commit}/{at.path}"
        return text

    for pin in (pin for pin in build.pins("tokenizer") if pin.repository and not is_remote(keys["tokenizer"])):
        keys["tokenizer"] = f"{keys['tokenizer'].partition('@')[0]}@{pin.revision}"
    return top | {name: _mapped(keys, pinned)}


def recipe_of(manifests: Sequence[Manifest]) -> str:
    keys: dict[str, Any] = {}
    notes = ["Copy it beside these inputs, and run: han2han build --config recipe.yaml"]
    files = {(file.name, file.xxh3_128) for each in manifests for file in each.inputs if file.name != PRIVATE}
    apart = len(files) > len(dict(files)) and len(manifests) > 1  # then each dataset's files have a folder
    for each in manifests:
        own = _placed(each.rebuild, f"{each.dataset}/" * apart) or {each.dataset: each.recipe} | (
            {"sample": True} if each.sample else {}
        )
        keys |= own | ({"datasets": keys.get("datasets", []) + own["datasets"]} if "datasets" in own else {})
        notes += [
            "",
            f"{each.dataset}, built with {', '.join(map(' '.join, each.versions.items())) or 'version 0.1.0'}",
        ]
        local = [file for file in each.inputs if not (file.repository or each.sample)]
        notes += [f"  {f.role}: {f.name}, {f.bytes:,} bytes, XXH3-128 {f.xxh3_128}" for f in local[:_INPUTS_LISTED]]
        notes += [f"  and {len(rest):,} more"] if (rest := local[_INPUTS_LISTED:]) else []
    comments = "".join(f"# {printable(note)}".rstrip() + "\n" for note in notes)
    return f"{HEADING}\n{comments}\n{yaml.safe_dump(keys, allow_unicode=True, sort_keys=False)}"


def _placed(value: Any, folder: str) -> Any:
    return _mapped(value, lambda text: folder + text.removeprefix(_LOCAL) if text.startswith(_LOCAL) else text)


def _mapped(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _mapped(each, change) for key, each in value.items()}
    if isinstance(value, list):
        return [_mapped(each, change) for each in value]
    return change(value) if isinstance(value, str) else value


def _names(paths: list[str]) -> dict[str, str]:
    """Return each path's name. A glob keeps its folder, and files of one name as many as tell them apart."""

    def split(path: str) -> tuple[Path, str]:
        parts = Path(path).parts
        globs = (at for at in range(len(parts)) if is_glob(parts[at]) and not Path(*parts[: at + 1]).exists())
        start = next(globs, len(parts) - 1)
        return Path(*parts[:start]), "/".join(parts[start:])

    def named(folder: Path, name: str, depth: int) -> str:
        return "/".join([*(folder.relative_to(common).parts[-depth:] if depth else ()), name])

    places = {path: split(path) for path in paths}
    common = Path(os.path.commonpath([folder for folder, _ in places.values()] or [Path("/")]))
    names = {}
    for path, (folder, name) in places.items():
        others = {other for other, same in places.values() if same == name and other != folder}
        depths = count(int(bool(re.search(r"[*?]", name))))
        depth = next(each for each in depths if all(named(o, name, each) != named(folder, name, each) for o in others))
        names[path] = name if IMPORT_PATH.fullmatch(path) else _LOCAL + named(folder, name, depth)
    return names
