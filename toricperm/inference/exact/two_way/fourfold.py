"""The exact p-value of a 2 x 2 table, whose fibre is a line, at any sample size."""

from math import sqrt

import numpy as np

from toricperm_backends.sparse_rows import Array

# Farther from the mean than so many standard deviations and so many cases, no table has a chance that a double holds.
_DEVIATIONS, _CASES = 40, 500
_SIGNS = np.array([1, -1, -1, 1])[:, None]


def fourfold_tail(table: Array, statistic: str) -> float:
    """Everything is found from the deviations of the cells, so that no digits are lost to large counts."""
    from scipy.special import xlog1py

    (a, b), (c, d) = table.tolist()
    total, products = a + b + c + d, [row * column for row in (a + b, c + d) for column in (a + c, b + d)]
    expected, excess = np.array([product / total for product in products])[:, None], a * d - b * c
    reach, centre = int(_DEVIATIONS / sqrt((1 / expected).sum())) + _CASES, -(excess // total)
    if abs(centre) > reach:
        return 0.0
    # Each table is the observed one, with a shift added to its diagonal and taken from the other cells.
    shifts = np.arange(max(-min(a, d), centre - reach), min(b, c, centre + reach) + 1)
    cells, observed = table.reshape(4, 1) + _SIGNS * shifts.astype(float), -int(shifts[0])
    ratios = np.log(cells[1, :-1] * cells[2, :-1] / (cells[0, 1:] * cells[3, 1:]))
    mode = int(np.count_nonzero(ratios > 0))
    logs = np.concatenate([-ratios[:mode][::-1].cumsum()[::-1], [0], ratios[mode:].cumsum()])
    deviations = _SIGNS * ((shifts - centre) + (excess + centre * total) / total)
    if statistic == "probability":
        values = -logs
    elif statistic == "pearson":
        values = (deviations**2 / expected).sum(axis=0)
    else:
        values = xlog1py(cells, deviations / expected).sum(axis=0)
    chances = np.exp(logs)
    return float(chances[values >= values[observed] - 1e-9].sum() / chances.sum())
