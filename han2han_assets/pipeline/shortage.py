"""Says where the rows went, when too few are left."""

from han2han_assets.pipeline.build import Build
from han2han_assets.pipeline.steps import NOT_DRAWN


def where_rows_went(build: Build, stage: str) -> str:
    """Return the filter that took the largest share of what reached it, and then the funnel up to a stage."""
    funnel, losses = [], []
    for table in (build.table(each.name) for each in build.dataset.stages[stage].ancestry):
        left, tallies = int(table.starts_in[-1]), table.record.total("tallies")
        for reason, description in table.record.reasons.items():
            if reason != NOT_DRAWN and (count := tallies.get(reason)):
                losses.append((count / left, count, left, reason, description))
                funnel.append(f"  {-count:>12,}    {reason}: {description}")
                left -= count
        funnel.append(f"  {len(table):>12,}  {build.key(table.name)}")
    if not losses:
        return "\n".join(["No filter dropped a row.", *funnel])
    _, count, reached, reason, description = max(losses)
    cause = f"The filter `{reason}` ({description}) took the most: {count:,} of the {reached:,} rows that reached it."
    return "\n".join([f"{cause} {build.dataset.remedies.get(reason, '')}".rstrip(), *funnel])
