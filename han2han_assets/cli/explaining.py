"""`han2han explain`."""

import json
from collections.abc import Sequence

import click

from han2han_assets.catalog import DATASETS
from han2han_assets.cli.building import built
from han2han_assets.cli.terminal import say
from han2han_assets.errors import UserError
from han2han_assets.insight.explain import Explanation, Fate
from han2han_assets.insight.explain import explain as explain_in
from han2han_assets.recipe import Recipe


def explain(recipe: Recipe, query: str, datasets: Sequence[str], *, limit: int, as_json: bool) -> None:
    if not (query := query.strip().encode(errors="replace").decode()):
        raise UserError("The query is empty. Give an id, a URL, FILE:LINE or a piece of text.")
    names = built(recipe, datasets)
    found = [each for name in names if (each := explain_in(recipe.released(name), query, limit))]
    if as_json:
        click.echo(json.dumps([each.model_dump() for each in found], ensure_ascii=False, indent=2))
    else:
        for each in found:
            _print(each)
    if not found:
        reserved = " Text that is not Public Domain is never stored, so look for its id." * ("pool" in names)
        raise UserError(f"No row of {', '.join(names)} has that id, URL, place or text.{reserved}")


def _print(found: Explanation) -> None:
    matches = f"{found.matches:,} row{'s' * (found.matches > 1)} of {found.stage}"
    partly = f", of which the first {found.followed:,} are followed" * (found.followed < found.matches)
    say(f"{found.dataset}{' (synthetic sample)' * found.sample}: {found.matched_by} matches {matches}{partly}", "bold")
    total = sum(found.outcomes.values())
    if total > 1:
        say(
            f"What became of them, in {total:,} rows: "
            + ", ".join(f"{count:,} {label}" for label, count in found.outcomes.items())
        )
    for fate in found.rows:
        say("")
        _print_fate(found.dataset, fate)
    if total > len(found.rows):
        say(f"\N{HORIZONTAL ELLIPSIS} and {total - len(found.rows):,} more. Raise --limit to see them.", "dim")


def _print_fate(name: str, fate: Fate) -> None:
    dataset = DATASETS[name]
    ids = [value for column in dataset.names[:1] if (value := fate.row.get(column))]
    say("  ".join([*ids, f"{fate.file}, line {fate.line}"]), "dim")
    for column, value in fate.row.items():
        if value and dataset.columns[column].is_text and column not in dataset.names:
            say(f"  {column}: {value}")
    say(f"  passed {' > '.join(fate.passed)}", "dim")
    if fate.outcome == "dropped":
        say(f"  dropped at {fate.stage}: {fate.says}{f' ({fate.why})' * bool(fate.why)}", "red")
    elif fate.outcome == "not_drawn":
        say("  usable, but not drawn: the splits were filled without it", "yellow")
    else:
        say(f"  released in {fate.split}", "green")
