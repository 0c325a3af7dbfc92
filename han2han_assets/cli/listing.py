"""`han2han rows`."""

import sys
from pathlib import Path

from han2han_assets.cli.terminal import errors, say
from han2han_assets.errors import UserError
from han2han_assets.inputs.pins import all_pins
from han2han_assets.inspection.builds import OpenBuild
from han2han_assets.inspection.rows import SUFFIXES, choose, write_rows
from han2han_assets.pipeline.build import Build
from han2han_assets.pipeline.display import display, redacted
from han2han_assets.recipe import Recipe

_ON_SCREEN = 20


def rows(
    recipe: Recipe, asset: str, *, dropped: bool, where: str | None, sample: int | None, seed: int, output: Path | None
) -> None:
    if output and str(output) != "-" and output.suffix.lower() not in SUFFIXES:
        raise UserError(f"{output} should end in {', '.join(SUFFIXES[:-1])} or {SUFFIXES[-1]}.")
    dataset, _, stage = asset.partition("/")
    recipe.known([dataset])
    found = OpenBuild(Path(recipe.out)).row_set(asset, dropped=dropped)
    build, numbers = recipe.released(dataset, stage), choose(found, where, sample, seed)
    frames = (redacted(build, batch) for batch in found.batches(numbers))
    counted = f"{len(numbers):,} of the {found.height:,} rows that {asset} {'dropped' if dropped else 'has'}"
    if str(output) == "-":
        for batch in frames:
            sys.stdout.buffer.write(batch.write_ndjson().encode())
    elif output:
        _refuse_overwriting(build, output)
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


def _refuse_overwriting(build: Build, output: Path) -> None:
    """Raise if the file is one that a build reads or wrote, such as a list of exclusions that took time to make."""
    named = [Path(name) for name in (build.current or build.section).exclude]
    read = [*named, *(pin.path for pin in all_pins(build.provenance.inputs))]
    released = output.resolve().parent != build.out.resolve() and output.resolve().is_relative_to(build.out.resolve())
    if output.exists() and (released or output.resolve() in map(Path.resolve, read)):
        raise UserError(f"{output} is an input or an output of the build, so it is not overwritten. Name another file.")
