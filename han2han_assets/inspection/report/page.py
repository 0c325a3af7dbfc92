"""Fills the template. Whatever is not marked as our own markup is escaped."""

import base64
import hashlib
import shlex
from collections.abc import Sequence
from pathlib import Path

import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup, escape

from han2han_assets.errors import printable
from han2han_assets.inspection.report import marks
from han2han_assets.inspection.report.chapter import Chapter
from han2han_assets.inspection.report.files import SIGNATURE
from han2han_assets.inspection.report.measures import MAX_ROWS
from han2han_assets.release.markdown import FUNNEL

MOST_BYTES = 4_900_000
# The characters of a text, and every how-manieth row, that are shown: the first pair that makes the page small enough.
_SIZES = ((1200, 1), (500, 1), (200, 1), (200, 2), (120, 5), (120, 25), (60, 200))


def render(chapters: Sequence[Chapter], options: Sequence[str] = ()) -> str:
    """`options` are those with which another command finds this build."""
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_display,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(card=_card, yaml_lines=_yaml_lines, number=_number, percent=_percent, lines=_lines)
    environment.tests["filled"] = str.strip
    script = (Path(__file__).parent / "templates/filter.js").read_text(encoding="utf-8")
    environment.globals.update(
        MAX_ROWS=MAX_ROWS,
        pieces=marks.pieces,
        named=marks.named,
        shell=lambda *words: " ".join(map(_quoted, [*words, *options])),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    for room, stride in _SIZES:
        page = SIGNATURE + environment.get_template("page.html").render(chapters=chapters, room=room, stride=stride)
        if len(page.encode()) <= MOST_BYTES:
            break
    return page


def _quoted(word: str) -> str:
    """As a shell reads it. A condition is easier to read in double quotes, where those are safe."""
    return f'"{word}"' if "'" in word and not set(word) & set('"$`\\!') else shlex.quote(word)


def _lines(text: str) -> Markup:
    return Markup("\n").join(escape(printable(line)) for line in text.split("\n"))


def _number(value: float) -> str:
    """Four digits get no comma, since they may be a year."""
    return f"{value:,.0f}" if abs(value) >= 10_000 else f"{round(value, 2):g}"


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
