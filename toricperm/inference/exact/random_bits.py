"""Random numbers for kernels: SplitMix64, which the compiler inlines. A stream is an array of one word."""

import numpy as np

from toricperm_backends.jit import inlined
from toricperm_backends.sparse_rows import Array

_INCREMENT = np.uint64(0x9E3779B97F4A7C15)


def new_stream(seed: np.random.SeedSequence) -> Array:
    return seed.generate_state(1, np.uint64)


@inlined
def scrambled(word: np.uint64) -> np.uint64:
    word = (word ^ word >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ word >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return word ^ word >> np.uint64(31)


@inlined
def uniform(stream: Array) -> float:
    """Return a number in [0, 1)."""
    stream[0] += _INCREMENT
    return float(np.int64(scrambled(stream[0]) >> np.uint64(11))) * 2.0**-53


@inlined
def below(stream: Array, bound: int) -> int:
    return int(uniform(stream) * bound)
