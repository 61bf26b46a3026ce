"""The length t of a step along a move m from counts u, drawn in proportion to 1 / prod (u + t m)!.

That law is log-concave, so a draw takes constant time however large the counts are.
"""

from math import exp, floor, lgamma, log, pi, sqrt

import numpy as np

from toricperm.inference.exact.samplers.random_bits import two_uniforms, uniform
from toricperm_backends.jit import bare_kernel, inlined
from toricperm_backends.sparse_rows import Array

_TABULATED = 2**13
_LOG_FACTORIALS = np.array([lgamma(count + 1) for count in range(_TABULATED)])
# Twice the logarithm in the middle of each band of (0, 1), and a bound on its change within the band.
_BANDS = 256
_TWICE_LOG = 2 * np.log((np.arange(_BANDS) + 0.5) / _BANDS)
_BAND_WIDTHS = np.append(np.inf, 1 / np.arange(1, _BANDS))
_FEW_BALLS = 8
_FEW_STEPS = 5
# Stadlober's hat for the ratio of uniforms has the width _SLOPE * sqrt(variance + 1/2) + _BASE.
_SLOPE, _BASE = 2 * sqrt(2 / exp(1)), 3 - 2 * sqrt(3 / exp(1))


@inlined
def log_factorial(count: int) -> float:
    if count < _TABULATED:
        return _LOG_FACTORIALS[np.uint64(count)]
    return (count + 0.5) * log(count) - count + 0.5 * log(2 * pi) + 1 / (12 * count)


@inlined
def _two_by_two(corner: int, row: int, column: int, rest: int, tabulated: bool) -> float:
    a, b, c, d = corner, row - corner, column - corner, rest + corner
    if tabulated:
        table = _LOG_FACTORIALS
        return (table[np.uint64(a)] + table[np.uint64(b)]) + (table[np.uint64(c)] + table[np.uint64(d)])
    return log_factorial(a) + log_factorial(b) + log_factorial(c) + log_factorial(d)


@inlined
def _by_ratio_of_uniforms(stream: Array, total: int, good: int, drawn: int, tabulated: bool) -> int:
    rest, share = total - good - drawn, 1 / total
    low, high, mean = max(0, -rest), min(good, drawn), good * share * drawn
    # The last factor is at least total / (total - 1), and a wider hat does no harm.
    width = _SLOPE * sqrt(mean * (1 - good * share) * (1 - drawn * share) * (1 + 2 * share) + 0.5) + _BASE
    mode = min(max(int((good + 1.0) * (drawn + 1.0) / (total + 2.0)), low), high)
    peak = _two_by_two(mode, good, drawn, rest, tabulated)
    while True:
        height, across = two_uniforms(stream)
        found = int(mean + 1.5 + width * ((across - 0.5) / height)) - 1
        if np.uint64(found - low) <= np.uint64(high - low):
            level, band = (peak - _two_by_two(found, good, drawn, rest, tabulated), np.uint64(int(height * _BANDS)))
            bound = _TWICE_LOG[band]
            if abs(level - bound) < _BAND_WIDTHS[band]:
                bound = 2 * log(height)
            if bound <= level:
                return found


@inlined
def hypergeometric(stream: Array, total: int, good: int, drawn: int) -> int:
    """Return the number of good balls among `drawn`, taken without replacement from `total`."""
    low, high = max(0, good + drawn - total), min(good, drawn)
    if high - low <= _FEW_BALLS:
        # Deal out the smallest margin of the two-by-two table, and count who lands in the cell that can be 0.
        wanted, found = total - min(good, drawn) if low else max(good, drawn), 0
        for taken in range(high - low):
            found += uniform(stream) * (total - taken) < wanted - found
        return low + found
    if total < _TABULATED:
        return _by_ratio_of_uniforms(stream, total, good, drawn, True)
    return _by_ratio_of_uniforms(stream, total, good, drawn, False)


@inlined
def _log_weight(counts: Array, cells: Array, values: Array, first: int, last: int, step: int) -> float:
    total = 0.0
    for entry in range(first, last):
        total -= log_factorial(counts[cells[entry]] + step * values[entry])
    return total


@inlined
def _mode(counts: Array, cells: Array, values: Array, first: int, last: int, low: int, high: int) -> int:
    """Probe at doubling distances from the present point, which is seldom far off, and then bisect."""
    probe, stride = min(0, high - 1), 1
    while low < high:
        here = _log_weight(counts, cells, values, first, last, probe)
        if _log_weight(counts, cells, values, first, last, probe + 1) > here:
            low = probe + 1
            probe = min(probe + stride, (low + high) // 2)
        else:
            high = probe
            probe = max(probe - stride, (low + high) // 2)
        stride *= 4
    return low


@inlined
def _by_rejection(
    stream: Array, counts: Array, cells: Array, values: Array, first: int, last: int, low: int, high: int
) -> int:
    """The hat is flat around the mode. Further out it follows the chords from the mode."""
    mode = _mode(counts, cells, values, first, last, low, high)
    peak = _log_weight(counts, cells, values, first, last, mode)
    curvature = 0.0
    for entry in range(first, last):
        curvature += float(values[entry]) ** 2 / (counts[cells[entry]] + mode * values[entry] + 0.5)
    reach = 2 + int(1.2 / sqrt(curvature))
    left_slope = right_slope = left = right = 0.0
    if mode - reach >= low:
        left_slope = (_log_weight(counts, cells, values, first, last, mode - reach) - peak) / reach
        left = exp(left_slope * reach) / (1 - exp(left_slope))
    if mode + reach <= high:
        right_slope = (_log_weight(counts, cells, values, first, last, mode + reach) - peak) / reach
        right = exp(right_slope * reach) / (1 - exp(right_slope))
    start = max(mode - reach + 1, low)
    flat = min(mode + reach - 1, high) - start + 1
    while True:
        place = uniform(stream) * (flat + left + right)
        step, hat = start + int(place), 0.0
        if place >= flat:
            sign, slope = (-1, left_slope) if place < flat + left else (1, right_slope)
            distance = reach + floor(log(1 - uniform(stream)) / slope)
            step, hat = mode + sign * distance, slope * distance
        if low <= step <= high:
            level = _log_weight(counts, cells, values, first, last, step) - peak - hat
            if uniform(stream) < exp(level):
                return step


@bare_kernel
def step_length(stream: Array, counts: Array, cells: Array, values: Array, first: int, last: int) -> int:
    """Draw the step along the move whose entries are `first:last` of `cells` and `values`."""
    low, high = -(2**62), 2**62
    for entry in range(first, last):
        count, value = counts[cells[entry]], values[entry]
        room = count if abs(value) == 1 else count // abs(value)
        low = max(low, -room if value > 0 else low)
        high = min(high, room if value < 0 else high)
    if low == high:
        return 0
    if high - low > _FEW_STEPS:
        return _by_rejection(stream, counts, cells, values, first, last, low, high)
    # Each point in turn replaces the one held, with its share of the weight so far.
    chosen, before, earlier = low, _log_weight(counts, cells, values, first, last, low), 0.0
    for step in range(low + 1, high + 1):
        here = _log_weight(counts, cells, values, first, last, step)
        earlier, before = (earlier + 1) * exp(before - here), here
        if uniform(stream) * (earlier + 1) < 1:
            chosen = step
    return chosen
