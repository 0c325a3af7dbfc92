"""Matplotlib figures as inline SVG. Text stays text, so the browser's fonts draw it."""

import io
import re
import unicodedata
import warnings
from collections.abc import Callable
from functools import wraps
from itertools import accumulate
from typing import Any, ParamSpec

import matplotlib.style
from markupsafe import Markup
from matplotlib.figure import Figure

from han2han_assets.errors import printable

Arguments = ParamSpec("Arguments")

INK, MUTED = "#1f2933", "#5f6b7a"
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "han2han",  # ids are random without one
    "text.parse_math": False,
    "font.size": 9.5,
    "text.color": INK,
    "axes.labelcolor": MUTED,
    "axes.edgecolor": "#b8c0cc",
    "axes.axisbelow": True,
    "axes.titlesize": 10.5,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "grid.color": "#e6e9ee",
    "legend.frameon": False,
    "legend.handlelength": 1.1,
    "legend.columnspacing": 1.2,
    "legend.handletextpad": 0.5,
    "legend.borderaxespad": 0.1,
    "xtick.color": MUTED,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "xtick.major.pad": 5,
    "ytick.major.pad": 6,
    **{f"axes.spines.{side}": False for side in ("top", "right", "left")},
}


def chart(draw: Callable[Arguments, Figure]) -> Callable[Arguments, Markup]:
    """Draw in the report's style, whatever the user's matplotlibrc says."""

    @wraps(draw)
    def inline(*args: Arguments.args, **keys: Arguments.kwargs) -> Markup:
        file = io.StringIO()
        with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
            # Matplotlib's font only measures the text, and no layout depends on that.
            warnings.filterwarnings("ignore", "Glyph .* missing from")
            metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
            draw(*args, **keys).savefig(file, format="svg", metadata=metadata)
        return Markup(_inlined(file.getvalue()))

    return inline


def label(text: str, columns: int) -> str:
    """Data as a label of at most so many columns. A Hangul syllable takes two."""
    text = printable(text)
    ends = accumulate(1 + (unicodedata.east_asian_width(character) in "WF") for character in text)
    fitting = sum(end <= columns for end in ends)
    return text if fitting == len(text) else text[: fitting - 1] + "…"


def _inlined(svg: str) -> str:
    """Without the prolog, the ids that would repeat on a page, and the choice of font. Data holds no bare `<`."""
    svg = re.sub(r'(?s).*?<svg [^>]*(viewBox="[^"]*")[^>]*>', r"<svg \1>", svg, count=1)
    svg = re.sub(r'<g id="[^"]*"', "<g", svg)
    svg = re.sub(r'(<text [^>]*?)font-family: [^;"]*;? ?', r"\1", svg)
    return re.sub(r"\s*\n\s*", " ", svg)
