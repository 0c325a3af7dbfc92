"""`han2han score`."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any, Self

import click
import polars as pl

from han2han_assets.cli.evaluating import released_pool
from han2han_assets.cli.listing_rows import require_writable
from han2han_assets.cli.terminal import errors, print_table, say
from han2han_assets.errors import UserError
from han2han_assets.evaluation.answers import read_answers
from han2han_assets.evaluation.directions import DIRECTIONS, TO_HANJA
from han2han_assets.evaluation.estimates import METRICS, Estimate, Estimates, differences, estimates, in_words
from han2han_assets.evaluation.metrics import OF_A_SENTENCE, score_answers
from han2han_assets.evaluation.prompts import draw_prompts, with_budget
from han2han_assets.inputs.pins import InputFile
from han2han_assets.inspection.rows import write_rows
from han2han_assets.recipe import Recipe
from han2han_assets.release import markdown
from han2han_assets.release.manifest import labelled

Scores = dict[str, Estimates]  # by direction
Pairs = Mapping[tuple[str, str], Scores]  # one file minus another
Table = tuple[str, dict[str, Scores]]  # a title, and the scores under each name

GROUPS = {"corpus": pl.col("corpus"), "decade": (pl.col("year") // 10 * 10).cast(pl.String) + "s"}


@dataclass(frozen=True)
class _Part:
    """Some of the eval sentences, with each file's scores on them."""

    counts: dict[str, int]
    scores: dict[str, Scores]

    @classmethod
    def of(cls, sentences: pl.DataFrame, scored: Mapping[str, pl.DataFrame]) -> Self:
        counts = {"sentences": sentences.height, "documents": sentences["okhc_id"].n_unique()}
        return cls(counts, {name: _by_direction(estimates, rows) for name, rows in scored.items()})

    @property
    def title(self) -> str:
        return "eval sentences: {sentences:,}, documents: {documents:,}".format(**self.counts)


def score(
    recipe: Recipe,
    files: Sequence[InputFile],
    *,
    size: int,
    seed: int,
    by: str | None,
    errors_to: Path | None,
    as_json: bool,
    as_markdown: bool,
) -> None:
    if len({file.path for file in files}) < len(files):
        raise UserError("A file is named twice. Name each once.")
    if errors_to:
        require_writable(recipe, errors_to, [file.path for file in files])
    pool = released_pool(recipe)
    prompts = with_budget(draw_prompts(pool.split("eval"), size, seed), pool.count_tokens)
    prompts = prompts.with_columns(group=GROUPS[by].fill_null("unknown") if by else pl.lit(""))
    scored = {
        str(file.path): score_answers(read_answers(file, prompts), pool.reader, pool.count_tokens) for file in files
    }
    if errors_to:
        _write_errors(errors_to, scored)
    sentences = prompts.filter(direction=TO_HANJA.name)
    whole = _Part.of(sentences, scored)
    groups = {
        group: _Part.of(some, {name: rows.filter(group=group) for name, rows in scored.items()})
        for (group,), some in (sorted(sentences.partition_by("group", as_dict=True).items()) if by else ())
    }
    pairs = {
        (one, other): _by_direction(differences, scored[one], scored[other]) for other, one in combinations(scored, 2)
    }
    if as_json:
        head = {"size": size, "seed": seed, "sample": pool.sample, "documents": whole.counts["documents"]}
        click.echo(json.dumps(head | _as_json(whole, groups, pairs), indent=2))
        return
    for table in _tables(labelled(f"{whole.title}, seed: {seed}", pool.sample), whole, groups, pairs):
        (_print_markdown if as_markdown else _print_table)(*table)
    say("In parentheses: 95% intervals, by resampling documents.", "dim")
    say("Han2Han's formulas are unpublished and may differ: see docs/evaluation.md.", "dim", to=errors)


def _as_json(whole: _Part, groups: Mapping[str, _Part], pairs: Pairs) -> dict[str, Any]:
    files = {name: _plain(scores) for name, scores in whole.scores.items()}
    for name, file in files.items() if groups else ():
        file["by"] = {group: part.counts | _plain(part.scores[name]) for group, part in groups.items()}
    compared = [{"file": one, "minus": other} | _plain(found) for (one, other), found in pairs.items()]
    return {"files": files, "comparisons": compared} if pairs else files.popitem()[1]


def _tables(title: str, whole: _Part, groups: Mapping[str, _Part], pairs: Pairs) -> Iterator[Table]:
    yield title, whole.scores
    if any(pairs.values()):
        yield "Differences", {f"{one} − {other}": found for (one, other), found in pairs.items()}
    for group, part in groups.items():
        yield f"{group}, {part.title}", part.scores


def _by_direction(measure: Callable[..., Estimates], *scored: pl.DataFrame) -> Scores:
    """Leaves out a direction that any of them lacks."""
    rows = {name: [each.filter(direction=name) for each in scored] for name in DIRECTIONS}
    return {name: measure(*frames) for name, frames in rows.items() if all(frame.height for frame in frames)}


def _plain(scores: Scores) -> dict[str, Any]:
    def part(of: Callable[[Estimate], object]) -> dict[str, Any]:
        return {
            way: {name: of(found[name]) if name in found else None for name in METRICS} for way, found in scores.items()
        }

    return {"scores": part(lambda each: each.value), "intervals": part(lambda each: each.interval)}


def _print_table(title: str, columns: Mapping[str, Scores]) -> None:
    rows: list[Sequence[str]] = []
    for name, way in DIRECTIONS.items():
        found = [scores.get(name, {}) for scores in columns.values()]
        metrics = [metric for metric in METRICS if any(metric in each for each in found)]
        rows += [(way.title, *[""] * len(found))] if metrics else []
        rows += [(f"  {metric}", *(in_words(each.get(metric)) for each in found)) for metric in metrics]
    print_table(title, ["", *columns], rows)


def _print_markdown(title: str, models: Mapping[str, Scores]) -> None:
    """In the layout of the card's table."""
    rows = [
        (model, DIRECTIONS[way].title, *(in_words(found.get(metric)) for metric in METRICS))
        for model, scores in models.items()
        for way, found in scores.items()
    ]
    click.echo(f"{markdown.escape(title)}\n\n{markdown.table(['model', 'direction', *METRICS], rows)}\n".encode())


def _write_errors(path: Path, scored: Mapping[str, pl.DataFrame]) -> None:
    rows = pl.concat(each.with_columns(file=pl.lit(name)) for name, each in scored.items()).filter(exact=0)
    rows = rows.sort(pl.coalesce("hanja_recall", "reading_recall"), maintain_order=True, nulls_last=True)
    columns = ("file", "id", "direction", "input", "reference", "output", *OF_A_SENTENCE, "okhc_id", "corpus", "year")
    write_rows(path, iter([rows.select(columns)]))
    say(f"Wrote {path}: {rows.height:,} answers that are not exact, the worst first.", to=errors)
