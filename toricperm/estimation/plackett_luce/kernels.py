"""The sums over stages of a Plackett-Luce likelihood.

At each stage of a ballot, one item is chosen from those left. `stages` marks the columns at which that
happens with no tie. Under `top_k`, the items that a ballot does not list are left at every stage.
"""

import numpy as np

from toricperm_backends.jit import kernel
from toricperm_backends.sparse_rows import Array

_SLIGHT = 1e-4  # A share of the total worth that is too small to be found by subtraction.


@kernel
def _unlisted_worth(row: Array, worths: Array, total: float) -> float:
    rest = total
    for item in row:
        rest -= worths[item]
    if rest < _SLIGHT * total:  # The difference has lost digits.
        others = worths.copy()
        for item in row:
            others[item] = 0.0
        return others.sum()
    return rest


@kernel
def stage_sums(
    orderings: Array, lengths: Array, stages: Array, counts: Array, top_k: bool, worths: Array, pairs: Array
) -> tuple[Array, Array]:
    """With W the worth left at a stage, return each ballot's sum of log W, and each item's sum of 1 / W.

    Unless `pairs` is empty, add to it a matrix P such that P + P' is each pair's sum of 1 / W^2.
    """
    n, total = len(worths), worths.sum()
    logs, exposure, inverse = np.zeros(len(counts)), np.zeros(n), np.zeros(n)
    shared, shared_square, spared = 0.0, 0.0, np.zeros(n)
    for ballot in range(len(counts)):
        length, count = lengths[ballot], counts[ballot]
        row = orderings[ballot, :length]
        short = top_k and length < n
        left = unlisted = _unlisted_worth(row, worths, total) if short else 0.0
        product = 1.0
        for place in range(length - 1, -1, -1):
            left += worths[row[place]]
            inverse[place] = 1 / left if stages[ballot, place] else 0.0
            if stages[ballot, place]:
                product *= left
                if not 1e-100 < product < 1e100:
                    logs[ballot] += np.log(product)
                    product = 1.0
        logs[ballot] += np.log(product)
        first, second = 0.0, 0.0
        if short and unlisted < _SLIGHT * total:
            # Taking back so much would leave only rounding, so the unlisted items are written out.
            rest = np.ones(n, np.bool_)
            for item in row:
                rest[item] = False
            row, inverse[length:] = np.concatenate((row, np.flatnonzero(rest).astype(np.int32))), 0.0
            length = n
        elif short:
            # Credit every item with all the stages, and take back from the listed ones those after their own.
            for place in range(length - 1, -1, -1):
                exposure[row[place]] -= first
                if len(pairs):
                    spared[row[place]] += second
                    pairs[row[place], row[place]] += second / 2
                    for earlier in range(place):
                        pairs[row[place], row[earlier]] += second
                first += count * inverse[place]
                second += count * inverse[place] ** 2
            shared += first
            shared_square += second
            continue
        for place in range(length):
            first += count * inverse[place]
            exposure[row[place]] += first
            if len(pairs):
                second += count * inverse[place] ** 2
                pairs[row[place], row[place]] += second / 2
                for later in range(place + 1, length):
                    pairs[row[place], row[later]] += second
    for item in range(n):
        exposure[item] += shared
        for other in range(len(pairs)):
            pairs[item, other] += shared_square / 2 - spared[item]
    return logs, exposure


@kernel
def stage_scores(orderings: Array, lengths: Array, stages: Array, top_k: bool, worths: Array) -> Array:
    """Return, for each ballot and item, whether it was chosen less the sum of its chances at the stages."""
    n, total = len(worths), worths.sum()
    scores, inverse = np.zeros((len(lengths), n)), np.zeros(orderings.shape[1])
    for ballot in range(len(lengths)):
        row = orderings[ballot, : lengths[ballot]]
        short = top_k and len(row) < n
        left = _unlisted_worth(row, worths, total) if short else 0.0
        exposure = 0.0
        for place in range(len(row) - 1, -1, -1):
            left += worths[row[place]]
            inverse[place] = 1 / left if stages[ballot, place] else 0.0
            exposure += inverse[place]
        for item in range(n if short else 0):
            scores[ballot, item] = -worths[item] * exposure
        exposure = 0.0
        for place in range(len(row)):
            exposure += inverse[place]
            scores[ballot, row[place]] = stages[ballot, place] - worths[row[place]] * exposure
    return scores
