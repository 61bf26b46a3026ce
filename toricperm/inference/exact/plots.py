"""The null distribution of a test, and the traces of its chains."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from toricperm._core.display import plain_text
from toricperm._core.figures import titled_figure
from toricperm_backends.sparse_rows import Array

_BINS = 50
_POINTS_A_TRACE = 500
_OBSERVED = "tab:red"


def _draw_null(
    axes: Axes, values: Array, weights: Array | None, statistic: str, observed: float
) -> tuple[float, float]:
    """Show all but the far tails, and return the range shown. An observed value far outside gets an arrow."""
    weights = np.full(len(values), 1 / len(values)) if weights is None else weights
    values, weights = values[np.isfinite(values)], weights[np.isfinite(values)]
    low, high = np.quantile(values, [0.001, 0.998], weights=weights, method="inverted_cdf") if len(values) else (0, 0)
    margin = 0.04 * (high - low) if high - low > 1e-6 else 0.5
    near = low - 50 * margin <= observed <= high + 50 * margin
    if near:
        low, high = min(low, observed), max(high, observed)
        axes.axvline(observed, color=_OBSERVED, label=f"observed: {observed:.5g}")
    else:
        marker, edge = (">", high) if observed > high else ("<", low)
        label = f"observed: {observed:.5g} (off the scale)"
        axes.plot(edge, 0.05, marker, color=_OBSERVED, label=label, transform=axes.get_xaxis_transform())
    limits = low - margin, high + margin
    axes.hist(values, _BINS, range=limits, weights=weights, color="0.65")
    axes.set_xlabel(plain_text(statistic), parse_math=False)
    axes.set_ylabel("probability under the model")
    axes.margins(y=0.15)
    axes.legend(frameon=False)
    return limits


def plot_test(title: str, statistic: str, observed: float, traces: Sequence[Array], weights: Array | None) -> Figure:
    panels = 2 if len(traces) > 1 else 1
    figure = titled_figure(title, 5.5 * panels, 3.6)
    limits = _draw_null(figure.add_subplot(1, panels, 1), np.concatenate(traces), weights, statistic, observed)
    if panels > 1:
        axes = figure.add_subplot(1, panels, 2, xlabel="table", ylim=limits)
        for number, trace in enumerate(traces):
            shown = np.arange(0, len(trace), len(trace) // _POINTS_A_TRACE + 1)
            axes.plot(shown, trace[shown], linewidth=0.6, alpha=0.7, color=f"C{(0, 1, 2, 4)[number % 4]}")
        axes.axhline(observed, color=_OBSERVED)
        axes.set_ylabel(f"{len(traces)} chains")
    return figure
