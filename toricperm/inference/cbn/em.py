"""EM for the parameters and the error rates of a given poset, sped up by SQUAREM.

R. Varadhan and C. Roland, Scandinavian Journal of Statistics 35 (2008).
"""

import math

import numpy as np

from toricperm.errors import CouldNotFinish
from toricperm.inference.cbn.error_model import FIXED
from toricperm.inference.cbn.likelihood import Sums, expected_counts
from toricperm.inference.cbn.neighbours import ascending, predecessors
from toricperm_backends.budget import Budget
from toricperm_backends.jit import kernel
from toricperm_backends.sparse_rows import Array

# Past this rate, a reading would more often be wrong than right.
HIGHEST_RATE = 0.5
# EM cannot leave 0 or 1, and is slow near them. So a start keeps well inside, and a step stays just inside.
_STARTING_CHANCES = (0.002, 0.99)
_STARTING_THETA = (0.002, 0.98)
_EDGE = 1e-10
# A fit has converged when a step gains less than the tolerance, or when a whole round gains less than this many times
# that, as on the slow way to a boundary.
_GAINS_A_ROUND = 300
# A round is short enough for Ctrl-C and the limits to be noticed. A fit that needs more rounds has failed.
_CYCLES_A_ROUND = 20
_ROUNDS = 1000
# Most candidates of a search are poor. One is given up when this many times the gain of its last step, and this margin,
# would still leave it short of its target.
_OPTIMISM = 25.0
_MARGIN = 0.5


@kernel
def _em_step(sums: Sums, point: Array, links: Array, moved: Array, parts: Array) -> tuple[float, float]:
    """Write the next point to `moved`. Return the log-likelihood at `point`, and the step's least gain."""
    n, hits, trials = len(point) - 2, np.empty(len(point)), np.empty(len(point))
    log_likelihood = expected_counts(sums, point, hits, trials, parts)
    if links[0] == links[1]:
        hits[n] = hits[n + 1] = (hits[n] + hits[n + 1]) / 2
        trials[n] = trials[n + 1] = (trials[n] + trials[n + 1]) / 2
    gain = 0.0
    for i in range(len(point)):
        moved[i] = point[i]
        if (i < n or links[i - n] != FIXED) and log_likelihood > -math.inf and trials[i] > 0:
            moved[i] = min(max(hits[i] / trials[i], _EDGE), 1 - _EDGE if i < n else HIGHEST_RATE)
            gain += hits[i] * math.log(moved[i] / point[i])
            gain += (trials[i] - hits[i]) * math.log((1 - moved[i]) / (1 - point[i]))
    return log_likelihood, gain


@kernel
def maximise(
    sums: Sums, point: Array, links: Array, target: float, tolerance: float, cycles: int, parts: Array
) -> tuple[float, bool]:
    """Move `point` to a maximum; return its value and whether EM settled.

    It stops early, unsettled, where `target` is out of reach. `parts` gets each component's share of the value.
    """
    size = len(point)
    once, twice, extrapolated, stabilised = np.empty(size), np.empty(size), np.empty(size), np.empty(size)
    longest, trial_parts = 4.0, np.empty(size)
    value, gain = _em_step(sums, point, links, once, parts)
    for _ in range(cycles):
        if gain <= tolerance:
            return value, True
        if value + _OPTIMISM * gain + _MARGIN < target:
            break
        plain_value, gain = _em_step(sums, once, links, twice, parts)
        first_difference = second_difference = 0.0
        for i in range(size):
            first_difference += (once[i] - point[i]) ** 2
            second_difference += (twice[i] - 2 * once[i] + point[i]) ** 2
        length = min(max(math.sqrt(first_difference / (second_difference + 1e-300)), 1.0), longest)
        for i in range(size):
            reach = point[i] + 2 * length * (once[i] - point[i])
            reach += length**2 * (twice[i] - 2 * once[i] + point[i])
            # EM never leaves the boundary, so the extrapolation only goes most of the way there.
            top = 1.0 if i < size - 2 else HIGHEST_RATE
            extrapolated[i] = min(max(reach, twice[i] / 10), top - (top - twice[i]) / 10)
        _em_step(sums, extrapolated, links, stabilised, trial_parts)
        value, stabilised_gain = _em_step(sums, stabilised, links, extrapolated, trial_parts)
        if value >= plain_value:
            longest *= 4.0 if length == longest else 1.0
            gain = stabilised_gain
            for i in range(size):
                point[i], once[i], parts[i] = stabilised[i], extrapolated[i], trial_parts[i]
        else:
            longest, value = max(length / 4, 2.0), plain_value
            for i in range(size):
                point[i], once[i] = once[i], twice[i]
    return value, False


def converge(sums: Sums, point: Array, links: Array, tolerance: float, budget: Budget) -> float:
    """Move `point` to a maximum, and return its log-likelihood."""
    before, parts = -math.inf, np.empty(len(point))
    for _ in range(_ROUNDS):
        budget.check("fitting the parameters")
        value, settled = maximise(sums, point, links, -math.inf, tolerance, _CYCLES_A_ROUND, parts)
        if settled or value - before < _GAINS_A_ROUND * tolerance:
            return value
        before = value
    raise CouldNotFinish(f"EM had not converged after {_ROUNDS * _CYCLES_A_ROUND:,} cycles")


def starting_chances(frequencies: Array, rates: tuple[float, float]) -> Array:
    """Return how often each event truly occurs if it is misread at these rates, and then the rates."""
    chances = (frequencies - rates[0]) / (1 - sum(rates))
    return np.append(chances.clip(*_STARTING_CHANCES), rates)


@kernel
def matching_point(below: Array, chances: Array) -> Array:
    """Return parameters under which the events have about these chances: a start for EM."""
    point = chances.copy()
    lists, lengths = predecessors(below)
    for upper in ascending(lengths, len(below)):
        ready = 1.0
        for place in range(lengths[upper]):
            ready *= point[lists[upper, place]]
        point[upper] = min(max(chances[upper] / ready, _STARTING_THETA[0]), _STARTING_THETA[1])
    return point


def inside(point: Array, links: Array) -> Array:
    """Return a start near a point, from which EM can move each free parameter."""
    start = point.clip(_STARTING_THETA[0], 1 - _STARTING_THETA[0])
    start[-2:] = np.where(links == FIXED, point[-2:], start[-2:].clip(max=HIGHEST_RATE - _STARTING_THETA[0]))
    return start
