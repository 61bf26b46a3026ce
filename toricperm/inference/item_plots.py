"""Plots with a row for each item, which stay legible however many there are. Names are never read as mathematics."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from toricperm._core.display import plain_text
from toricperm._core.figures import titled_figure
from toricperm._core.wording import shortened
from toricperm_backends.sparse_rows import Array

_ROW = 0.19  # Inches for a row of 8-point text.
_MOST_ROWS = 150  # Past this the figure grows no more, and only some rows are named.
_CELLS_NUMBERED = 12  # A map with more rows or columns has no room for numbers.


def short_name(text: str, width: int = 24) -> str:
    return shortened(plain_text(text), width)


def _name_rows(panel: Axes, names: Sequence[str], width: int = 32) -> None:
    rows = range(0, len(names), -(-len(names) // _MOST_ROWS))
    size = 10 if len(names) <= _CELLS_NUMBERED else 8
    panel.set_yticks(rows, [short_name(names[row], width) for row in rows], fontsize=size, parse_math=False)
    panel.set_ylim(len(names) - 0.5, -0.5)


def _rows_figure(title: str, rows: int) -> tuple[Figure, Axes]:
    figure = titled_figure(title, 7, max(_ROW * min(rows, _MOST_ROWS) + 1.2, 3))
    panel = figure.subplots()
    panel.grid(color="0.92")
    panel.set_axisbelow(True)
    panel.spines[["top", "right"]].set_visible(False)
    return figure, panel


def plot_intervals(title: str, names: Sequence[str], values: Array, reach: Array, scale: str, sign: int = -1) -> Figure:
    """Draw each value with an interval of this `reach`. The largest is on top, or with a `sign` of 1 the least."""
    order = np.argsort(sign * values, kind="stable")
    figure, panel = _rows_figure(title, len(order))
    panel.errorbar(values[order], range(len(order)), xerr=np.nan_to_num(reach[order]), fmt="o", markersize=3.5)
    _name_rows(panel, [names[row] for row in order])
    panel.set_xlabel(plain_text(scale), parse_math=False)
    panel.tick_params(labeltop=len(order) > 40)
    return figure


def plot_series(title: str, names: Sequence[str], series: dict[str, Array], scale: str) -> Figure:
    """Draw several values for each name, in the order given."""
    figure, panel = _rows_figure(title, len(names))
    values = np.array(list(series.values()))
    panel.hlines(range(len(names)), values.min(axis=0), values.max(axis=0), color="0.75", linewidth=1)
    for number, (label, each) in enumerate(series.items()):
        panel.plot(each, range(len(names)), "osD^v<>p"[number % 8], markersize=5.5, label=" " + short_name(label, 32))
    _name_rows(panel, names)
    panel.set_xlabel(scale)
    legend = figure.legend(loc="outside lower center", ncols=min(len(series), 3), frameon=False, fontsize=9)
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure


def plot_map(
    title: str,
    rows: Sequence[str],
    columns: Sequence[str],
    values: Array,
    scale: str,
    centre: float | None = None,
    form: str = ".2f",
) -> Figure:
    """Colour a cell for each value, over their whole range. With a `centre`, the two sides differ in hue."""
    numbered = max(values.shape) <= _CELLS_NUMBERED
    height, width = (min(size, _MOST_ROWS) for size in values.shape)
    cell = 0.55 if numbered else _ROW if width > _CELLS_NUMBERED + 8 else 0.4
    upright = max(len(short_name(name)) for name in columns) > 10 * cell
    below = 0.07 * max(len(short_name(name)) for name in columns) * upright
    tall = max(height * (0.4 if numbered else _ROW) + 1.1 + below, 3)
    figure = titled_figure(title, max(width * cell + 3.4, 0.1 * len(title)), tall)
    panel, known = figure.subplots(), values[np.isfinite(values)]
    reach = max(float(np.abs(known - (centre or 0)).max(initial=0)), 1e-9)
    low, high = (0, reach) if centre is None else (centre - reach, centre + reach)
    colours = pyplot.get_cmap("Blues" if centre is None else "RdBu").with_extremes(bad="0.8")
    figure.colorbar(panel.imshow(values, colours, vmin=low, vmax=high, aspect="auto"), label=scale, aspect=8 * tall)
    _name_rows(panel, rows)
    shown = range(0, len(columns), -(-len(columns) // _MOST_ROWS))
    names = [short_name(columns[column]) for column in shown]
    panel.set_xticks(shown, names, rotation=90 * upright, fontsize=10 if numbered else 8, parse_math=False)
    for (row, column), value in np.ndenumerate(values if numbered else values[:0]):
        if np.isfinite(value):
            colour = "white" if abs(value - (centre or 0)) > 0.6 * reach else "black"
            panel.text(column, row, format(value, form), ha="center", va="center", fontsize=8, color=colour)
    return figure


def plot_bars(title: str, names: Sequence[str], values: Sequence[float], scale: str, line: float = 0) -> Figure:
    """Draw a bar for each name, in the order given, and a vertical `line`."""
    figure, panel = _rows_figure(title, len(names))
    panel.barh(range(len(names)), values, 0.7)
    panel.axvline(line, color="0.2", linewidth=0.8)
    _name_rows(panel, names, 48)
    panel.set_xlabel(scale)
    return figure
