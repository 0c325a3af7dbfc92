"""Which columns of the stage before each column is computed from."""

from han2han_assets.pipeline.dataset import Stage
from han2han_assets.pipeline.steps import Add, Steps, columns_of


def column_lineage(stage: Stage, steps: Steps) -> dict[str, list[str]]:
    before = stage.after.columns if stage.after else ()
    sources = {name: {name} for name in before}
    for step in steps:
        if isinstance(step, Add):
            sources[step.name] = {source for name in columns_of(step.value) for source in sources.get(name, ())}
    return {name: sorted(sources[name]) for name in stage.columns if sources.get(name)}
