"""Which columns the smallest faces of a flag should hold, so that the last lifts have small Gröbner bases.

A column of little leverage takes part in many moves, so a face that holds it has a simple quotient. All this is in
floating point, and only speed depends on it.
"""

from collections.abc import Callable

import numpy as np

from toricperm_backends.linalg.tableau import Tableau, distinct_leverages, orthonormal_frame, scaled_rows
from toricperm_backends.sparse_rows import Array

# With no more distinct leverages than this, the columns look alike, and their own order is the better guide.
_FEW_LEVERAGES = 5
# A column inside the cone is in no face. That is looked into for the last few lifts, which take most of the time.
_RAYS_CHECKED = 3
# Extreme rays are sought in the directions of so many columns, and in as many others.
_DIRECTIONS = 96


def _exposed(frame: Array, grading: Array, candidates: Array) -> tuple[Array, Array]:
    """Return for some directions which `candidates` lie furthest out, and how far behind those each one lies."""
    points = frame[candidates] / grading[candidates, None]
    points -= points.mean(axis=0)
    scattered = np.sin(np.arange(1.0, 1 + _DIRECTIONS * frame.shape[1]) ** 2).reshape(_DIRECTIONS, -1)
    own = points[:_DIRECTIONS] + 1e-3 * abs(points).max() * scattered[: len(points)]
    heights = np.vstack([own, scattered]) @ points.T
    depths = heights.max(axis=1, keepdims=True) - heights
    return depths <= 1e-9 * depths.max(axis=1, keepdims=True), depths


def pivot_on_central_rays(
    tableau: Tableau, positive_grading: Callable[[], Array | None], passed_over: int
) -> list[int]:
    """Make basic the extreme ray of least leverage, then the least modulo that, and so on; return their rows in order.

    So many of the best rays are `passed_over` for the first. Without a grading, any column counts as a ray.
    """
    if len(tableau.rows) < 2:
        return []
    frame = orthonormal_frame(tableau.rows)
    chosen: list[int] = []
    if distinct_leverages(frame) <= _FEW_LEVERAGES:
        return []
    grading = positive_grading()
    weights = None if grading is None else np.maximum(scaled_rows(grading[None])[0], 1e-100)
    is_free = np.ones(len(tableau.rows), bool)
    while is_free.any():
        leverage = (frame * frame).sum(axis=1)
        candidates = leverage.round(7).argsort(kind="stable")
        candidates, skip = candidates[leverage[candidates] > 1e-9], 0 if chosen else passed_over
        if not len(candidates):
            break
        place = skip % len(candidates)
        if weights is not None and len(chosen) < min(_RAYS_CHECKED, len(is_free) - 1):
            is_furthest, depths = _exposed(frame, weights, candidates)
            rays = np.unique(is_furthest.argmax(axis=1))
            place = rays[skip % len(rays)]
            depth = depths[is_furthest[:, place]].mean(axis=0)
            weights[candidates] *= np.maximum(depth / (depth.max() or 1), 1e-12)
        column = int(candidates[place])
        entries = abs(tableau.rows[:, column]) * is_free
        if not len(rows := entries.nonzero()[0]):
            break
        chosen.append(int(rows[entries[rows].argmin()]))
        is_free[chosen[-1]] = False
        tableau.pivot(chosen[-1], column)
        direction = frame[column] / np.sqrt(leverage[column])
        frame -= np.outer(frame @ direction, direction)
    return chosen
