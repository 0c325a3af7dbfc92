"""`han2han report`."""

from collections.abc import Sequence
from pathlib import Path

from han2han_assets.cli.terminal import notify, progress_bars, say
from han2han_assets.errors import UserError
from han2han_assets.inspection.report.chapter import Chapter
from han2han_assets.inspection.report.page import is_report, render
from han2han_assets.recipe import Recipe
from han2han_assets.release.manifest import labelled
from han2han_assets.storage.files import clear_leftovers, write_text
from han2han_assets.storage.store import exclusive


def report(recipe: Recipe, datasets: Sequence[str]) -> None:
    names = recipe.built(datasets)
    path = Path(recipe.out) / "report.html"
    with exclusive(path.parent, notify), progress_bars():
        if (path.exists() or path.is_symlink()) and not is_report(path):
            raise UserError(f"{path} is not an earlier report, so it is not overwritten. Move it, then try again.")
        chapters = [Chapter(recipe.released(name)) for name in names]
        clear_leftovers(path.parent, path.name)
        write_text(path, render(chapters))
    for chapter in chapters:
        if chapter.failed:
            notify(f"Checks of {chapter.dataset.name} fail. The report says which.")
        for problem in dict.fromkeys(chapter.gaps.values()):
            notify(f"Part of {chapter.dataset.name} is not shown: {problem}")
    say(f"Wrote {path}: {labelled(', '.join(names), chapters[0].manifest.sample)}.")
