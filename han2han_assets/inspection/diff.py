"""What differs between two releases of a dataset. Rows are compared by their cells' hashes, a batch at a time."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import polars as pl
from pydantic import BaseModel

from han2han_assets.errors import UserError
from han2han_assets.pipeline.build import Build
from han2han_assets.pipeline.dataset import Dataset, Declared
from han2han_assets.pipeline.display import WITHHELD, DisplayRows, display
from han2han_assets.pipeline.section import Section
from han2han_assets.release.exports import read_back
from han2han_assets.release.manifest import Input, Manifest
from han2han_assets.release.restore import build_behind
from han2han_assets.storage.files import sha256_of

Kind = Literal["left", "entered", "moved_out", "moved_in", "changed", "renamed"]
Outcome = Literal["same", "only_in_a", "only_in_b", "only_code", "only_order", "same_rows", "different"]

_SPLIT, _ROW = "_split", "_row"  # where a row stands; in a pair, A's row
_SPLIT_B, _ROW_B = "_split_b", "_row_b"


class Difference(BaseModel):
    """A side that lacks the key has None."""

    key: str
    a: Any
    b: Any


class InputChange(BaseModel):
    change: Literal["added", "removed", "changed", "renamed"]
    a: Input | None
    b: Input | None


class ChangedRows(BaseModel):
    rows: int
    columns: dict[str, int] = {}  # of rows that stayed: in how many each column differs
    splits: dict[str, int] = {}  # of rows that moved: how many went to, or came from, each other split
    a: DisplayRows = []  # examples as A has them
    b: DisplayRows = []  # and as B has them


class SplitDiff(BaseModel):
    rows_a: int
    rows_b: int
    changes: dict[Kind, ChangedRows]  # only those that happened
    reordered: bool  # the same rows, in another order


class DatasetDiff(BaseModel):
    outcome: Outcome
    recipe: list[Difference]
    inputs: list[InputChange]
    counts: list[Difference]
    splits: dict[str, SplitDiff]  # by file
    notes: list[str]


@dataclass
class ComparedRelease:
    """A dataset in one of the two output folders, which may lack it."""

    dataset: Dataset
    out: Path
    manifest: Manifest | None

    @cached_property
    def digests(self) -> dict[str, str]:
        """Of the released files as they are now."""
        names = list(self.manifest.files) if self.manifest else []
        if missing := [self.path(name) for name in names if not self.path(name).is_file()]:
            raise UserError(f"{missing[0]} is missing. Run `han2han build {self.dataset.name}` to restore it.")
        return {name: sha256_of(self.path(name)) for name in names}

    @property
    def splits(self) -> dict[str, int]:
        files = self.manifest.files if self.manifest else {}
        return {name: file.rows for name, file in files.items() if file.rows is not None}

    def path(self, name: str) -> Path:
        return self.out / self.dataset.folder / name

    def batches(self, name: str) -> Iterator[pl.DataFrame]:
        try:
            yield from read_back(path := self.path(name))
        except pl.exceptions.PolarsError:
            raise UserError(f"{path} is damaged. Run `han2han build {self.dataset.name}` to restore it.") from None

    def hashes(self, names: Sequence[str]) -> pl.DataFrame:
        """Each row of these files: where it stands, and a hash in place of each cell."""
        frames = [pl.DataFrame(schema={_SPLIT: pl.String, _ROW: pl.UInt32})]
        for name in (name for name in names if name in self.splits):
            start = 0
            for rows in self.batches(name):
                hashed = rows.select(pl.all().hash()).with_row_index(_ROW, start)
                frames.append(hashed.with_columns(pl.lit(name).alias(_SPLIT)))
                start += rows.height
        return pl.concat(frames, how="diagonal")

    def take(self, name: str, numbers: pl.Series) -> pl.DataFrame:
        found: list[pl.DataFrame] = []
        start, last = 0, max(numbers)
        for rows in self.batches(name):
            found.append(rows.with_row_index(_ROW, start).filter(pl.col(_ROW).is_in(numbers.implode())))
            if (start := start + rows.height) > last:
                break
        rows = pl.concat(found, how="diagonal_relaxed")
        return numbers.to_frame(_ROW).join(rows, on=_ROW, maintain_order="left").drop(_ROW)

    @property
    def guards_text(self) -> bool:
        """Whether its `redact` can hide anything. One that compares with inputs cannot, if it was given none."""
        if not (self.manifest and self.dataset.redact):
            return False
        roles = set(Declared.of(self.dataset.redact).parameters) - {"texts", *self.manifest.recipe}
        return not roles or any(file.role in roles for file in self.manifest.inputs)


class _Examples:
    """Shows a cell only where both builds would show the same."""

    def __init__(self, sides: Sequence[ComparedRelease], limit: int) -> None:
        self.sides, self.limit = sides, limit
        self.problems: dict[Path, str] = {}

    def of(self, side: ComparedRelease, split: str, numbers: pl.Series) -> DisplayRows:
        if (numbers := numbers.head(self.limit)).is_empty():
            return []
        rows = side.take(split, numbers)
        views = [self._view(each, rows) for each in self.sides if each.guards_text] or [_show(side, rows, hide=False)]
        return [
            {name: cell if cell == other[name] else WITHHELD for name, cell in row.items()}
            for row, other in zip(views[0], views[-1], strict=True)
        ]

    def _view(self, side: ComparedRelease, rows: pl.DataFrame) -> DisplayRows:
        try:
            return display(build_behind(side.dataset, side.out.absolute()), rows)
        except (UserError, OSError, ValueError):  # the last: a recipe that this version does not accept
            self.problems[side.out] = (
                f"Text is withheld: the build in {side.out} keeps some text private, and its stages or private "
                "inputs cannot be read to tell which. Build it again to see text."
            )
            return _show(side, rows, hide=True)


def _show(side: ComparedRelease, rows: pl.DataFrame, *, hide: bool) -> DisplayRows:
    """With all text or none, which needs no stored build."""
    dataset = copy(side.dataset)
    dataset.redact = (lambda texts: texts.clear(texts.height)) if hide else None
    return display(Build(dataset, Section(), side.out, sample=False), rows)


def compare(a: ComparedRelease, b: ComparedRelease, limit: int) -> DatasetDiff:
    """With up to `limit` examples of each change to each split."""
    examples = _Examples((a, b), limit)
    splits, notes = _splits(a, b, examples)
    notes += examples.problems.values()
    notes += [
        f"{side.path(name)} was edited after its release, and is compared as it is now."
        for side in (a, b)
        for name, file in (side.manifest.files if side.manifest else {}).items()
        if side.digests[name] != file.sha256
    ]
    old, new = a.manifest, b.manifest
    if not (old and new):
        only: Outcome = "only_in_a" if old else "only_in_b"
        return DatasetDiff(outcome=only, recipe=[], inputs=[], counts=[], splits=splits, notes=notes)

    recipe = _differences(*(dict(_dotted({"sample": each.sample, each.dataset: each.recipe})) for each in (old, new)))
    counts = _differences(old.counts, new.counts)
    same_plan = not recipe and old.inputs == new.inputs
    other_code = same_plan and old.fingerprint != new.fingerprint
    outcome: Outcome
    if any(split.changes for split in splits.values()):
        outcome = "different"
    elif any(split.reordered for split in splits.values()):
        outcome = "only_order"
    elif same_plan and not counts and a.digests == b.digests:
        outcome = "only_code" if other_code else "same"
    else:
        outcome = "same_rows"
    if other_code and outcome != "only_code":
        notes.append("The recipe and the inputs are the same; the code differs.")
    inputs = _input_changes(old.inputs, new.inputs)
    if old.inputs != new.inputs and not inputs:
        notes.append("The inputs are the same, in another order.")
    return DatasetDiff(outcome=outcome, recipe=recipe, inputs=inputs, counts=counts, splits=splits, notes=notes)


def _dotted(value: object, key: str = "") -> Iterator[tuple[str, object]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _dotted(inner, f"{key}.{name}" if key else name)
    elif isinstance(value, list) and any(isinstance(inner, dict) for inner in value):
        yield from _dotted(dict(enumerate(value)), key)
    else:
        yield key, value


def _differences(a: Mapping[str, object], b: Mapping[str, object]) -> list[Difference]:
    return [Difference(key=key, a=a.get(key), b=b.get(key)) for key in {**a, **b} if a.get(key) != b.get(key)]


def _input_changes(a: Sequence[Input], b: Sequence[Input]) -> list[InputChange]:
    """Digests are matched before names, since private inputs share one name."""
    removed, added, changes = list(a), list(b), []
    for fields in (tuple(Input.model_fields), ("role", "xxh3_128"), ("role", "name")):
        for old in list(removed):
            if new := next((new for new in added if all(getattr(old, f) == getattr(new, f) for f in fields)), None):
                removed.remove(old)
                added.remove(new)
                if old != new:
                    changes.append(InputChange(change="changed" if old.name == new.name else "renamed", a=old, b=new))
    changes += [InputChange(change="removed", a=old, b=None) for old in removed]
    return changes + [InputChange(change="added", a=None, b=new) for new in added]


def _splits(a: ComparedRelease, b: ComparedRelease, examples: _Examples) -> tuple[dict[str, SplitDiff], list[str]]:
    files = list(a.splits | b.splits)
    unequal = [name for name in files if a.digests.get(name) != b.digests.get(name)]
    old, new = a.hashes(unequal), b.hashes(unequal)
    notes = [
        f"Only {side.out} has the column {name}, which is not compared."
        for side, own, other in ((a, old, new), (b, new, old))
        for name in own.columns
        if other.height and name not in other.columns
    ]
    columns = [name for name in old.columns if name in new.columns and name not in (_SPLIT, _ROW)]
    pairs, left, entered = _match(old, new, columns, a.dataset)
    differs = {name: pl.col(name) != pl.col(f"{name}_b") for name in columns}
    edited = pl.any_horizontal(False, *(differs[name] for name in columns if name not in a.dataset.names))
    renamed = pl.any_horizontal(False, *differs.values()) & ~edited

    def of(file: str) -> SplitDiff:
        if file not in unequal:
            return SplitDiff(rows_a=a.splits[file], rows_b=b.splits[file], changes={}, reordered=False)
        in_a, in_b = pl.col(_SPLIT) == file, pl.col(_SPLIT_B) == file
        stayed = pairs.filter(in_a, in_b)
        changes: dict[Kind, ChangedRows] = {}
        crossings: list[tuple[Kind, pl.DataFrame, ComparedRelease, str, str | None]] = [
            ("left", left.filter(in_a), a, _ROW, None),
            ("entered", entered.filter(in_a), b, _ROW, None),
            ("moved_out", pairs.filter(in_a, ~in_b), a, _ROW, _SPLIT_B),
            ("moved_in", pairs.filter(~in_a, in_b), b, _ROW_B, _SPLIT),
        ]
        for kind, rows, side, number, other in crossings:
            shown = examples.of(side, file, rows[number].sort())
            others = dict(sorted(rows[other].value_counts().rows())) if other else {}
            changes[kind] = ChangedRows(rows=rows.height, splits=others, a=shown * (side is a), b=shown * (side is b))
        edits: dict[Kind, pl.Expr] = {"changed": edited, "renamed": renamed}
        for kind, condition in edits.items():
            rows = stayed.filter(condition)
            changes[kind] = ChangedRows(
                rows=rows.height,
                columns={name: count for name in columns if (count := rows.filter(differs[name]).height)},
                a=examples.of(a, file, rows[_ROW]),
                b=examples.of(b, file, rows[_ROW_B]),
            )
        rows_a, rows_b = old.filter(in_a).height, new.filter(in_a).height
        return SplitDiff(
            rows_a=rows_a,
            rows_b=rows_b,
            changes={kind: rows for kind, rows in changes.items() if rows.rows},
            reordered=stayed.height == rows_a == rows_b and not stayed[_ROW_B].is_sorted(),
        )

    return {file: of(file) for file in files}, notes


def _match(
    old: pl.DataFrame, new: pl.DataFrame, columns: Sequence[str], dataset: Dataset
) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """Pairs of rows with one text, the closest first, then A's and B's rows without a partner.

    A name may be a position, which one more row in the input shifts, so the text alone is enough.
    """
    names = [name for name in columns if name in dataset.names]
    text = [name for name in columns if name in dataset.columns and dataset.columns[name].is_text][:1] or list(columns)
    unnamed = [name for name in columns if name not in names]
    likenesses = [list(columns), [*names, *text], unnamed, text]
    old, new = old.select(_SPLIT, _ROW, *columns), new.select(_SPLIT, _ROW, *columns)
    pairs = [old.clear().join(new.clear(), how="cross", suffix="_b")]
    for key in [*([_SPLIT, *likeness] for likeness in likenesses), *likenesses] if columns else ():
        on = [*dict.fromkeys(key), "_copy"]
        ours, theirs = (rows.with_columns(_copy=pl.int_range(pl.len()).over(on[:-1])) for rows in (old, new))
        pairs.append(ours.join(theirs, on=on, suffix="_b", coalesce=False).drop("_copy", "_copy_b"))
        old, new = (
            rows.join(other, on=on, how="anti", maintain_order="left").drop("_copy")
            for rows, other in ((ours, theirs), (theirs, ours))
        )
    return pl.concat(pairs).sort(_SPLIT, _ROW), old, new
