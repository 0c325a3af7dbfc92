"""`han2han report`."""

import os
from collections.abc import Sequence
from pathlib import Path

import click

from han2han_assets.cli.terminal import notify, progress_bars, say
from han2han_assets.errors import UserError
from han2han_assets.inspection.report.chapter import Chapter
from han2han_assets.inspection.report.files import is_report, page_path
from han2han_assets.inspection.report.page import render
from han2han_assets.inspection.report.summary import summary
from han2han_assets.recipe import CONFIG_VARIABLE, Recipe
from han2han_assets.release.manifest import labelled
from han2han_assets.storage.files import clear_leftovers, write_text
from han2han_assets.storage.store import exclusive


def report(recipe: Recipe, datasets: Sequence[str], *, as_markdown: bool) -> None:
    names, out = recipe.built(datasets), Path(recipe.out)
    path = page_path(out, [] if names == recipe.built([]) else names)
    with exclusive(out, notify), progress_bars():
        if not as_markdown and (path.exists() or path.is_symlink()) and not is_report(path):
            raise UserError(f"{path} is not an earlier report, so it is not overwritten. Move it, then try again.")
        builds = map(recipe.released, names)
        chapters = [Chapter(build, build.current if build.sample == recipe.sample else None) for build in builds]
        if not as_markdown:
            clear_leftovers(out, path.name)
            write_text(path, render(chapters, _options(out)))
    for chapter in chapters:
        name = chapter.dataset.name
        for notice in (*chapter.notices, *(["Checks fail. The report says which."] if chapter.failed else [])):
            notify(f"{name}: {notice}")
        for problem in dict.fromkeys(chapter.gaps.values()):
            notify(f"Part of {name} is not shown: {problem}")
    if as_markdown:
        click.echo(summary(chapters).encode(), nl=False)
    else:
        say(f"Wrote {path}: {labelled(', '.join(names), chapters[0].manifest.sample)}.")


def _options(out: Path) -> list[str]:
    """Return the options that find this build from the current folder. The page holds no absolute path."""
    paths = {"--config": os.environ.get(CONFIG_VARIABLE), "--out": out}
    return [word for option, path in paths.items() if path for word in (option, os.path.relpath(path))]
