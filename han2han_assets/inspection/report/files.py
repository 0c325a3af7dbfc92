"""The pages in an output folder, which are known by how they start."""

from collections.abc import Sequence
from pathlib import Path

SIGNATURE = '<!doctype html>\n<html lang="en" data-generator="han2han report">\n'


def page_path(out: Path, only: Sequence[str] = ()) -> Path:
    return out / f"{'-'.join(['report', *only])}.html"


def is_report(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(SIGNATURE)) == SIGNATURE.encode()


def remove_pages(out: Path, dataset: str, catalog: Sequence[str]) -> None:
    """Delete the pages that a new release of this dataset has outdated. A copy under another name stays."""
    for path in filter(is_report, out.glob("report*.html")):
        first, *names = path.stem.split("-")
        if first == "report" and (not names or dataset in names) and set(names) <= set(catalog):
            path.unlink()
