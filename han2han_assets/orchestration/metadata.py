"""What the UI shows of each asset and check. Counts are integers, so that it plots them across runs."""

from collections.abc import Mapping
from typing import Any

import dagster as dg

from han2han_assets.orchestration.run import Run
from han2han_assets.pipeline.build import Build
from han2han_assets.pipeline.checks import Verdict
from han2han_assets.pipeline.dataset import Dataset, Stage
from han2han_assets.pipeline.display import DisplayRows
from han2han_assets.pipeline.lineage import column_lineage
from han2han_assets.release.manifest import Manifest, StageSummary
from han2han_assets.release.markdown import table
from han2han_assets.release.write import inputs_of

Metadata = dict[str, Any]


def column_schema(dataset: Dataset, stage: Stage) -> dg.TableSchema:
    def column(name: str) -> dg.TableColumn:
        constraints = dg.TableColumnConstraints(nullable=name in stage.nullable)
        return dg.TableColumn(name, str(dataset.columns[name].dtype), dataset.columns[name].description, constraints)

    return dg.TableSchema([column(name) for name in stage.columns])


def of_head(build: Build) -> Metadata:
    inputs = inputs_of(build)
    rows = [(file.role, file.name, file.bytes, file.revision, file.xxh3_128) for file in inputs]
    return {
        "files": len(inputs),
        "bytes": sum(file.bytes for file in inputs),
        "inputs": dg.MetadataValue.md(table(["role", "file", "bytes", "revision", "XXH3-128"], rows)),
    }


def of_stage(run: Run, name: str) -> Metadata:
    build, built, stage = run.build, run.built[name], run.build.dataset.stages[name]
    summary = StageSummary.of(stage, built.table)
    return {
        "rows_in": summary.rows_in,
        "rows_out": summary.rows,
        "dagster/row_count": summary.rows,
        **_prefixed("dropped/", {drop.reason: drop.rows for drop in summary.drops}),
        **summary.tallies,
        **_prefixed(f"{build.dataset.group}/", summary.groups),
        "reused": built.reused == built.tasks,
        "tasks_run": built.tasks - built.reused,
        "tasks_reused": built.reused,
        "dagster/column_schema": column_schema(build.dataset, stage),
        **_lineage(build, stage),
        "preview": _rows(run.preview(name)),
    }


def of_release(run: Run) -> Metadata:
    build, stage = run.build, run.build.dataset.exported[0]
    manifest = Manifest.of(build.out, build.dataset)
    files = [(path, file.rows, file.sha256) for path, file in manifest.files.items()]
    return {
        "funnel": _funnel(manifest),
        "preview": _rows(run.preview(stage.name)),
        "dagster/column_schema": column_schema(build.dataset, stage),
        "files": dg.MetadataValue.md(table(["file", "rows", "SHA-256"], files)),
        "folder": dg.MetadataValue.path(build.out / build.dataset.folder),
        "reused": run.unchanged,
        "dagster/row_count": sum(file.rows or 0 for file in manifest.files.values()),
        **_prefixed("count/", manifest.counts),
    }


def of_verdict(verdict: Verdict) -> Metadata:
    offenders = {"first_offending_rows": _rows(verdict.offenders)} if verdict.offenders else {}
    return {**verdict.figures, "applies": verdict.applies, **offenders}


def of_any(run: Run, name: str) -> Metadata:
    """Return what every asset shows, with the settings that it and the stages before it were built with."""
    build, stage = run.build, run.build.dataset.stages.get(name)
    keys = build.section.portable(build.sample)
    read = [key for each in stage.ancestry for key in build.reads(each)] if stage else keys
    settings = {key: keys[key] for key in read if key in keys}
    return {
        "data": "synthetic sample" if build.sample else "real",
        "recipe": dg.MetadataValue.json(settings),
        "settings": ", ".join(f"{key}={value}" for key, value in settings.items() if isinstance(value, int | float)),
        "seconds": round(run.seconds[name], 3),
    }


def _prefixed(prefix: str, counts: Mapping[str, int]) -> dict[str, int]:
    return {prefix + name: count for name, count in counts.items()}


def _lineage(build: Build, stage: Stage) -> Metadata:
    if not stage.after:
        return {}
    before = dg.AssetKey([build.dataset.name, stage.after.name])
    sources = column_lineage(stage, build.steps(stage, own_rules=()))
    deps = {name: [dg.TableColumnDep(before, source) for source in columns] for name, columns in sources.items()}
    computed = [f"{name} from {', '.join(columns)}" for name, columns in sources.items() if columns != [name]]
    # Open-source Dagster stores column lineage but does not draw it, so it is also given in words.
    return {"dagster/column_lineage": dg.TableColumnLineage(deps)} | (
        {"computes": "; ".join(computed)} if computed else {}
    )


def _funnel(manifest: Manifest) -> dg.TableMetadataValue:
    """Counts first, as the UI cuts off the right of a wide table."""
    counts = ("rows", "dropped", "published") if manifest.published else ("rows", "dropped")
    return _rows(
        [
            {name: None if (count := getattr(line, name)) is None else f"{count:,}" for name in counts}
            | {"step": line.stage if line.dropped is None else line.step}
            for line in manifest.funnel()
        ]
    )


def _rows(rows: DisplayRows) -> dg.TableMetadataValue:
    """Table cells are never read as markup."""
    records = [dg.TableRecord({name: cell or "" for name, cell in row.items()}) for row in rows]
    return dg.MetadataValue.table(records, dg.TableSchema([dg.TableColumn(name) for row in rows[:1] for name in row]))
