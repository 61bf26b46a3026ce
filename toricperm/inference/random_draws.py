"""Random draws for kernels: uniform ones from SplitMix64, and hypergeometric ones. A stream is an array of one word."""

from math import exp, lgamma, log, pi, sqrt

import numpy as np

from toricperm_backends.jit import inlined, kernel
from toricperm_backends.sparse_rows import Array

_INCREMENT = np.uint64(0x9E3779B97F4A7C15)
_TABULATED = 2**13
_LOG_FACTORIALS = np.array([lgamma(count + 1) for count in range(_TABULATED)])
# Twice the logarithm in the middle of each band of (0, 1), and a bound on its change within the band.
_BANDS = 256
_TWICE_LOG = 2 * np.log((np.arange(_BANDS) + 0.5) / _BANDS)
_BAND_WIDTHS = np.append(np.inf, 1 / np.arange(1, _BANDS))
_FEW_BALLS = 8  # So few are dealt one by one.
# Stadlober's hat for the ratio of uniforms has the width _SLOPE * sqrt(variance + 1/2) + _BASE.
_SLOPE, _BASE = 2 * sqrt(2 / exp(1)), 3 - 2 * sqrt(3 / exp(1))


def new_stream(seed: np.random.SeedSequence) -> Array:
    return seed.generate_state(1, np.uint64)


@inlined
def _next_word(stream: Array) -> np.uint64:
    word = stream[0] + _INCREMENT
    stream[0] = word
    word = (word ^ word >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ word >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return word ^ word >> np.uint64(31)


@inlined
def uniform(stream: Array) -> float:
    """Return a number in [0, 1)."""
    return float(np.int64(_next_word(stream) >> np.uint64(11))) * 2.0**-53


@inlined
def two_uniforms(stream: Array) -> tuple[float, float]:
    """Return two numbers in (0, 1), of 32 bits each."""
    word = _next_word(stream)
    high, low = np.int64(word >> np.uint64(32)), np.int64(word & np.uint64(2**32 - 1))
    return (float(high) + 0.5) * 2.0**-32, (float(low) + 0.5) * 2.0**-32


@inlined
def below(stream: Array, bound: int) -> int:
    return int(uniform(stream) * bound)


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


@kernel
def draw_from_urns(stream: Array, counts: Array, urns: Array, wanted: Array) -> Array:
    """Row r has `counts[r]` balls in the urn `urns[r]`. Draw `wanted[u]` from each urn, or all that it has."""
    left, missing, drawn = np.zeros(len(wanted), np.int64), wanted.copy(), np.zeros(len(counts), np.int64)
    for row in range(len(counts)):
        left[urns[row]] += counts[row]
    for row in range(len(counts)):
        urn = urns[row]
        drawn[row] = hypergeometric(stream, left[urn], counts[row], min(missing[urn], left[urn]))
        left[urn] -= counts[row]
        missing[urn] -= drawn[row]
    return drawn
