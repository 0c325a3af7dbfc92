"""The commands and their options."""

import json
import os
import sys
from collections.abc import Callable
from functools import wraps
from io import BufferedIOBase
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from han2han_assets.cli.interrupts import reclaim_interrupts
from han2han_assets.errors import UserError, plain_errors, printable

if TYPE_CHECKING:
    from han2han_assets.recipe import Recipe

Command = Callable[..., None]
EVAL_SIZE = 256  # the sentences that `prompts` draws, and `score` expects
_PATH = click.Path(path_type=Path)
_SET = click.option(
    "--set", "overrides", multiple=True, metavar="KEY=VALUE", help="Override a recipe key, as in pool.seed=3."
)


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            with plain_errors():
                return super().invoke(context)
        except UserError as error:
            raise click.ClickException("\n".join(map(printable, str(error).split("\n")))) from None

    def list_commands(self, context: click.Context) -> list[str]:
        return list(self.commands)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="han2han-assets")
def han2han() -> None:
    """Build, check and publish Korean training data.

    With no recipe and no --hub, everything runs offline on a synthetic sample.
    """


def with_recipe(command: Command) -> Command:
    """Gives the command its `recipe`, and exports the options so that child processes load the same one."""

    @click.option("--config", "-c", type=_PATH, help="The recipe file.  [env: HAN2HAN_CONFIG]")
    @click.option("--out", type=_PATH, help="The output folder, in place of the recipe's.  [env: HAN2HAN_OUT]")
    @click.option("--hub", is_flag=True, help="Use the real defaults (Hub files and tokenizers) without a recipe.")
    @_SET
    @wraps(command)
    def wrapper(
        config: Path | None, out: Path | None, hub: bool, overrides: tuple[str, ...], **options: object
    ) -> None:
        command(_load_recipe(config, overrides, out, hub), **options)

    return wrapper


def _load_recipe(
    config: Path | None, overrides: tuple[str, ...], out: Path | None = None, hub: bool = False
) -> "Recipe":
    from han2han_assets import recipe

    reclaim_interrupts()
    given: dict[str, object] = {recipe.CONFIG_VARIABLE: config, recipe.OUT_VARIABLE: out, recipe.HUB_VARIABLE: hub}
    given[recipe.SET_VARIABLE] = overrides and json.dumps(overrides)
    os.environ.update({name: str(value) for name, value in given.items() if value})
    return recipe.recipe_from_environment()


@han2han.command()
@click.argument("datasets", nargs=-1, metavar="[DATASET]...")
@click.option("--update", is_flag=True, help="Move Hub sources that name no commit to their newest revision.")
@with_recipe
def build(recipe: "Recipe", datasets: tuple[str, ...], update: bool) -> None:
    """Build datasets, with their checks.

    Without names: those that the recipe has a section for.
    """
    from han2han_assets.cli import building

    building.build(recipe, datasets, update)


@han2han.command()
@click.argument("datasets", nargs=-1, metavar="[DATASET]...")
@with_recipe
def check(recipe: "Recipe", datasets: tuple[str, ...]) -> None:
    """Run the asset checks on the stored files. Builds nothing."""
    from han2han_assets.cli import building

    building.check(recipe, datasets)


@han2han.command()
@click.option("--port", type=click.IntRange(1, 65535), default=3000, show_default=True)
@with_recipe
def ui(recipe: "Recipe", port: int) -> None:
    """Serve Dagster's web UI on this machine only."""
    from han2han_assets.orchestration.home import prepare_home, starts_runs_at_once

    # A home that is not ours may queue its runs, which takes Dagster's daemon too.
    program = ["dagster_webserver"] if starts_runs_at_once(prepare_home()) else ["dagster", "dev"]
    os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"
    server = [sys.executable, "-m", *program, "--host", "127.0.0.1", "--port", str(port)]
    os.execv(sys.executable, [*server, "--module-name", "han2han_assets.definitions"])


@han2han.command()
@click.argument("file", type=click.Path(path_type=Path, allow_dash=True), default="recipe.yaml")
def init(file: Path) -> None:
    """Write a commented recipe to FILE (recipe.yaml; - prints it)."""
    from han2han_assets.cli.template import template

    if str(file) == "-":
        click.echo(template(), nl=False)
        return
    if file.exists():
        raise UserError(f"{file} exists already. Give another name.")
    file.write_text(template(), encoding="utf-8")
    click.echo(f"Wrote {file}. Edit it, then run: han2han build --config {file}")


