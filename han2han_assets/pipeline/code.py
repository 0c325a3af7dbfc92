"""Fingerprints of the code behind a stage."""

import ast
import inspect
import unicodedata
from functools import cache
from importlib.metadata import version
from pathlib import Path

import xxhash

from han2han_assets.pipeline.dataset import Dataset, Declared
from han2han_assets.storage.files import fingerprint

_PACKAGE = Path(__file__).parent.parent
_SHARED = ("korean", "inputs", "pipeline", "storage", "release", "text")
_LIBRARIES = ("numpy", "polars", "pyarrow", "regex", "tokenizers")


def code_of(dataset: Dataset, declared: Declared | None = None) -> str:
    """Covers the libraries, the shared parts and the dataset's folder, less the other stages' own functions.

    So an edit to one stage redoes that stage and the later ones, and any other edit redoes them all.
    """
    module = Path(inspect.getfile(dataset.release_plan.function))
    functions = {stage.name for stage in (*dataset.stages.values(), dataset.release_plan)}
    others = functions - {declared.name} if declared else functions
    own = [code for name, code in _statements(module) if name not in others]
    folder = {path: digest for path, digest in _digests(module.parent).items() if path != module.name}
    return fingerprint(_shared(), folder, own)


@cache
def _shared() -> str:
    libraries = [unicodedata.unidata_version, *map(version, _LIBRARIES)]
    return fingerprint(libraries, [_digests(_PACKAGE / name) for name in _SHARED])


@cache
def _digests(folder: Path) -> dict[str, str]:
    files = (path for path in folder.rglob("[!.]*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(folder).as_posix(): xxhash.xxh3_128_hexdigest(path.read_bytes()) for path in files}


@cache
def _statements(module: Path) -> list[tuple[str | None, str]]:
    return [(getattr(node, "name", None), ast.dump(node)) for node in ast.parse(module.read_bytes()).body]
