"""The report's charts. Margins are fixed, since only the browser knows how wide a Korean label is."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from han2han_assets.inspection.report.bins import Bins
from han2han_assets.inspection.report.groups import MAX_GROUPS, USABLE, Groups
from han2han_assets.inspection.report.svg import INK, MUTED, chart, label
from han2han_assets.release.manifest import StageSummary

_KEPT, _DROPPED, _GREY = "#76869b", "#d1605e", "#b8c0cc"
_COLOURS = {USABLE: _GREY, "train": "#2b6cb0", "test": "#2f9e77"}
_HELD_OUT = "#eb9a26"
_FULL, _HALF, _LABELS = 10.0, 4.9, 2.3  # inches
_LABEL_COLUMNS = 28


@chart
def funnel(stages: Sequence[StageSummary]) -> Figure:
    figure, (axes,) = _figure(_FULL, 0.27 * len(stages), left=1.5, right=2.6, bottom=0.1)
    places, kept = range(len(stages)), [stage.rows for stage in stages]
    dropped = [0 if stage.is_draw else sum(drop.rows for drop in stage.drops) for stage in stages]
    colours = [_colour(stage.name) if stage.is_draw else _KEPT for stage in stages]
    axes.barh(places, kept, 0.7, color=colours, label="kept")
    ends = axes.barh(places, dropped, 0.7, kept, color=_DROPPED, label="dropped")
    notes = [f"{rows:,}" + f" kept, {lost:,} dropped" * bool(lost) for rows, lost in zip(kept, dropped, strict=True)]
    axes.bar_label(ends, notes, padding=5)
    axes.set_yticks(places, [stage.name for stage in stages])
    axes.set(xticks=[], ylim=(len(stages) - 0.5, -0.5))
    axes.spines["bottom"].set_visible(False)
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
    return figure


@chart
def distribution(title: str, splits: Mapping[str, pl.Series], bins: Bins) -> Figure:
    figure, (axes,) = _figure(_HALF, 1.7, left=0.5, top=0.6)
    width = 0.86 * (bins.edges[1] - bins.edges[0]) / len(splits)
    for index, (split, values) in enumerate(splits.items()):
        starts = bins.edges[:-1] + index * width
        # One outline for all the bars, with no height between them, is a fraction of their size in SVG.
        edges = np.column_stack([starts, starts + width]).ravel() + 0.07 * (bins.edges[1] - bins.edges[0])
        heights = np.column_stack([bins.shares(values), np.zeros(len(starts))]).ravel()[:-1]
        axes.stairs(heights, edges, fill=True, color=_colour(split), linewidth=0, label=split)
    axes.set_title(title, pad=24)
    axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.tick_params(axis="y", labelcolor=MUTED)
    axes.grid(axis="y")
    axes.legend(loc="lower left", bbox_to_anchor=(-0.01, 1.01), ncols=len(splits))
    _scale(axes, bins, ticks=7)
    return figure


@chart
def by_group(values: pl.DataFrame, groups: pl.Series, bins: Mapping[str, Bins]) -> Figure:
    """A row of small histograms for each group, each scaled to its own peak."""
    names = [name for name, _ in Counter(groups.sort()).most_common(MAX_GROUPS)]
    members = [values.filter(groups.eq_missing(name)) for name in names]
    figure, panels = _figure(_FULL, max(0.42 * len(names), 0.7), left=_LABELS, panels=values.width)
    for axes, measure in zip(panels, values.columns, strict=True):
        for place, rows in enumerate(members):
            shares = bins[measure].shares(rows[measure])
            tops = -place + 0.85 * shares / (shares.max() or 1)
            axes.stairs(tops, bins[measure].edges, baseline=-place, fill=True, color=_KEPT, linewidth=0)
            axes.axhline(-place, color=_GREY, linewidth=0.6)
        axes.set_title(measure)
        axes.set(yticks=[], ylim=(1 - len(names), 1))
        _scale(axes, bins[measure], ticks=max(3, 14 // values.width))
    panels[0].set_yticks(0.35 - np.arange(len(names)), [label(str(name), _LABEL_COLUMNS) for name in names])
    return figure


@chart
def shares(groups: Groups) -> Figure:
    count, thickness = len(groups.names), 0.78 / len(groups.counts)
    figure, (axes,) = _figure(_FULL, count * (0.15 * len(groups.counts) + 0.14), left=_LABELS, right=0.6, bottom=0.3)
    for index, (column, values) in enumerate(groups.shares.items()):
        places = np.arange(count) - 0.39 + (index + 0.5) * thickness
        bars = axes.barh(places, values, thickness, color=_colour(column), label=column)
        notes = [f"{value:.1%}" for value in values]
        axes.bar_label(bars, notes, padding=4, fontsize=8.5, color=MUTED, bbox={"color": "white", "pad": 0})
    if groups.cap is not None:
        axes.axvline(groups.cap, color=INK, linestyle="--", linewidth=1, label=f"cap on train: {groups.cap * 100:g}%")
    axes.set_yticks(range(count), [label(name, _LABEL_COLUMNS) for name in groups.names])
    axes.set(ylim=(count - 0.5, -0.5), xlim=(0, min(axes.get_xlim()[1], 1.002)))
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=len(groups.counts) + 1)
    return figure


def _colour(split: str) -> str:
    return _COLOURS.get(split, _HELD_OUT)


def _figure(
    width: float,
    plot_height: float,
    *,
    left: float,
    right: float = 0.25,
    top: float = 0.35,
    bottom: float = 0.5,
    panels: int = 1,
) -> tuple[Figure, list[Axes]]:
    height = top + plot_height + bottom
    figure = Figure((width, height))
    figure.subplots_adjust(left / width, bottom / height, 1 - right / width, 1 - top / height, wspace=0.2)
    return figure, [figure.add_subplot(1, panels, index + 1) for index in range(panels)]


def _scale(axes: Axes, bins: Bins, *, ticks: int) -> None:
    edges = bins.edges
    axes.set_xlim(edges[0], edges[-1])
    axes.xaxis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 5, 10], integer=edges[1] - edges[0] >= 1))
    axes.xaxis.set_major_formatter(lambda value, _: number(value))
    if bins.open_ended:
        start = np.ceil(edges[-2]) if edges[1] - edges[0] == 1 else edges[-2]
        axes.set_xlabel(f"last bar: {number(start)} and over", loc="right", fontsize=8.5)


def number(value: float) -> str:
    """Four digits get no comma, since they may be a year."""
    return f"{value:,.0f}" if abs(value) >= 10_000 else f"{round(value, 2):g}"
