"""The dataset card, written from the manifests of one release folder."""

from collections.abc import Sequence

from han2han_assets.stages.manifest import Manifest
from han2han_assets.stages.markdown import escape, funnel_table, table

SYNTHETIC = "**Synthetic sample.** This data was generated to show the pipeline. Do not train on it."


def card_of(manifests: Sequence[Manifest]) -> str:
    files = [(path, file.rows, file.says) for manifest in manifests for path, file in manifest.files.items()]
    blocks = [f"# {manifests[0].title}", *[SYNTHETIC] * manifests[0].sample, table(["file", "rows", "content"], files)]
    for manifest in manifests:
        warnings = [escape(check.problem) for check in manifest.checks if not check.passed]
        blocks += [f"## {manifest.dataset}", funnel_table(manifest), *warnings]
    return "\n\n".join(blocks) + "\n"
