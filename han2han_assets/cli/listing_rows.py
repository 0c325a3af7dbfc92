"""`han2han rows`."""

import sys
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from han2han_assets.cli.terminal import errors, say
from han2han_assets.errors import UserError
from han2han_assets.inputs.pins import all_pins
from han2han_assets.inspection.builds import OpenBuild
from han2han_assets.inspection.rows import SUFFIXES, choose, write_rows
from han2han_assets.pipeline.build import HEAD, Build
from han2han_assets.pipeline.display import display, redacted
from han2han_assets.pipeline.provenance import Provenance
from han2han_assets.recipe import Recipe
from han2han_assets.storage.store import WORK
from han2han_assets.workers import map_in_threads

_ON_SCREEN = 20


def rows(
    recipe: Recipe, asset: str, *, dropped: bool, where: str | None, sample: int | None, seed: int, output: Path | None
) -> None:
    if output and str(output) != "-":
        require_writable(recipe, output)
    dataset, _, stage = asset.partition("/")
    recipe.known([dataset])
    found = OpenBuild(Path(recipe.out)).row_set(asset, dropped=dropped)
    build, numbers = recipe.released(dataset, stage), choose(found, where, sample, seed)
    frames = map_in_threads(partial(redacted, build), found.batches(numbers))
    counted = f"{len(numbers):,} of the {found.height:,} rows that {asset} {'dropped' if dropped else 'has'}"
    if str(output) == "-":
        for batch in frames:
            sys.stdout.buffer.write(batch.write_ndjson().encode())
    elif output:
        write_rows(output, frames)
        say(f"Wrote {output}: {counted}.", to=errors)
    else:
        shown = numbers if sample is not None else numbers[:_ON_SCREEN]
        say(counted, "bold")
        for row in display(build, found.take(shown, found.columns), limit=400):
            _print(build, row)
        if more := len(numbers) - len(shown):
            say(f"\N{HORIZONTAL ELLIPSIS} and {more:,} more. Use --sample N, or write them all with -o FILE.", "dim")


def _print(build: Build, row: dict[str, str | None]) -> None:
    reason, why, texts = row.pop("reason", None), row.pop("why", None), build.dataset.texts_among(row)
    say("")
    say("  ".join(f"{name}={cell}" for name, cell in row.items() if cell and name not in texts), "dim")
    for name in filter(row.get, texts):
        say(f"  {name}: {row[name]}")
    if reason:
        say(f"  {reason} ({why})" if why else f"  {reason}", "red")


def require_writable(recipe: Recipe, output: Path, also_read: Sequence[Path] = ()) -> None:
    """Raise unless it names a table, and none that is read or was built, such as a list of exclusions."""
    if output.suffix.lower() not in SUFFIXES:
        raise UserError(f"{output} should end in {', '.join(SUFFIXES[:-1])} or {SUFFIXES[-1]}.")
    target, out, named = (
        output.resolve(),
        Path(recipe.out).resolve(),
        [*recipe.local_paths(*recipe.catalog), *map(str, also_read)],
    )
    pinned = (Provenance.load(path) for path in out.glob(f"{WORK}/*/{HEAD}"))
    named += [str(pin.path) for each in pinned if each for pin in all_pins(each.inputs)]
    read = any(target == Path(name).resolve() or fnmatchcase(str(output.absolute()), name) for name in named)
    if output.exists() and (read or (target.parent != out and target.is_relative_to(out))):
        raise UserError(f"{output} is an input, or an output of a build, so it is not overwritten. Name another file.")
