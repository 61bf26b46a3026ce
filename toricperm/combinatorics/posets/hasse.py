"""Hasse diagrams, drawn in layers with few crossings."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from random import Random
from statistics import fmean
from typing import TYPE_CHECKING, Any

import networkx as nx
from matplotlib.patches import FancyArrowPatch

from toricperm._core.display import plain_text
from toricperm.errors import TooLarge

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Edge = tuple[Any, Any]

# With more elements, their names no longer fit on a page.
MOST_DRAWN = 300
# Sorting the layers up and down seldom changes them after a few sweeps, but where it ends depends on where it began.
# So a small diagram is tried from many shuffled starts, and a large one from as few as keep the work bounded.
_SWEEPS = 6
_MOST_STARTS = 30
_EDGES_IN_ALL_STARTS = 3000


@dataclass(frozen=True)
class _Bend:
    """Where a cover passes through a layer. It takes a place there, so that no edge runs through a name."""

    cover: Edge
    height: int


def draw_hasse(
    graph: nx.DiGraph, name_of: Callable[[Any], str], ax: Axes | None, support: Mapping[Edge, float] | None, time: bool
) -> Axes:
    if len(graph) > MOST_DRAWN:
        raise TooLarge(f"a diagram of {len(graph):,} elements cannot be read; the limit is {MOST_DRAWN}")
    routes, place = _layout(graph)
    if ax is None:
        import matplotlib.pyplot as plt

        size = _figure_size([name_of(node) for node in graph], place, 1.2 if support else 0.8)
        ax = plt.subplots(figsize=(size[0] + 0.5 * time, size[1]), layout="constrained")[1]
    box = {"boxstyle": "round,pad=0.35", "facecolor": "#e8f0fa", "edgecolor": "#36618e"}
    labels = {
        node: ax.text(*place[node], plain_text(name_of(node)), ha="center", va="center", bbox=box, parse_math=False)
        for node in graph
    }
    for cover, route in routes.items():
        points = [place[node] for node in route]
        share = None if support is None else support[cover]
        style: dict[str, Any] = {
            "color": "0.4",
            "linewidth": 1.2 if share is None else 0.6 + 1.6 * share,
            "linestyle": "--" if share is not None and share < 0.5 else "-",
        }
        if time:
            # An arrow is drawn after the labels, since only then is the size of their boxes known.
            ends = labels[cover[0]].get_bbox_patch() if len(route) == 2 else None, labels[cover[1]].get_bbox_patch()
            head: dict[str, Any] = {"arrowstyle": "-|>", "mutation_scale": 12, "shrinkA": 0, "shrinkB": 1, "zorder": 4}
            arrow = FancyArrowPatch(*points[-2:], patchA=ends[0], patchB=ends[1], **head | style)
            ax.add_artist(arrow).set_in_layout(False)
        if len(line := points[:-1] if time else points) > 1:
            ax.plot(*zip(*line, strict=True), **style)
        if share is not None:
            # Off the middle, where two edges cross.
            x, y = (0.58 * low + 0.42 * high for low, high in zip(*points[-2:], strict=True))
            patch = {"boxstyle": "square,pad=0.1", "facecolor": "white", "edgecolor": "none"}
            ax.text(x, y, f"{share:.0%}", ha="center", va="center", fontsize=8, color="#a33", bbox=patch, zorder=5)
    xs, ys = zip(*place.values(), (0, 0), strict=True)
    ax.set(xlim=(min(xs) - 0.6, max(xs) + 0.6), ylim=(-0.4, max(ys) + 0.4))
    ax.set_axis_off()
    if time:
        axis = {"arrowstyle": "-|>", "color": "0.2"}
        ax.annotate("", (0, 0.95), (0, 0.05), xycoords="axes fraction", arrowprops=axis)
        ax.annotate("time", (0, 0.5), (-4, 0), "axes fraction", "offset points", rotation=90, ha="right", va="center")
    return ax


def _figure_size(names: list[str], place: dict[Any, tuple[float, int]], least: float) -> tuple[float, float]:
    xs, ys = zip(*place.values(), (0, 0), strict=True)
    spacing = max(least, 0.35 + 0.085 * max(map(len, names), default=0))
    return min((max(xs) - min(xs) + 1.2) * spacing + 0.3, 60), min(1.1 * max(ys) + 1.1, 60)


def _layout(graph: nx.DiGraph) -> tuple[dict[Edge, list[Any]], dict[Any, tuple[float, int]]]:
    """Return each cover's route and each node's place. Layers are sorted by their neighbours' mean place."""
    layers = [list(layer) for layer in nx.topological_generations(graph)]
    height = {node: level for level, layer in enumerate(layers) for node in layer}
    routes, bent = {}, nx.DiGraph()
    bent.add_nodes_from(graph)
    for lower, upper in graph.edges:
        bends = [_Bend((lower, upper), level) for level in range(height[lower] + 1, height[upper])]
        for bend in bends:
            layers[bend.height].append(bend)
        routes[lower, upper] = [lower, *bends, upper]
        bent.add_edges_from(pairwise(routes[lower, upper]))
    part = {node: i for i, nodes in enumerate(nx.weakly_connected_components(bent)) for node in nodes}
    x: dict[Any, float] = {}
    left = 0.0
    for i in sorted(set(part.values())):
        own = [[node for node in layer if part[node] == i] for layer in layers]
        width = max(map(len, own))
        x |= {node: left + width / 2 + offset for node, offset in _arranged(bent, own).items()}
        left += width
    return routes, {node: (x[node] - left / 2, level) for level, layer in enumerate(layers) for node in layer}


def _arranged(bent: nx.DiGraph, layers: list[list[Any]]) -> dict[Any, float]:
    """Return the arrangement with the most upright edges, of those that several shuffled starts lead to."""
    edges = list(bent.out_edges(node for layer in layers for node in layer))
    shuffler, tried = Random(0), []
    for _ in range(1 + min(_MOST_STARTS, _EDGES_IN_ALL_STARTS // (len(edges) + 1))):
        x = {node: i - (len(layer) - 1) / 2 for layer in layers for i, node in enumerate(layer)}
        for sweep in range(_SWEEPS):
            neighbours, sequence = (bent.pred, layers) if sweep % 2 else (bent.succ, layers[::-1])
            for layer in sequence:
                pull = {node: fmean([x[other] for other in neighbours[node]] or [x[node]]) for node in layer}
                layer.sort(key=pull.__getitem__)
                x |= {node: i - (len(layer) - 1) / 2 for i, node in enumerate(layer)}
            tried.append(dict(x))
        for layer in layers:
            shuffler.shuffle(layer)
    return min(tried, key=lambda x: sum((x[lower] - x[upper]) ** 2 for lower, upper in edges))
