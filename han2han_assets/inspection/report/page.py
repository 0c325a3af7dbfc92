"""Fills the template. Whatever is not marked as our own markup is escaped."""

from collections.abc import Sequence
from pathlib import Path

import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup

from han2han_assets.errors import printable
from han2han_assets.inspection.report import charts
from han2han_assets.inspection.report.chapter import Chapter
from han2han_assets.inspection.report.measures import MAX_ROWS
from han2han_assets.pipeline.steps import NOT_DRAWN
from han2han_assets.release.markdown import FUNNEL

_SIGNATURE = '<!doctype html>\n<html lang="en" data-generator="han2han report">\n'


def render(chapters: Sequence[Chapter]) -> str:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_display,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(card=_card, yaml_lines=_yaml_lines, number=charts.number, percent=_percent)
    environment.globals.update(charts=charts, MAX_ROWS=MAX_ROWS, NOT_DRAWN=NOT_DRAWN)
    return _SIGNATURE + environment.get_template("page.html").render(chapters=chapters)


def is_report(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_SIGNATURE)) == _SIGNATURE.encode()


def _display(value: object) -> object:
    if type(value) is int:
        return f"{value:,}"
    return printable(value) if type(value) is str else "" if value is None else value


def _percent(share: float) -> str:
    return "<0.1%" if 0 < share < 0.001 else f"{share:.1%}"


def _card(text: str) -> Markup:
    """Without raw HTML, links or images, and with its headings beneath the report's."""
    parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["link", "image", "autolink"])
    tokens = parser.parse(text.replace(FUNNEL, "", 1))
    for token in tokens:
        if token.type.startswith("heading_"):
            token.tag = "h4"
    return Markup(parser.renderer.render(tokens, parser.options, {}))


def _yaml_lines(value: object) -> list[str]:
    return yaml.safe_dump(value, allow_unicode=True, sort_keys=False).splitlines()