@han2han.command()
@click.argument("query")
@click.option("--dataset", "-d", "datasets", multiple=True, help="Look only in this dataset.")
@click.option("--limit", type=click.IntRange(1), default=20, show_default=True, help="The most rows to show.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@with_recipe
def explain(recipe: "Recipe", query: str, datasets: tuple[str, ...], limit: int, as_json: bool) -> None:
    """Say what became of a row, and why.

    QUERY is a document id, a URL, a row id, FILE:LINE or a piece of text.
    """
    from han2han_assets.cli import explaining

    explaining.explain(recipe, query, datasets, limit=limit, as_json=as_json)


@han2han.command()
@click.argument("asset")
@click.option("--dropped", is_flag=True, help="The rows that it dropped, with `reason` and `why`.")
@click.option("--where", metavar="SQL", help="Only the rows where this condition holds.")
@click.option("--sample", type=click.IntRange(1), metavar="N", help="Only this many, at random.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="Seed of that sample.")
@click.option("--output", "-o", type=_PATH, help="Write a .csv, .jsonl or .parquet file; - prints JSON Lines.")
@with_recipe
def rows(recipe: "Recipe", asset: str, **options: Any) -> None:
    """Show or write the rows of ASSET, such as pool/clean. Private text is masked or withheld."""
    from han2han_assets.cli import listing_rows

    listing_rows.rows(recipe, asset, **options)


@han2han.command()
@click.argument("datasets", nargs=-1, metavar="[DATASET]...")
@click.option("--markdown", "as_markdown", is_flag=True, help="Print a summary for CI, and write no file.")
@with_recipe
def report(recipe: "Recipe", datasets: tuple[str, ...], as_markdown: bool) -> None:
    """Write report.html into the output folder: one file that opens offline.

    For only some of the built datasets, it is report-DATASET.html.
    """
    from han2han_assets.cli import reporting

    reporting.report(recipe, datasets, as_markdown=as_markdown)


@han2han.command()
@click.argument("a", type=_PATH)
@click.argument("b", type=_PATH)
@click.option("--limit", type=click.IntRange(0), default=5, show_default=True, help="Rows to show of each change.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--config", "-c", type=_PATH, help="A recipe that names your own datasets.  [env: HAN2HAN_CONFIG]")
@click.option("--exit-code", is_flag=True, help="Exit with 1 if the released rows differ.")
def diff(a: Path, b: Path, limit: int, as_json: bool, exit_code: bool, config: Path | None) -> None:
    """Compare two output folders: recipe keys, inputs, counts, and the rows of each split."""
    from han2han_assets.cli import diffing

    differ = diffing.diff(_load_recipe(config, ()).catalog, a, b, limit=limit, as_json=as_json)
    if differ and exit_code:
        sys.exit(1)


_DRAW_SEED = click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="Seed of that draw.")


@han2han.command()
@click.option("--split", type=click.Choice(["eval", "train"]), default="eval", show_default=True)
@click.option(
    "--format",
    "form",
    type=click.Choice(["eval", "grpo", "sft"]),
    help="For `score`, or for TRL's trainers.  [default: eval, or grpo for train]",
)
@click.option(
    "--direction",
    "directions",
    type=click.Choice(["hangul_to_hanja", "hanja_to_hangul"]),
    multiple=True,
    help="Only this one.",
)
@click.option(
    "--size", type=click.IntRange(1), help=f"Sentences to draw.  [default: {EVAL_SIZE} for `score`, or else all]"
)
@_DRAW_SEED
@with_recipe
def prompts(recipe: "Recipe", **options: Any) -> None:
    """Print the pool's prompts as JSON Lines: each sentence in both directions."""
    from han2han_assets.cli import evaluating

    evaluating.prompts(recipe, **options)


@han2han.command()
@click.argument("file", type=click.Path(path_type=Path, allow_dash=True), default="-")
@with_recipe
def baseline(recipe: "Recipe", file: Path) -> None:
    """Answer the prompts in FILE, or on standard input, with a small model trained on the pool's train split."""
    from han2han_assets.cli import evaluating

    evaluating.baseline(recipe, file)


@han2han.command()
@click.argument("files", type=_PATH, nargs=-1, required=True, metavar="FILE...")
@click.option(
    "--size", type=click.IntRange(1), default=EVAL_SIZE, show_default=True, help="Eval sentences that were drawn."
)
@_DRAW_SEED
@click.option("--by", type=click.Choice(["corpus", "decade"]), help="Also give the scores of each of these.")
@click.option("--errors", "errors_to", type=_PATH, help="Write the wrong answers to a .csv, .jsonl or .parquet file.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--markdown", "as_markdown", is_flag=True, help="Print Markdown tables.")
@click.option("--charset", help="FILE's encoding, if not UTF-8. Korean Excel writes cp949.")
@click.option("--rows", help="The JSON key or the sheet that holds FILE's rows.")
@with_recipe
def score(recipe: "Recipe", files: tuple[Path, ...], charset: str | None, rows: str | None, **options: Any) -> None:
    """Score answers, and compare several models': each FILE has each prompt's `id` with the model's `output`."""
    from han2han_assets.cli import scoring
    from han2han_assets.inputs.pins import InputFile
    from han2han_assets.pipeline.file_keys import Format

    try:
        stated = Format(charset=charset, rows=rows)
    except ValueError:
        raise UserError(f"--charset: {charset} is no text encoding. Korean Excel writes cp949.") from None
    scoring.score(recipe, [InputFile(path=file, **dict(stated)) for file in files], **options)


@han2han.command()
@click.argument("file", type=click.File("rb"), default="-")
@click.option("--config", "-c", type=_PATH, envvar="HAN2HAN_CONFIG", help="Use this recipe's reader and overrides.")
@_SET
def transcribe(file: BufferedIOBase, config: Path | None, overrides: tuple[str, ...]) -> None:
    """Mixed script in, Hangul out, line for line.

    Reads FILE, or standard input.
    """
    from han2han_assets.cli.transcribing import recipe_reader, transcribe_stream
    from han2han_assets.korean import reading

    read = recipe_reader(_load_recipe(config, overrides)) if config or overrides else reading.transcribe
    reclaim_interrupts()
    for block in transcribe_stream(file, getattr(file, "name", "<stdin>"), read):
        click.echo(block, nl=False)


@han2han.command()
@click.argument("dataset")
@click.argument("repo")
@click.option("--public", is_flag=True, help="Create a public repository, or allow writing to one.")
@click.option("--dry-run", is_flag=True, help="Run the checks and list the files, but send nothing.")
@with_recipe
def publish(recipe: "Recipe", dataset: str, repo: str, public: bool, dry_run: bool) -> None:
    """Check DATASET, then upload it to the Hub repository REPO (owner/name) in one commit."""
    from han2han_assets.cli import publishing

    publishing.publish(recipe, dataset, repo, public=public, dry_run=dry_run)
