"""`han2han diff`."""

import json
from collections.abc import Mapping
from pathlib import Path

import click

from han2han_assets.cli.terminal import notify, print_table, say
from han2han_assets.errors import UserError
from han2han_assets.inspection.diff import ChangedRows, ComparedRelease, DatasetDiff, Kind, Outcome, SplitDiff, compare
from han2han_assets.pipeline.dataset import Dataset
from han2han_assets.release.manifest import Input, Manifest, labelled

_OUTCOMES: dict[Outcome, str] = {
    "same": "nothing differs",
    "only_in_a": "built only in A",
    "only_in_b": "built only in B",
    "only_code": "only the code differs; the recipe, inputs, counts and files are the same",
    "only_order": "the same rows; only their order differs",
    "same_rows": "the released rows are the same",
    "different": "the released rows differ",
}


def diff(catalog: Mapping[str, Dataset], a: Path, b: Path, *, limit: int, as_json: bool) -> bool:
    """Return whether any released rows differ."""
    old, new = _sides(catalog, a), _sides(catalog, b)
    diffs = {name: compare(old[name], new[name], limit) for name in catalog if old[name].manifest or new[name].manifest}
    differ = any(each.outcome in ("different", "only_in_a", "only_in_b") for each in diffs.values())
    if as_json:
        found = {"a": str(a), "b": str(b), "datasets": {name: each.model_dump() for name, each in diffs.items()}}
        click.echo(json.dumps(found, indent=2))
        return differ
    for label, out, sides in (("A", a, old), ("B", b, new)):
        sample = any(side.manifest and side.manifest.sample for side in sides.values())
        say(f"{label}: {labelled(str(out), sample)}")
    for name, each in diffs.items():
        _print(catalog[name], each)
    return differ


def _sides(catalog: Mapping[str, Dataset], out: Path) -> dict[str, ComparedRelease]:
    sides = {
        name: ComparedRelease(dataset, out, Manifest.of(out, dataset) if Manifest.expected(out, dataset) else None)
        for name, dataset in catalog.items()
    }
    if unknown := [path.stem for path in out.glob("stats/*.json") if path.stem not in catalog and Manifest.load(path)]:
        notify(f"{', '.join(unknown)} in {out} is not compared. Name the recipe that declares it, with --config.")
    if not any(side.manifest for side in sides.values()):
        problem = f"Nothing is built in {out}" if out.is_dir() else f"{out} is not a folder"
        raise UserError(f"{problem}. Name an output folder of `han2han build`: the one that holds stats/.")
    return sides


def _print(dataset: Dataset, found: DatasetDiff) -> None:
    say("")
    say(f"{dataset.name}: {_OUTCOMES[found.outcome]}.", "bold")
    for note in found.notes:
        say(note, "yellow")
    if found.recipe:
        print_table(None, ["recipe key", "A", "B"], [(key.key, _value(key.a), _value(key.b)) for key in found.recipe])
    if found.inputs:
        inputs = [
            (file.role, each.change, _file(each.a), _file(each.b))
            for each in found.inputs
            if (file := each.a or each.b)
        ]
        print_table(None, ["input", "", "A", "B"], inputs)
    if found.counts:
        changes = [f"{(count.b or 0) - (count.a or 0):+,}" for count in found.counts]
        width = max(map(len, ["change", *changes]))
        counts = [(each.key, each.a, each.b, by.rjust(width)) for each, by in zip(found.counts, changes, strict=True)]
        print_table(None, ["count", "A", "B", "change"], counts)
    if any(split.changes or split.reordered for split in found.splits.values()):
        say("")
        for name, split in found.splits.items():
            say(f"{_split(name)}: {split.rows_a:,} rows in A, {split.rows_b:,} in B; {_summary(split)}")
    for name, split in found.splits.items():
        for kind, rows in split.changes.items():
            if kind != "moved_in":  # those are shown where they moved out
                _print_rows(dataset, f"{_split(name)}: {_counted(kind, rows)}", rows)


def _summary(split: SplitDiff) -> str:
    parts = [_counted(kind, rows) for kind, rows in split.changes.items()] + ["in another order"] * split.reordered
    return ", ".join(parts) or "the same"


def _counted(kind: Kind, rows: ChangedRows) -> str:
    return f"{rows.rows:,} {kind.replace('_', ' ')}"


def _print_rows(dataset: Dataset, heading: str, rows: ChangedRows) -> None:
    details = [f"{count:,} to {_split(name)}" for name, count in rows.splits.items()]
    details += [f"{name} in {count:,}" for name, count in rows.columns.items()]
    examples = rows.a or rows.b
    if examples or details:
        say("")
        say(heading + f" ({', '.join(details)})" * bool(details), "bold")
    for index, row in enumerate(examples):
        texts = [name for name in row if name in dataset.columns and dataset.columns[name].is_text]
        label = "  ".join(cell for name in (*dataset.names[:1], *texts[:1]) if (cell := row.get(name)))
        if not rows.columns:
            say(f"  - {label}" if rows.a else f"  + {label}", "red" if rows.a else "green")
            continue
        say(f"  ~ {label}")
        for name in (name for name in rows.columns if row.get(name) != rows.b[index].get(name)):
            say(f"      A {name}: {row.get(name)}", "red")
            say(f"      B {name}: {rows.b[index].get(name)}", "green")
    if examples and (more := rows.rows - len(examples)):
        say(f"  and {more:,} more", "dim")


def _split(file: str) -> str:
    return file.rpartition(".")[0]


def _value(value: object) -> str:
    return "-" if value is None else json.dumps(value, ensure_ascii=False)


def _file(file: Input | None) -> str:
    if file is None:
        return "-"
    revision = f" at {file.revision[:8]}" if file.revision else ""
    return f"{file.name}{revision}, {file.bytes:,} bytes, {file.xxh3_128[:8]}"
