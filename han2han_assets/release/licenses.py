"""On what terms a dataset's rows come, and on what terms the whole may be passed on."""

import re
from collections.abc import Iterable

from han2han_assets.inputs.pins import Pin
from han2han_assets.inputs.upstreams import Upstream, known
from han2han_assets.pipeline.build import Build
from han2han_assets.pipeline.section import Terms
from han2han_assets.release.manifest import Origin

OTHER, UNKNOWN = "other", "unknown"
LOCAL, NO_LICENSE = "local files", "none stated"
SYNTHETIC = Origin(name="synthetic sample", license="apache-2.0")  # this package's licence

_LEAST_RESTRICTIVE_FIRST = (
    "cc0-1.0 mit bsd-2-clause bsd-3-clause apache-2.0 odc-by cc-by-3.0 cc-by-4.0 cc-by-sa-3.0 cc-by-sa-4.0 "
    "cc-by-nc-3.0 cc-by-nc-4.0 cc-by-nc-sa-3.0 cc-by-nc-sa-4.0"
).split()
_NONE = ("", "none", "unknown", "null", "n/a")


def hub_spelling(license: str | None) -> str | None:
    """`CC BY 4.0` as `cc-by-4.0`. None for the ways of saying that there is no licence."""
    name = re.sub(r"[\s_]+", "-", (license or "").strip().lower())
    return None if name in _NONE else name


def stated_licenses(origins: Iterable[Origin]) -> set[str]:
    """Return the licences of the origins and of the datasets that they were merged from."""
    return {name for origin in origins for name in (origin.license, *origin.constituents.values()) if name}


def combined_license(origins: Iterable[Origin]) -> str:
    """Return the most restrictive of the stated licences, or `other` where they do not combine."""
    if not (names := stated_licenses(origins)):
        return UNKNOWN
    share_alike = any(name.startswith("cc-by-sa") for name in names)  # forbids adding "non-commercial"
    if not names <= set(_LEAST_RESTRICTIVE_FIRST) or (share_alike and any("-nc" in name for name in names)):
        return OTHER
    return max(names, key=_LEAST_RESTRICTIVE_FIRST.index)


def origins_in(build: Build) -> list[Origin]:
    files, section, own = build.pins("files"), build.section, build.dataset.origins
    origins: list[Origin] = build.call(own) if own else origins_of(files, section.license, section.copy_of)
    return [SYNTHETIC] if build.sample else origins


def origins_of(files: Iterable[Pin], license: str | None, copy_of: str | None) -> list[Origin]:
    """Return where the files come from. A repository's own terms come first, then the recipe's `license`.

    Local files have only the origin and the licence that the recipe states.
    """
    origins = {(file.repository, file.revision): _origin(file, hub_spelling(license), copy_of) for file in files}
    return list(origins.values())


def origin_of_source(file: Pin, name: str, terms: Terms) -> Origin:
    """Return where the file of a named source comes from."""
    origin = _origin(file, hub_spelling(terms.license), terms.copy_of)
    return origin if file.repository else origin.model_copy(update={"name": f"{name} ({origin.name})"})


def distinct(origins: Iterable[Origin]) -> list[Origin]:
    return list({(origin.name, origin.revision, origin.license): origin for origin in origins}.values())


def row_license(origin: Origin, terms: Terms) -> str:
    """Return the licence that a source's rows carry, as the user wrote it."""
    license = combined_license([origin]) if origin.constituents else origin.license
    as_written = license and license == hub_spelling(terms.license) and terms.license
    return as_written or license or NO_LICENSE


def _origin(file: Pin, license: str | None, copy_of: str | None) -> Origin:
    if not (repository := file.repository or copy_of):
        return Origin(name=LOCAL, license=license)
    upstream = known(repository) or Upstream(repository, hub_spelling(file.license) or license)
    on_github = upstream.host == "github" or file.name.startswith("github://")
    return Origin(
        name=repository if file.repository else f"{LOCAL}, stated to be a copy of {upstream.repository}",
        url=f"https://{'github.com' if on_github else 'huggingface.co/datasets'}/{upstream.repository}",
        revision=file.revision,
        license=upstream.license,
        constituents=dict(upstream.constituents),
        notice=upstream.notice,
        citation=upstream.citation,
    )
