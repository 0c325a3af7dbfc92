"""Says where the rows went, when too few are left."""

from han2han_assets.pipeline.build import Build
from han2han_assets.pipeline.steps import NOT_DRAWN

_NEARLY_ALL = 0.9  # a smaller loss is usual, and no sign of a wrong setting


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
    share, count, reached, reason, description = max(losses)
    remedy = build.dataset.remedies.get(reason, "") if share >= _NEARLY_ALL else ""
    cause = f"The filter `{reason}` ({description}) took the most: {count:,} of the {reached:,} rows that reached it."
    return "\n".join([f"{cause} {remedy}".rstrip(), *funnel])
