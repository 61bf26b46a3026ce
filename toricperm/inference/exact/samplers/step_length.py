"""The length t of a step along a move m from counts u, drawn in proportion to 1 / prod (u + t m)!.

That law is log-concave, so a draw takes constant time however large the counts are.
"""

from math import exp, floor, log, sqrt

from toricperm.inference.random_draws import log_factorial, uniform
from toricperm_backends.jit import bare_kernel, inlined
from toricperm_backends.sparse_rows import Array

_FEW_STEPS = 5  # So few lengths are weighed one by one.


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
