"""The recipe as Dagster resources: the output folder, which is also the IO manager, and each dataset's section.

So a job's Launchpad shows only the keys that it uses. Each leaf's default is the loaded recipe's value, so overriding
one key there changes no other.
"""

import json
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import dagster as dg
import polars as pl
from pydantic import BaseModel

from han2han_assets.datasets.catalog import DATASETS
from han2han_assets.errors import UserError
from han2han_assets.inspection.builds import OpenBuild, frame_path
from han2han_assets.orchestration.run import Run
from han2han_assets.pipeline.build import HEAD, Build
from han2han_assets.pipeline.provenance import Provenance
from han2han_assets.recipe import Recipe
from han2han_assets.release.write import inputs_of
from han2han_assets.storage.files import atomic
from han2han_assets.storage.store import WORK, exclusive

OUTPUT = "output"
_TOP_KEYS = {"out", "cluster", "sample"}


class OutputFolder(dg.IOManager):
    """Loads an asset as a Polars frame. Stages store their own rows, so it writes only those of other assets."""

    def __init__(self, recipe: Recipe, runs: Sequence[Run] = ()) -> None:
        self.recipe, self.runs = recipe, list(runs)
        self.held = ExitStack()

    def preflight(self) -> None:
        """Raise what would stop any of the run's datasets, before one of them downloads."""
        for run in self.runs:
            _ = run.preflight

    def handle_output(self, context: dg.OutputContext, obj: object) -> None:
        if isinstance(obj, pl.DataFrame):
            with atomic(frame_path(Path(self.recipe.out), context.asset_key.to_user_string())) as temporary:
                obj.write_parquet(temporary)

    def load_input(self, context: dg.InputContext) -> pl.DataFrame | pl.LazyFrame:
        out, lazy = Path(self.recipe.out), context.dagster_type.typing_type is pl.LazyFrame
        dataset, *stage = context.asset_key.path
        with as_failure():
            if stage:
                rows = OpenBuild(out).row_set(context.asset_key.to_user_string())
                return rows.lazy() if lazy else rows.read()
            if not (head := Provenance.load(out / WORK / dataset / HEAD)):
                raise UserError(f"{dataset} is not built in {out}. Run `han2han build {dataset}`.")
        files = pl.DataFrame(inputs_of(Build.restore(self.recipe.catalog[dataset], out, head)))
        return files.lazy() if lazy else files


def resources_of(recipe: Recipe, names: Sequence[str]) -> dict[str, dg.ResourceDefinition]:
    """Return the output folder, and under each dataset's name the resource that gives its `Run`."""

    @dg.io_manager(  # type: ignore[arg-type]  # like any resource, it may yield
        config_schema=_schema(recipe, {*type(recipe).model_fields} - {"out", "cluster"}),
        description="The output folder. It loads stages and releases as Polars frames.",
    )
    def output(context: dg.InitResourceContext) -> Iterator[OutputFolder]:
        keys = _repeated(context, OUTPUT) or context.resource_config | {"sample": recipe.sample}
        folder = OutputFolder(_launched(recipe, keys))
        _record(context, OUTPUT, folder.recipe.model_dump(mode="json", include=_TOP_KEYS))
        with folder.held:
            yield folder

    return {OUTPUT: output} | {name: _section(recipe, name) for name in names}


@contextmanager
def as_failure() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise dg.Failure(str(error), allow_retries=False) from None


def _section(recipe: Recipe, name: str) -> dg.ResourceDefinition:
    section = recipe.section(name)

    # The sample's sources are hidden, so that a run cannot mix synthetic and real data.
    @dg.resource(
        config_schema=_schema(section, section.source_keys if recipe.sample else ()),
        description=f"The recipe's `{name}` section. Keys that you leave out keep their value.",
        required_resource_keys={OUTPUT},
    )
    def run(context: dg.InitResourceContext) -> Run:
        folder: OutputFolder = context.resources.output
        keys = repeated if (repeated := _repeated(context, name)) is not None else context.resource_config
        launched = _launched(recipe, folder.recipe.model_dump(mode="json", include=_TOP_KEYS) | {name: keys})
        used = launched.section(name).model_dump(mode="json", exclude_defaults=True)
        if "sources" in used:  # the pool's `files` then has another default
            used |= launched.section(name).model_dump(mode="json", include={"files"})
        _record(context, name, used)
        if not folder.runs:
            with as_failure():
                folder.held.enter_context(exclusive(Path(launched.out), context.log.warning if context.log else print))
        folder.runs.append(Run(launched.build(name), launched.cluster_for(name)))
        return folder.runs[-1]

    return run


def _launched(loaded: Recipe, keys: dict[str, Any]) -> Recipe:
    """Return the recipe of one run. A dataset from outside the package may have no defaults, so it keeps its keys."""
    required = loaded.model_dump(mode="json", include=set(loaded.selected()) - set(DATASETS), exclude_unset=True)
    with as_failure():
        return loaded.parse(required | keys, lambda _: Path.cwd(), "Run config")


def _record(context: dg.InitResourceContext, resource: str, keys: dict[str, Any]) -> None:
    """Tag the run with its settings, since the defaults that it fell back on change with the recipe file."""
    if context.instance and context.run and context.instance.get_run_by_id(context.run.run_id):
        context.instance.add_run_tags(context.run.run_id, {f"han2han/{resource}": json.dumps(keys, ensure_ascii=False)})


def _repeated(context: dg.InitResourceContext, resource: str) -> dict[str, Any] | None:
    """Return the settings of the run that this one executes again, if it does so with the same config."""
    if not (context.instance and (run := context.run) and run.parent_run_id):
        return None
    parent = context.instance.get_run_by_id(run.parent_run_id)
    recorded = parent and parent.run_config == run.run_config and parent.tags.get(f"han2han/{resource}")
    return json.loads(recorded) if recorded else None


def _schema(model: BaseModel, hidden: Collection[str] = ()) -> dict[str, dg.Field]:
    fields = {}
    for name, value in model.model_dump(mode="json", exclude=set(hidden)).items():
        description = type(model).model_fields[name].description
        if isinstance(inner := getattr(model, name), BaseModel):
            fields[name] = dg.Field(_schema(inner), description=description)
        else:
            annotation = type(model).model_fields[name].annotation
            kind = annotation if annotation in (bool, int, float, str) else dg.Any
            fields[name] = dg.Field(kind, default_value=value, description=description)
    return fields
