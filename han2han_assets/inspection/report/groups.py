"""Each group's rows before the draw and in each split."""

from collections import Counter
from dataclasses import dataclass
from typing import Self

from han2han_assets.pipeline.build import Build
from han2han_assets.release.manifest import Manifest

USABLE = "usable"
MAX_GROUPS = 16


@dataclass(frozen=True)
class Groups:
    names: list[str]  # largest first; the smallest of very many are folded into one
    counts: dict[str, list[int]]  # for the usable rows, then for each split
    cap: float | None

    @classmethod
    def of(cls, build: Build, manifest: Manifest) -> Self | None:
        stages = {stage.name: stage.groups for stage in manifest.stages}
        splits = {export.split: export.stage for export in build.dataset.exports.values()}
        source = next(iter(splits.values())).after
        if source is None or not stages[source.name]:
            return None
        columns = {USABLE: stages[source.name]} | {split: stages[stage.name] for split, stage in splits.items()}
        ranked = [name for name, _ in Counter(columns[USABLE]).most_common()]
        cut = len(ranked) if len(ranked) <= MAX_GROUPS else MAX_GROUPS - 1
        members = [(name, [name]) for name in ranked[:cut]]
        members += [(f"({len(rest):,} others)", rest)] if (rest := ranked[cut:]) else []
        counts = {
            column: [sum(rows.get(name, 0) for name in names) for _, names in members]
            for column, rows in columns.items()
        }
        cap = build.dataset.group_cap
        return cls([label for label, _ in members], counts, getattr(build.section, cap) if cap else None)

    @property
    def shares(self) -> dict[str, list[float]]:
        return {column: [count / (sum(counts) or 1) for count in counts] for column, counts in self.counts.items()}
