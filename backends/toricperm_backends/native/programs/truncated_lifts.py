"""The last steps of project-and-lift, for only some fibres.

Once the variables taken in have a positive grading and tell the lattice's vectors apart, each further lift takes in one
variable x, by a Gröbner basis with x cheapest. A grading of the earlier variables bounds the degree of the wanted
fibres even where x may be negative, so the pairs above that bound are left out. These lifts are the costly ones.
"""

from dataclasses import replace

import numpy as np

from toricperm_backends.budget import Budget
from toricperm_backends.linalg.flag import Flag
from toricperm_backends.linalg.row_space import exact_product
from toricperm_backends.linalg.tableau import scaled_rows
from toricperm_backends.native.buchberger.completion import Completion
from toricperm_backends.native.programs.wanted_fibres import WantedFibres
from toricperm_backends.sparse_rows import Array, SparseRows, exact_array

# Damped Newton steps towards the best grading, and the bits to which it is rounded. Only speed depends on them.
_NEWTON_STEPS, _BITS = 60, 40
# Degrees are compared in floating point. This is far more than their rounding.
_CEILING_MARGIN = 1.001


def shared_layers(flag: Flag) -> int:
    """Return the number of layers after which each is a single variable."""
    return int(np.flatnonzero(np.diff(flag.ends, prepend=0) > 1).max(initial=0)) + 1


def _central_grading(flag: Flag, layers: int, centre: Array) -> Array:
    """Return a grading that is positive on just the first layers, under which few points lie below `centre`.

    That is the analytic centre: it maximises the product of the weights for a given degree of that point.
    """
    end = int(flag.ends[layers - 1])
    rows = flag.rows[:layers, :end]
    exact = replace(flag, columns=flag.columns[:end], ends=flag.ends[:layers], rows=rows).grading()
    scaled, centre = scaled_rows(rows), centre[:end]
    weights = np.maximum(scaled_rows(exact[None])[0], 1e-9)
    weights *= end / (weights @ centre)
    for _ in range(_NEWTON_STEPS):
        step = np.linalg.lstsq((scaled / weights).T, 1 - weights * centre, rcond=None)[0] @ scaled / weights
        weights *= 1 + step / (1 + abs(step).max())
    factors = np.linalg.lstsq(scaled.T, weights / weights.max(), rcond=None)[0]
    sizes = abs(rows).max(axis=1).tolist()
    whole = [int(factor * 2**_BITS) * max(sizes) // size for factor, size in zip(factors, sizes, strict=True)]
    central = exact_product(exact_array([whole]), rows)[0].astype(object)
    return central if (central > 0).all() else exact


def lifted(flag: Flag, moves: SparseRows, wanted: WantedFibres, budget: Budget) -> SparseRows:
    """Turn a Markov basis for the `shared_layers` into moves that connect the wanted fibres, whose degree is bounded.

    Columns are the flag's positions.
    """
    first, positions = shared_layers(flag), np.arange(moves.width)
    for layer in range(first, len(flag.ends)):
        column = flag.layer(layer)[0]
        grading = np.append(_central_grading(flag, layer, wanted.centre()), [0] * (moves.width - column))
        least, highest = grading[:column].min(), wanted.highest_degree(grading)
        moves = moves.take(np.flatnonzero(moves.positive_part().dot(grading) <= highest))
        weights = np.append((grading[:column] / least).astype(float), 1)
        completion = Completion(moves, weights, budget, trusted=column, ceiling=_CEILING_MARGIN * (highest / least))
        completion.run(f"lift {layer + 1} of {len(flag.ends)}")
        moves = completion.groebner().renumbered(positions)
    return moves
