"""The dataset card, written from the manifests of the datasets that it describes."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import yaml

from han2han_assets.release.licenses import OTHER, UNKNOWN, combined_license, stated_licenses
from han2han_assets.release.manifest import Manifest, labelled
from han2han_assets.release.markdown import FUNNEL, code_block, escape, funnel_table, table

_SYNTHETIC = "**Synthetic sample.** These rows were generated to show the pipeline. Do not train on them."
_SIZES = "n<1K 1K<n<10K 10K<n<100K 100K<n<1M 1M<n<10M 10M<n<100M 100M<n<1B".split()


@dataclass(frozen=True)
class CardSection:
    """What a dataset says of itself."""

    text: str  # Markdown, with `FUNNEL` where the table of filters goes
    facts: Mapping[str, Any] = field(default_factory=dict)  # for the stats file
    languages: Sequence[str] = ("ko",)
    title: str = ""  # in place of the dataset's


def card_of(manifests: Sequence[Manifest]) -> str:
    # What may be passed on comes first.
    parts = sorted(manifests, key=lambda manifest: (bool(manifest.unlicensed), manifest.dataset))
    header = yaml.safe_dump(_header(parts), allow_unicode=True, sort_keys=False)
    return f"---\n{header}---\n\n" + "\n\n".join(filter(None, _blocks(parts))) + "\n"


def _license_of(parts: Sequence[Manifest]) -> str:
    """Return the licence of the parts that may be passed on."""
    return combined_license(origin for part in parts if not part.unlicensed for origin in part.origins)


def _header(parts: Sequence[Manifest]) -> dict[str, Any]:
    license = _license_of(parts)
    files = {path: file for part in parts for path, file in part.files.items()}
    configs = defaultdict(list)
    for path, file in files.items():
        if file.config and file.rows:  # the Hub's loader refuses an empty split
            configs[file.config].append({"split": file.split, "path": path})
    digits = len(str(sum(file.rows or 0 for file in files.values())))
    return {
        "pretty_name": labelled(parts[0].title, parts[0].sample),
        "license": license,
        **({"license_name": "see-the-sources-table"} if license == OTHER else {}),
        "language": list(dict.fromkeys(language for part in parts for language in part.languages)),
        "task_categories": ["text-generation"],
        "size_categories": [_SIZES[min(max(digits - 3, 0), len(_SIZES) - 1)]],
        "configs": [
            {"config_name": name, "data_files": splits, **({} if index else {"default": True})}
            for index, (name, splits) in enumerate(configs.items())
        ],
    }


def _blocks(parts: Sequence[Manifest]) -> Iterator[str]:
    yield f"# {parts[0].title}"
    yield _SYNTHETIC if parts[0].sample else ""
    yield "Built with han2han-assets. Every figure on this card was counted in the build that wrote these files."
    yield "## Files"
    files = [(path, file.rows, file.description) for part in parts for path, file in part.files.items()]
    yield table(["file", "rows", "content"], files)
    for part in parts:
        yield f"## {part.dataset}"
        yield part.card.replace(FUNNEL, f"### Filters, in order\n\n{funnel_table(part)}", 1)
    yield "## Sources and licence"
    yield from _terms(parts)
    yield "## Recipe"
    yield "`recipe.yaml` rebuilds these files, and names the versions that wrote them. Local files are given by name."
    recipe = {"sample": True} if parts[0].sample else {}
    yield code_block(
        "yaml", yaml.safe_dump(recipe | {p.dataset: p.recipe for p in parts}, allow_unicode=True, sort_keys=False)
    )
    if citations := dict.fromkeys(origin.citation for part in parts for origin in part.origins if origin.citation):
        yield "## Citations"
        yield code_block("bibtex", "\n\n".join(citations))


def _terms(parts: Sequence[Manifest]) -> Iterator[str]:
    origins = [(part.dataset, origin) for part in parts for origin in part.origins]
    if (license := _license_of(parts)) == OTHER:
        yield "No single licence covers these sources. Each row stays under the terms of its own source."
        if any("-nc" in name for name in stated_licenses(origin for _, origin in origins)):
            yield "**Some of those terms forbid commercial use.**"
    elif license != UNKNOWN:
        yield f"The set is under `{license}`, the most restrictive licence among its sources."
    rows = []
    for dataset, origin in origins:
        rows.append((dataset, origin.name, origin.revision, origin.license or "none stated"))
        rows += [
            (dataset, f"in it: {name}", None, terms or "none stated") for name, terms in origin.constituents.items()
        ]
    yield table(["part", "source", "revision", "licence"], rows)
    if untagged := sorted({name for _, origin in origins for name, terms in origin.constituents.items() if not terms}):
        yield f"No licence is stated for {escape(', '.join(untagged))}, so nothing here grants rights to those rows."
    yield "\n".join(dict.fromkeys(f"- <{origin.url}>" for _, origin in origins if origin.url))
    yield from dict.fromkeys(f"{escape(origin.name)}: {origin.notice}" for _, origin in origins if origin.notice)
    for part in (part for part in parts if part.unlicensed):
        yield f"**{part.dataset} is for local use only.** A source states no licence, so it is never published."
    tokenizers = [
        (part.dataset, pin.repository or pin.name, pin.revision, pin.xxh3_128)
        for part in parts
        for pin in part.inputs
        if pin.role == "tokenizer"
    ]
    yield table(["part", "tokenizer", "revision", "XXH3-128"], tokenizers) if tokenizers else ""
