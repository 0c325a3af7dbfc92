"""A row as the report shows it: its texts or turns, with what matters marked."""

from dataclasses import dataclass, field
from itertools import chain, repeat
from typing import Any, NamedTuple, Self

from han2han_assets.inspection.report import marks
from han2han_assets.pipeline.dataset import Dataset
from han2han_assets.pipeline.display import WITHHELD, WITHHELD_TURNS

_UNMARKED_LINES = 6


class Line(NamedTuple):
    name: str  # of the column, or of the speaker
    text: str
    spans: list[marks.Span]


@dataclass(frozen=True)
class Example:
    lines: list[Line] = field(default_factory=list)
    labels: dict[str, str] = field(default_factory=dict)
    why: str | None = None
    withheld: bool = False
    partner: "Example | None" = None  # the kept row that it repeats

    @classmethod
    def of(cls, dataset: Dataset, row: dict[str, Any], partner: dict[str, Any] | None = None) -> Self:
        """Return it for a redacted row. Of a withheld one nothing stays, since even its id names it."""
        return cls._beside(dataset, row, partner, partner and cls._beside(dataset, partner, row, None))

    @classmethod
    def _beside(cls, dataset: Dataset, row: dict[str, Any], other: dict[str, Any] | None, partner: Any) -> Self:
        if is_withheld(row):
            return cls(withheld=True)
        why, texts = row.get("why"), _texts(dataset, row)
        lines = [Line(name, text, marks.masked(text) + marks.decided(text, why)) for name, text in texts]
        if other and not is_withheld(other):
            for line, (_, theirs) in zip(lines, chain(_texts(dataset, other), repeat(("", ""))), strict=False):
                line.spans.extend(marks.differing(line.text, theirs))
        prose = {"why", "license", "copyright", *(name for name, column in dataset.columns.items() if column.is_text)}
        labels = {name: str(cell)[:200] for name, cell in row.items() if name not in prose and cell not in (None, "")}
        return cls(lines, labels, why, partner=partner)

    @property
    def is_marked(self) -> bool:
        return any(line.spans for line in self.lines)

    @property
    def shown_lines(self) -> list[Line]:
        """The first lines of a long dialogue, and its first marked ones."""
        marked = [place for place, line in enumerate(self.lines) if line.spans][:_UNMARKED_LINES]
        return [line for place, line in enumerate(self.lines) if place < _UNMARKED_LINES or place in marked]


def is_withheld(row: dict[str, Any]) -> bool:
    return any(cell in (WITHHELD, WITHHELD_TURNS) for cell in row.values())


def _texts(dataset: Dataset, row: dict[str, Any]) -> list[tuple[str, str]]:
    """Return a dialogue's turns, which say all that its other texts do, or else each text."""
    cells = {name: row[name] for name in dataset.texts_among(row) if row[name]}
    for turns in cells.values():
        if isinstance(turns, list) and all(isinstance(turn, dict) and "content" in turn for turn in turns):
            return [(turn.get("role") or "", turn["content"] or "") for turn in turns]
    return [(name if len(cells) > 1 else "", str(cell)) for name, cell in cells.items()]
