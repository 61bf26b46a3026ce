"""How much a set of chains has shown: effective sample size, agreement, and the error of a p-value."""

from collections.abc import Sequence
from math import inf, sqrt

import numpy as np

from toricperm_backends.sparse_rows import Array

_SHORTEST_HALF = 4
_FEW_HITS = 30


def halves(traces: Sequence[Array]) -> Array:
    """Return the two halves of each chain, a row each. A drift within a chain then shows as disagreement."""
    length = min(map(len, traces)) // 2
    return np.array([trace[start : start + length] for trace in traces for start in (0, length)], float)


def ranked(chains: Array, tolerance: float) -> Array:
    """Replace values by mean ranks, so that a few far ones do not decide. Those within `tolerance` tie."""
    order = np.argsort(chains, axis=None)
    with np.errstate(invalid="ignore"):
        firsts = np.flatnonzero(np.diff(chains.ravel()[order], prepend=-inf) > tolerance)
    firsts = np.union1d(firsts, [0]).astype(int)
    sizes = np.diff(firsts, append=chains.size)
    ranks = np.empty(chains.size)
    ranks[order] = np.repeat(firsts + sizes / 2, sizes)
    return ranks.reshape(chains.shape)


def _variances(chains: Array) -> tuple[float, float]:
    """Return the variance within chains, and the estimate of the whole variance."""
    within, length = float(chains.var(axis=1, ddof=1).mean()), chains.shape[1]
    return within, within * (length - 1) / length + float(chains.mean(axis=1).var(ddof=1))


def r_hat(chains: Array) -> float | None:
    """Return Gelman and Rubin's ratio, near 1 if the rows agree; None if they are constant or too short."""
    if chains.shape[1] < _SHORTEST_HALF or not np.ptp(chains):
        return None
    within, whole = _variances(chains)
    return sqrt(whole / within) if within else inf


def disagree(ratio: float | None, length: int) -> bool:
    """The usual limit is 1.1. Halves of a few tables differ more than that by chance."""
    return ratio is not None and ratio**2 > 1.1**2 + 12 / length


def correlation_time(chains: Array) -> float | None:
    """Return how many tables are worth one independent one, by Geyer's initial monotone sequence."""
    length = chains.shape[1]
    if length < _SHORTEST_HALF or not np.ptp(chains):
        return None
    size = 1 << (2 * length - 1).bit_length()
    spectrum = np.fft.rfft(chains - chains.mean(axis=1, keepdims=True), size)
    covariances = np.fft.irfft((spectrum.real**2 + spectrum.imag**2).mean(axis=0), size)[:length] / (length - 1)
    within, whole = _variances(chains)
    correlations = 1 - (within - covariances) / whole
    pairs = correlations[: length // 2 * 2].reshape(-1, 2).sum(axis=1)
    return max(2 * float(np.minimum.accumulate(pairs).clip(0).sum()) - 1, 1.0)


def standard_error(hits: int, tables: int, time: float = 1.0) -> float:
    """Return the error of hits / tables. One more miss keeps it above 0 when every table is a hit."""
    share = hits / (tables + 1)
    return min(sqrt(share * (1 - share) * time / tables), 0.5)


def time_of_hits(hits: Array, time_of_statistic: float) -> float:
    """Return the correlation time of the hits. If hits or misses are few, trust it only upwards."""
    time = correlation_time(hits) or 1.0
    return time if min(hits.sum(), hits.size - hits.sum()) >= _FEW_HITS * time else max(time, time_of_statistic)
