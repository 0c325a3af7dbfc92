"""The report's opening as Markdown, for a CI run's page. It quotes no row."""

from collections.abc import Iterator, Sequence

from han2han_assets.inspection.report.chapter import Chapter
from han2han_assets.release.manifest import labelled
from han2han_assets.release.markdown import escape, funnel_table, paragraphs, table


def summary(chapters: Sequence[Chapter]) -> str:
    return paragraphs(*(block for chapter in chapters for block in _blocks(chapter))) + "\n"


def _blocks(chapter: Chapter) -> Iterator[str]:
    manifest = chapter.manifest
    yield f"## {escape(labelled(manifest.dataset, manifest.sample))}: {chapter.state.lower()}"
    yield f"Build `{chapter.name}`. Checks: {', '.join(f'{count} {state}' for state, count in chapter.tally.items())}."
    yield from (f"**{escape(notice)}**" for notice in chapter.notices)
    yield "\n".join(
        f"- {'Failed' if each.blocking else 'Warning'}: {escape(f'{each.asset} {each.name}: {each.problem}')}"
        for each in chapter.failed + chapter.warned
    )
    yield table(["file", "rows"], [(path, file.rows) for path, file in manifest.files.items() if file.split])
    costs = [
        (cost.drop.description, cost.drop.rows, f"{cost.share:.1%} of the {cost.unit}") for cost in chapter.costliest
    ]
    yield table(["costliest filters", "dropped", "share"], costs) if costs else ""
    yield f"<details><summary>Funnel</summary>\n\n{funnel_table(manifest)}\n\n</details>"
