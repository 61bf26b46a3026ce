"""Random numbers for kernels: SplitMix64, which the compiler inlines. A stream is an array of one word."""

import numpy as np

from toricperm_backends.jit import inlined
from toricperm_backends.sparse_rows import Array

_INCREMENT = np.uint64(0x9E3779B97F4A7C15)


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
