"""EM for the parameters and the error rate of a given poset, sped up by SQUAREM.

A point holds theta for each event, and then the error rate.

R. Varadhan and C. Roland, Scandinavian Journal of Statistics 35 (2008).
"""

import math

import numpy as np

from toricperm.data.genotypes import Genotypes
from toricperm.errors import CouldNotFinish, TooLarge
from toricperm.inference.cbn.likelihood import MOST_NODES, Blocks, expected_counts, ideal_diagram, in_blocks
from toricperm_backends.budget import Budget
from toricperm_backends.jit import kernel
from toricperm_backends.sparse_rows import Array

# The likelihood can have a maximum at a low error rate and another at a high one, so EM starts at several.
_STARTING_RATES = (0.005, 0.03, 0.1, 0.2, 0.35)
# EM cannot leave 0 or 1, and is slow near them. So a start keeps well inside, and a step stays just inside.
_STARTING_CHANCES = (0.01, 0.99)
_STARTING_THETA = (0.002, 0.98)
_EDGE = 1e-10
# A fit has converged when a step gains less than this for each sample, which is near the rounding of the sum ...
_GAIN_A_SAMPLE = 1e-13
# ... or when a whole round gains less than this, as on the slow way to a boundary.
_GAIN_A_ROUND = 1e-7
# A round is short enough for Ctrl-C and the limits to be noticed. A fit that needs more rounds has failed.
_CYCLES_A_ROUND = 50
_ROUNDS = 400
# Most candidates of a search are poor. One is given up when this many times the gain of its last step, and this margin,
# would still leave it short of its target.
_OPTIMISM = 25.0
_MARGIN = 0.5
# The data do not determine a parameter if they hold less than this many samples' worth of evidence on it ...
_LEAST_EVIDENCE = 1e-3
# ... or if it differs by this much between two fits whose log-likelihoods tie. Its standard error would be above 3.
_DIFFERENT = 0.005
_TIE = 1e-6
# A step of this length towards the middle of a range shows a flat direction, and seldom leads to another maximum.
_DISPLACEMENT = 0.1


@kernel
def _em_step(nodes: Array, blocks: Blocks, point: Array, free: int, moved: Array) -> tuple[float, float]:
    """Write the next point to `moved`. Return the log-likelihood at `point`, and the step's least gain."""
    hits, trials = np.empty(len(point)), np.empty(len(point))
    log_likelihood = expected_counts(nodes, blocks, point, hits, trials)
    gain = 0.0
    for i in range(len(point)):
        moved[i] = point[i]
        if i < free and log_likelihood > -math.inf and trials[i] > 0:
            moved[i] = min(max(hits[i] / trials[i], _EDGE), 0.5 if i == len(point) - 1 else 1 - _EDGE)
            gain += hits[i] * math.log(moved[i] / point[i])
            gain += (trials[i] - hits[i]) * math.log((1 - moved[i]) / (1 - point[i]))
    return log_likelihood, gain


@kernel
def maximise(
    nodes: Array, blocks: Blocks, point: Array, free: int, target: float, tolerance: float, cycles: int
) -> tuple[float, bool]:
    """Move the first `free` entries of `point` to a maximum; return its value and whether EM settled.

    It stops early, unsettled, where `target` is out of reach.
    """
    size = len(point)
    once, twice, extrapolated, stabilised = np.empty(size), np.empty(size), np.empty(size), np.empty(size)
    longest = 4.0
    value, gain = _em_step(nodes, blocks, point, free, once)
    for _ in range(cycles):
        if gain <= tolerance:
            return value, True
        if value + _OPTIMISM * gain + _MARGIN < target:
            break
        plain_value, gain = _em_step(nodes, blocks, once, free, twice)
        first_difference = second_difference = 0.0
        for i in range(size):
            first_difference += (once[i] - point[i]) ** 2
            second_difference += (twice[i] - 2 * once[i] + point[i]) ** 2
        length = min(max(math.sqrt(first_difference / (second_difference + 1e-300)), 1.0), longest)
        for i in range(size):
            reach = point[i] + 2 * length * (once[i] - point[i])
            reach += length**2 * (twice[i] - 2 * once[i] + point[i])
            # EM never leaves the boundary, so the extrapolation only goes most of the way there.
            top = 0.5 if i == size - 1 else 1.0
            extrapolated[i] = min(max(reach, twice[i] / 10), top - (top - twice[i]) / 10) if i < free else point[i]
        _em_step(nodes, blocks, extrapolated, free, stabilised)
        value, stabilised_gain = _em_step(nodes, blocks, stabilised, free, extrapolated)
        if value >= plain_value:
            longest *= 4.0 if length == longest else 1.0
            gain = stabilised_gain
            for i in range(size):
                point[i], once[i] = stabilised[i], extrapolated[i]
        else:
            longest, value = max(length / 4, 2.0), plain_value
            for i in range(size):
                point[i], once[i] = once[i], twice[i]
    return value, False


