"""Plots of a fit. Names are never read as mathematics."""

from __future__ import annotations

from collections import defaultdict
from textwrap import fill

import numpy as np
from matplotlib import pyplot
from matplotlib.figure import Figure

from toricperm._core.figures import titled_figure
from toricperm.combinatorics.posets.ideal_lattice import IdealLattice, members
from toricperm.data.ballots import Ballots
from toricperm.errors import InputError
from toricperm.estimation.toric.law import PathLaw
from toricperm.inference.fit_report import residual_counts
from toricperm.inference.fitted import Fitted
from toricperm.inference.item_plots import plot_series, short_name
from toricperm.inference.mixture_report import mean_places
from toricperm.inference.observed import place_counts

_PANELS = 42
_THINNEST_FLOW = 0.002  # Among many items, thinner steps only crowd the plot.
_BALLOTS_SIMULATED = 20_000


def _figure(fit: Fitted, subject: str, width: float, height: float) -> Figure:
    return titled_figure(f"{fit.name}: {subject}", width, height)


def plot_marginals(fit: Fitted) -> Figure:
    """Draw each item's share of the ballots that fill each place. For subsets, the fit is simulated."""
    ballots = fit._require_ballots()
    counts = place_counts(ballots)
    filled = np.where(counts.any(axis=0), counts.sum(axis=0), np.nan)
    if ballots.partial == "subset":
        rng, rounds = np.random.default_rng(0), -(-_BALLOTS_SIMULATED // ballots.total)
        drawn = [fit.resample(rng) for _ in range(rounds)]
        fitted = sum(place_counts(data) for data in drawn if isinstance(data, Ballots)) / rounds / filled
    else:
        fitted = fit._law.place_marginals()[:, : len(filled)]
    shown = ballots._by_support()[:_PANELS]
    columns = min(len(shown), 5 if len(shown) <= 20 else 6)
    rows = -(-len(shown) // columns)
    subject = "place marginals" + f" of the {_PANELS} items most often first" * (ballots.n > _PANELS)
    figure = _figure(fit, subject, max(2.1 * columns, 6), (1.9 if rows < 4 else 1.4) * rows + 1.3)
    # Each row has a scale of its own, or the minor items would all look alike.
    panels = figure.subplots(rows, columns, sharey="row", squeeze=False).ravel()
    places = np.arange(1, len(filled) + 1)
    for item, panel in zip(shown, panels, strict=False):
        panel.bar(places, counts[item] / filled, color="0.8", label="observed")
        panel.plot(places, fitted[item], "o-", markersize=3, label="fitted")
        panel.set_title(short_name(ballots.items[item], 22), fontsize=10 if rows < 4 else 9, parse_math=False)
        panel.set_xticks(places[:: -(-len(places) // 7)])
    for panel in panels[len(shown) :]:
        panel.remove()
    figure.supxlabel("place", fontsize=10)
    figure.supylabel("share", fontsize=10)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper right", frameon=False, fontsize=9)
    return figure


def plot_components(fit: Fitted) -> Figure:
    places = np.array([mean_places(part) for part in fit.components])
    order = np.argsort(fit.weights @ places, kind="stable")
    labels = [f"component {bloc} ({weight:.0%})" for bloc, weight in enumerate(fit.weights, 1)]
    series = dict(zip(labels, places[:, order], strict=True))
    return plot_series(
        f"{fit.name}: mean places", [fit.items[item] for item in order], series, "mean place (1 is the best)"
    )


def plot_residuals(fit: Fitted) -> Figure:
    observed, expected, residuals, name = residual_counts(fit)
    cells = np.flatnonzero((expected > 0) & np.isfinite(residuals))
    figure = _figure(fit, "residuals" + " of the observed outcomes" * (len(observed) < fit._cells.possible), 7, 4.5)
    panel = figure.subplots()
    if not len(cells):
        panel.text(
            0.5, 0.5, "No ballot is expected often enough to have a residual.\nSee plot_marginals().", ha="center"
        )
        panel.set_axis_off()
        return figure
    panel.axhspan(-2, 2, color="0.93")
    panel.axhline(0, color="0.6", linewidth=0.8)
    panel.plot(expected[cells], residuals[cells], ".", alpha=0.6, rasterized=len(cells) > 2000)
    for cell in cells[np.argsort(-np.abs(residuals[cells]))[:5]]:
        panel.plot(expected[cell], residuals[cell], "o", markersize=5, label=" " + short_name(name(cell), 90))
    panel.set(xscale="log", xlabel="expected count", ylabel="Pearson residual")
    if np.abs(residuals[cells]).max(initial=0) > 20:
        panel.set_yscale("symlog", linthresh=2)
        panel.set_ylim(1.6 * min(residuals[cells].min(), -2), 1.6 * max(residuals[cells].max(), 2))
    for text in figure.legend(loc="outside lower center", fontsize=8, frameon=False).get_texts():
        text.set_parse_math(False)
    return figure


def plot_flow(fit: Fitted, edges: int) -> Figure:
    law = fit._law
    if not isinstance(law, PathLaw) or not isinstance(law.graph, IdealLattice):
        raise InputError(f"{fit.name} is not fitted as a flow through the subsets; L and its submodels are")
    graph, masks, places = law.graph, law.graph.masks, law.determined_places
    # Take the same number of edges at each place, or the crowded middle would not be drawn at all.
    heaviest = np.lexsort((-law.flows, graph.places))
    rank = np.arange(graph.edge_count) - graph.starts[graph.levels[graph.places]]
    drawn = heaviest[np.argsort(rank, kind="stable")]
    thinnest = _THINNEST_FLOW * law.flows.max() if law.n > 10 else 0
    drawn = drawn[(law.flows[drawn] > thinnest) & (graph.places[drawn] < places)][: max(edges, places)]
    support = fit._require_ballots()._by_support()
    number, through = np.argsort(support), np.bincount(graph.targets, law.flows)
    columns = defaultdict(list)
    for node in sorted(np.union1d(graph.sources[drawn], graph.targets[drawn]), key=lambda node: -through[node]):
        columns[int(masks[node]).bit_count()].append(node)
    at = {node: (size, (len(nodes) - 1) / 2 - row) for size, nodes in columns.items() for row, node in enumerate(nodes)}
    share = law.flows[drawn].sum() / places
    subject = "flow through the sets of leading items" + f" ({share:.0%} of it drawn)" * bool(share < 0.995)
    figure = _figure(fit, subject, max(1.3 * places + 2, 8), 0.3 * max(map(len, columns.values())) + 2.5)
    panel, colours = figure.subplots(), pyplot.get_cmap("tab10" if law.n <= 10 else "tab20")
    for edge in drawn:
        ends = np.array([at[graph.sources[edge]], at[graph.targets[edge]]]).T
        width = 0.3 + 10 * law.flows[edge] / law.flows[drawn].max()
        panel.plot(
            *ends, color=colours(number[graph.items[edge]] % 20), linewidth=width, alpha=0.6, solid_capstyle="butt"
        )
    short = all(len(item) <= 2 for item in fit.items)
    marks = [short_name(item) if short else str(number[index] + 1) for index, item in enumerate(fit.items)]
    box = {"boxstyle": "round", "facecolor": "white", "edgecolor": "0.6"}
    for node, (x, y) in at.items():
        text = fill(" ".join(marks[item] for item in sorted(members(int(masks[node])), key=number.item)), 12) or "start"
        panel.text(x, y, text, ha="center", va="center", fontsize=8, bbox=box, parse_math=False)
    named = [item for item in support if (masks[list(at)] >> item & 1).any()]
    handles = [panel.plot([], [], color=colours(number[item] % 20), linewidth=3)[0] for item in named]
    names = [marks[item] if short else f"{marks[item]} {short_name(fit.items[item])}" for item in named]
    legend = figure.legend(handles, names, loc="outside right center", title="next item", frameon=False)
    for label in legend.get_texts():
        label.set_parse_math(False)
    panel.set(xticks=range(places + 1), yticks=[], xlabel="places filled", xlim=(-0.5, places + 0.5))
    panel.spines[["left", "right", "top"]].set_visible(False)
    panel.margins(y=0.08)
    return figure
