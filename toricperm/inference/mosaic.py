"""The mosaic plot of a table, shaded by residuals as Friendly (1994) proposed. Names are never read as mathematics."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.figure import Figure

from toricperm._core.display import plain_text
from toricperm._core.figures import titled_figure
from toricperm._core.wording import shortened
from toricperm.data.contingency import factor_position
from toricperm.errors import InputError
from toricperm.models.named_tables import NamedTableModel
from toricperm_backends.sparse_rows import Array

_SIDES = ("left", "top", "right", "bottom")
_GAPS = (0.022, 0.016, 0.008, 0.006)  # Between tiles, as shares of the picture, at each depth.
_COLOURS = ListedColormap(["#b2182b", "#f4a582", "#e8e8e8", "#92c5de", "#2166ac"])
_BOUNDS = BoundaryNorm([-4, -2, 2, 4], 5, extend="both")
_MOST_LABELS = 32


def _tiles(counts: Array) -> tuple[list[Array], list[Array]]:
    """Split down and across by turns. Return the corners and sizes of the tiles after each split, down first."""
    corners, sizes = [np.zeros(2)], [np.ones(2)]
    for axis, levels in enumerate(counts.shape):
        parts = counts.sum(axis=tuple(range(axis + 1, counts.ndim))).astype(float)
        parts += ~parts.any(axis=-1, keepdims=True)
        corner, size = (np.repeat(each[-1][..., None, :], levels, axis=-2) for each in (corners, sizes))
        along = size[..., axis % 2].copy()
        gap = np.minimum(_GAPS[axis], along / (4 * levels))
        size[..., axis % 2] = lengths = (along - gap * (levels - 1)) * parts / parts.sum(axis=-1, keepdims=True)
        corner[..., axis % 2] += (lengths + gap).cumsum(axis=-1) - (lengths + gap)
        corners.append(corner)
        sizes.append(size)
    return corners[1:], sizes[1:]


def _spread(places: Array, least: float) -> Array:
    """Move ascending places as little as keeps them this far apart."""
    from scipy.optimize import isotonic_regression

    steps = least * np.arange(len(places))
    return np.clip(isotonic_regression(places - steps).x, 0, max(1 - steps[-1], 0)) + steps


def _label(panel: Axes, axis: int, factor: str, levels: Sequence[str], centres: Array, filled: Array) -> None:
    """Name the tiles that touch this factor's side of the picture."""
    if axis == 1:
        centres = centres[np.argmax(filled.any(axis=1))]
    elif axis == 2:
        last = centres.shape[1] - 1 - (filled.sum(axis=2) > 0)[:, ::-1].argmax(axis=1)
        centres = centres[np.arange(len(last)), last]
    elif axis == 3:
        row = np.flatnonzero(filled.any(axis=(1, 2, 3)))[-1]
        last = centres.shape[2] - 1 - filled[row].any(axis=2)[:, ::-1].argmax(axis=1)
        centres = centres[row, np.arange(len(last)), last]
    places, across = centres[..., axis % 2].ravel(), axis % 2
    names = [shortened(plain_text(level), 32) for level in levels] * (len(places) // len(levels))
    every = -(-len(names) // _MOST_LABELS)
    places, names = places[::every], names[::every]
    width = 0.0135 * (max(map(len, names)) + 1)
    upright = bool(across and width * len(names) > 1)
    side = (panel.secondary_xaxis if across else panel.secondary_yaxis)(_SIDES[axis])  # type: ignore[arg-type]
    ruler = side.xaxis if across else side.yaxis
    places = _spread(places, width if across and not upright else 0.028)
    ruler.set_ticks(places, names, parse_math=False, fontsize=9, rotation=90 * upright)
    ruler.set_label_text(shortened(plain_text(factor), 60), parse_math=False, fontweight="bold")
    side.tick_params(length=0)
    side.spines[:].set_visible(False)


def plot_mosaic(
    title: str, model: NamedTableModel, observed: Array, expected: Array, factors: Sequence[str] | None
) -> Figure:
    names = model.factors[: len(_SIDES)] if factors is None else [factors] if isinstance(factors, str) else factors
    axes = [factor_position(str(name), model.factors) for name in names]
    if not 0 < len(set(axes)) == len(axes) <= len(_SIDES):
        raise InputError(f"a mosaic shows 1 to {len(_SIDES)} different factors")
    shape = tuple(model.shape[axis] for axis in axes)
    places = np.ravel_multi_index([model.cells[axis] for axis in axes], shape)
    counts, fitted = (np.bincount(places, each, np.prod(shape)) for each in (observed, expected))
    residuals = (counts - fitted) / np.sqrt(np.where(fitted > 0, fitted, 1))
    corners, sizes = _tiles(counts.reshape(shape))

    figure = titled_figure(
        shortened(title, 80) + ", summed over the other factors" * (len(axes) < len(model.shape)), 7.5, 6
    )
    panel = figure.add_subplot(xlim=(-0.01, 1.01), ylim=(1.01, -0.01), xticks=[], yticks=[], frame_on=False)
    corner, size = corners[-1].reshape(-1, 1, 2), sizes[-1].reshape(-1, 1, 2)
    outlines = (corner + size * np.array([[0, 0], [0, 1], [1, 1], [1, 0]]))[..., ::-1]
    style: dict[str, Any] = {"cmap": _COLOURS, "norm": _BOUNDS, "edgecolor": "0.3", "linewidth": 0.5}
    tiles = PolyCollection(list(outlines[counts > 0]), array=residuals[counts > 0], **style)
    panel.add_collection(tiles)
    # An empty cell has no area, so a dot shows its residual. One that the fit leaves empty too has none.
    empty = (counts == 0) & (fitted > 0)
    across, down = outlines[empty].mean(axis=1).T
    panel.scatter(across, down, s=18, c=residuals[empty], **style)
    for depth, axis in enumerate(axes):
        filled = counts.reshape(*shape[: depth + 1], -1).sum(axis=-1) > 0
        _label(panel, depth, model.factors[axis], model.levels[axis], corners[depth] + sizes[depth] / 2, filled)
    figure.colorbar(tiles, label="Pearson residual", shrink=0.5, aspect=14)
    return figure
