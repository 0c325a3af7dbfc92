"""`han2han explain`."""

import json
from collections.abc import Sequence

import click

from han2han_assets.cli.terminal import say
from han2han_assets.errors import UserError
from han2han_assets.inspection.explain import Explanation, RowOutcome
from han2han_assets.inspection.explain import explain as explain_in
from han2han_assets.pipeline.dataset import Dataset
from han2han_assets.recipe import Recipe
from han2han_assets.release.manifest import labelled


def explain(recipe: Recipe, query: str, datasets: Sequence[str], *, limit: int, as_json: bool) -> None:
    if not (query := query.strip().encode(errors="replace").decode()):
        raise UserError("The query is empty. Give an id, a URL, FILE:LINE or a piece of text.")
    names = recipe.built(datasets)
    found = [each for name in names if (each := explain_in(recipe.released(name), query, limit))]
    if as_json:
        click.echo(json.dumps([each.model_dump() for each in found], ensure_ascii=False, indent=2))
    else:
        for each in found:
            _print(recipe.catalog[each.dataset], each)
    if not found:
        reserved = " Text that is not Public Domain is never stored, so look for its id." * ("pool" in names)
        raise UserError(f"No row of {', '.join(names)} has that id, URL, place or text.{reserved}")


def _print(dataset: Dataset, found: Explanation) -> None:
    matches = f"{found.matches:,} row{'s' * (found.matches > 1)} of {found.stage}"
    partly = f", of which the first {found.followed:,} are followed" * (found.followed < found.matches)
    say(f"{labelled(found.dataset, found.sample)}: {found.matched_by} matches {matches}{partly}", "bold")
    total = sum(found.outcomes.values())
    if total > 1:
        say(
            f"What became of them, in {total:,} rows: "
            + ", ".join(f"{count:,} {label}" for label, count in found.outcomes.items())
        )
    for outcome in found.rows:
        say("")
        _print_outcome(dataset, outcome)
    if total > len(found.rows):
        say(f"\N{HORIZONTAL ELLIPSIS} and {total - len(found.rows):,} more. Raise --limit to see them.", "dim")


def _print_outcome(dataset: Dataset, outcome: RowOutcome) -> None:
    ids = [value for column in dataset.names[:1] if (value := outcome.row.get(column))]
    say("  ".join([*ids, f"{outcome.file}, line {outcome.line}"]), "dim")
    for column in filter(outcome.row.get, dataset.texts_among(outcome.row)):
        say(f"  {column}: {outcome.row[column]}")
    say(f"  passed {' > '.join(outcome.passed)}", "dim")
    if outcome.outcome == "dropped":
        say(f"  dropped at {outcome.stage}: {outcome.description}{f' ({outcome.why})' * bool(outcome.why)}", "red")
    elif outcome.outcome == "not_drawn":
        say("  usable, but not drawn: the splits were filled without it", "yellow")
    else:
        say(f"  released in {outcome.split}", "green")
