"""A build's counts, and those of the original card."""

from collections import Counter

from han2han_assets.pipeline.build import Build
from han2han_assets.pipeline.findings import Finding, NotApplicable, counted
from han2han_assets.pipeline.steps import NOT_DRAWN
from han2han_assets.release.manifest import StageSummary


def counts_of(build: Build) -> dict[str, int]:
    """Every drop reason and tally, zeros included, and the sizes of the stages that name theirs."""
    counts: dict[str, int] = {}
    for stage in build.dataset.stages.values():
        summary = StageSummary.of(stage, build.table(stage.name))
        counts |= {drop.reason: drop.rows for drop in summary.drops if drop.reason != NOT_DRAWN}
        counts |= {name: counts.get(name, 0) + count for name, count in summary.tallies.items()}
        counts |= {stage.counted_as: summary.rows} if stage.counted_as else {}
    return counts


def published_of(build: Build) -> dict[str, int]:
    """Return the card's counts, if the build read its files.

    Local files must be stated to be copies, and have either the names of the card's files or as many rows.
    """
    if not build.dataset.published:
        return {}
    published, source = dict(build.dataset.published), next(iter(build.dataset.stages.values()))
    same = build.section.reads_the_cards_files()
    if not all(file.repository for file in build.pins("files")):
        as_many = published.get(source.counted_as or "") == len(build.table(source.name))
        same = build.section.copies_the_upstream() and (same or as_many)
    return published if same and not build.sample else {}


def counts_as_published(build: Build) -> Finding:
    """On the original card's files, the counts are the card's."""
    counts = Counter(counts_of(build))  # a rule that is off has dropped nothing
    if not (published := published_of(build)):
        return NotApplicable("the build did not read an original card's files")
    gaps = [f"{name} {counts[name]:,} (card: {count:,})" for name, count in published.items() if counts[name] != count]
    problem = f"These counts differ from the published card: {', '.join(gaps)}." if gaps else None
    return counted(len(published) - len(gaps), len(published), "counts are the card's", problem)
