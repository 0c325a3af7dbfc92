"""On what terms a dataset's rows come, and on what terms the whole may be passed on."""

import re
from collections.abc import Iterable

from han2han_assets.sources.pins import Pin
from han2han_assets.sources.upstreams import Upstream, known
from han2han_assets.stages.manifest import Origin

OTHER = "other"

_LEAST_RESTRICTIVE_FIRST = (
    "cc0-1.0 mit bsd-2-clause bsd-3-clause apache-2.0 odc-by cc-by-3.0 cc-by-4.0 cc-by-sa-3.0 cc-by-sa-4.0 "
    "cc-by-nc-3.0 cc-by-nc-4.0 cc-by-nc-sa-3.0 cc-by-nc-sa-4.0"
).split()
_NONE = ("", "none", "unknown", "null", "n/a")


def hub_spelling(license: str | None) -> str | None:
    """`CC BY 4.0` as `cc-by-4.0`. None for the ways of saying that there is no licence."""
    name = re.sub(r"[\s_]+", "-", (license or "").strip().lower())
    return None if name in _NONE else name


def combined_license(origins: Iterable[Origin]) -> str:
    """The most restrictive of the stated licences, or `other` where they do not combine."""
    names = {origin.license for origin in origins if origin.license}
    if not names:
        return "unknown"
    share_alike = any(name.startswith("cc-by-sa") for name in names)  # forbids adding "non-commercial"
    if not names <= set(_LEAST_RESTRICTIVE_FIRST) or (share_alike and any("-nc" in name for name in names)):
        return OTHER
    return max(names, key=_LEAST_RESTRICTIVE_FIRST.index)


def synthetic(stands_for: Iterable[Origin]) -> Origin:
    """Under this package's licence, unless it stands for data that has none."""
    return Origin(name="synthetic sample", license="apache-2.0" if all(real.license for real in stands_for) else None)


def origins_of(files: Iterable[Pin], license: str | None, usual: Upstream | None = None) -> list[Origin]:
    """A repository's own terms come first, then the recipe's `license`. Local files are otherwise taken to be copies
    of the dataset's `usual` upstream."""
    origins = {(file.repository, file.revision): _origin(file, hub_spelling(license), usual) for file in files}
    return list(origins.values())


def _origin(file: Pin, license: str | None, usual: Upstream | None) -> Origin:
    if file.repository is None:
        if license or not usual:
            return Origin(name="local files", license=license)
        name = f"local files, taken to be from {usual.repository}"
        return Origin(name=name, license=usual.license, notice=usual.notice, citation=usual.citation)
    site = "github.com" if file.name.startswith("github://") else "huggingface.co/datasets"
    place = {"name": file.repository, "url": f"https://{site}/{file.repository}", "revision": file.revision}
    if upstream := known(file.repository):
        terms = {"license": upstream.license, "notice": upstream.notice, "citation": upstream.citation}
        return Origin.model_validate(place | terms)
    return Origin.model_validate(place | {"license": hub_spelling(file.license) or license})
