"""EM for the parameters and the error rate of a given poset, sped up by SQUAREM.

R. Varadhan and C. Roland, Scandinavian Journal of Statistics 35 (2008).
"""

import math

import numpy as np

from toricperm.data.genotypes import Genotypes
from toricperm.inference.cbn.likelihood import Blocks, expected_counts
from toricperm_backends.jit import kernel
from toricperm_backends.sparse_rows import Array

_EDGE = 1e-10
# A fit is given up when this many times the gain of its last step would still leave it short of its target.
_OPTIMISM = 25.0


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
    once, twice, leap, landed = np.empty(size), np.empty(size), np.empty(size), np.empty(size)
    longest = 4.0
    value, gain = _em_step(nodes, blocks, point, free, once)
    for _ in range(cycles):
        if gain <= tolerance:
            return value, True
        if value + _OPTIMISM * gain + 0.5 < target:
            break
        plain, gain = _em_step(nodes, blocks, once, free, twice)
        speed = bend = 0.0
        for i in range(size):
            speed += (once[i] - point[i]) ** 2
            bend += (twice[i] - 2 * once[i] + point[i]) ** 2
        length = min(max(math.sqrt(speed / (bend + 1e-300)), 1.0), longest)
        for i in range(size):
            reach = point[i] + 2 * length * (once[i] - point[i])
            reach += length**2 * (twice[i] - 2 * once[i] + point[i])
            # EM never leaves the boundary, so a leap only goes most of the way there.
            top = 0.5 if i == size - 1 else 1.0
            leap[i] = min(max(reach, twice[i] / 10), top - (top - twice[i]) / 10) if i < free else point[i]
        _em_step(nodes, blocks, leap, free, landed)
        value, leap_gain = _em_step(nodes, blocks, landed, free, leap)
        if value >= plain:
            longest *= 4.0 if length == longest else 1.0
            gain = leap_gain
            for i in range(size):
                point[i], once[i] = landed[i], leap[i]
        else:
            longest, value = max(length / 4, 2.0), plain
            for i in range(size):
                point[i], once[i] = once[i], twice[i]
    return value, False


def starting_chances(genotypes: Genotypes, error_rate: float) -> Array:
    """Return how often each event truly occurs if it is misread at this rate, and then the rate."""
    chances = (genotypes.frequencies - error_rate) / (1 - 2 * error_rate)
    return np.append(chances.clip(0.01, 0.99), error_rate)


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
                point[upper] = min(max(chances[upper] / ready, 0.002), 0.98)
                done |= 1 << upper
    return point