def starting_chances(genotypes: Genotypes, error_rate: float) -> Array:
    """Return how often each event truly occurs if it is misread at this rate, and then the rate."""
    chances = (genotypes.frequencies - error_rate) / (1 - 2 * error_rate)
    return np.append(chances.clip(*_STARTING_CHANCES), error_rate)


@kernel
def occurrence_chances(below: Array, point: Array) -> Array:
    """Return the chance of each event, the product of the parameters up to it, and the error rate."""
    chances = point.copy()
    for upper in range(len(below)):
        for lower in range(len(below)):
            if below[upper] >> lower & 1:
                chances[upper] *= point[lower]
    return chances


@kernel
def matching_point(below: Array, chances: Array) -> Array:
    """Return parameters under which the events have about these chances: a start for EM."""
    point = chances.copy()
    done = 0
    while done != (1 << len(below)) - 1:
        for upper in range(len(below)):
            if (below[upper] | 1 << upper) & ~done == 1 << upper:
                ready = 1.0
                for lower in range(len(below)):
                    ready *= point[lower] if below[upper] >> lower & 1 else 1.0
                point[upper] = min(max(chances[upper] / ready, _STARTING_THETA[0]), _STARTING_THETA[1])
                done |= 1 << upper
    return point


def fit_by_em(genotypes: Genotypes, below: Array, error_rate: float | None, budget: Budget) -> tuple[Array, float]:
    """Return the best point of several starts, with NaN where the data do not determine it, and its log-likelihood."""
    nodes, blocks = ideal_diagram(below), in_blocks(genotypes)
    if not len(nodes):
        raise TooLarge(f"J(P) is too large to sum over: its diagram has more than {MOST_NODES:,} nodes")
    free, tolerance = len(below) + (error_rate is None), _GAIN_A_SAMPLE * len(genotypes)

    def converged(point: Array) -> tuple[Array, float]:
        before = -math.inf
        for _ in range(_ROUNDS):
            budget.check("fitting the parameters")
            value, settled = maximise(nodes, blocks, point, free, -math.inf, tolerance, _CYCLES_A_ROUND)
            if settled or value - before < _GAIN_A_ROUND:
                return point, value
            before = value
        raise CouldNotFinish(f"EM had not converged after {_ROUNDS * _CYCLES_A_ROUND:,} cycles")

    rates = _STARTING_RATES if error_rate is None else (error_rate,)
    fits = [converged(matching_point(below, starting_chances(genotypes, rate))) for rate in rates]
    best, maximum = max(fits, key=lambda fit: fit[1])
    if maximum == -math.inf:
        raise CouldNotFinish("a genotype is so unlikely under this poset and error rate that it rounds to 0")
    if not genotypes.complete:
        # Unobserved cells can make a ridge of maxima, on which EM does not come back to the point that it left.
        steps = np.where(best < np.append(np.full(len(below), 0.5), 0.25), _DISPLACEMENT, -_DISPLACEMENT)
        fits.append(converged(best + steps * (np.arange(len(best)) < free)))
    hits, trials = np.empty((2, len(best)))
    expected_counts(nodes, blocks, best, hits, trials)
    # Theta is seen only where its event could occur, and through errors that leave nothing of it at a rate of 1/2.
    undetermined = np.append(trials[:-1] * (1 - 2 * best[-1]) ** 2 < _LEAST_EVIDENCE, False)
    for point, value in fits:
        if abs(value - maximum) < _TIE:
            undetermined |= abs(point - best) > _DIFFERENT
    return np.where(undetermined, np.nan, best), maximum
