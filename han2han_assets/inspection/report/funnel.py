"""The stages as the funnel shows them: on one scale for as long as a row is the same kind of thing."""

from dataclasses import dataclass, field
from typing import NamedTuple

from han2han_assets.pipeline.dataset import Dataset
from han2han_assets.pipeline.steps import NOT_DRAWN, Explode
from han2han_assets.release.manifest import Drop, Manifest, StageSummary


class Step(NamedTuple):
    stage: StageSummary
    drops: list[Drop]
    shows_rows: bool = True  # a stage that splits its rows drops in one unit, and keeps in the next


@dataclass
class Section:
    unit: str
    scale: int
    steps: list[Step] = field(default_factory=list)
    not_drawn: int | None = None


class Cost(NamedTuple):
    drop: Drop
    share: float  # of all rows of its unit
    unit: str


def sections(dataset: Dataset, manifest: Manifest) -> list[Section]:
    found = [Section(manifest.stages[0].counted_as or "rows", manifest.stages[0].rows)]
    for stage in manifest.stages:
        drops = [drop for drop in stage.drops if drop.reason != NOT_DRAWN]
        if any(isinstance(step, Explode) for step in dataset.drafts.get(stage.name, ())):
            found[-1].steps.append(Step(stage, drops, shows_rows=False))
            found.append(Section(stage.counted_as or "rows", stage.rows, [Step(stage, [])]))
        else:
            found[-1].steps.append(Step(stage, drops))
    if draws := [stage for stage in manifest.stages if stage.is_draw]:
        passed_over = sum(drop.rows for stage in draws for drop in stage.drops if drop.reason != NOT_DRAWN)
        released = sum(file.rows or 0 for file in manifest.files.values())
        found[-1].not_drawn = max(draws[0].rows_in - released - passed_over, 0)
    return found


def costliest(funnel: list[Section]) -> list[Cost]:
    costs = [
        Cost(drop, drop.rows / section.scale, section.unit)
        for section in funnel
        for step in section.steps
        for drop in step.drops
        if drop.rows
    ]
    return sorted(costs, key=lambda cost: -cost.share)[:3]
