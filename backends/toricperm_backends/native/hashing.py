"""Linear hashes of vectors. They only choose where to look; equality is always tested exactly."""

from functools import lru_cache

import numpy as np

from toricperm_backends.jit import inlined
from toricperm_backends.linalg.row_space import wrapped
from toricperm_backends.sparse_rows import Array, SparseRows


def scrambled(words: Array) -> Array:
    """Mix the bits of each word, one to one, so that no linear relation among the words survives."""
    bits = words.view(np.uint64)
    bits = (bits ^ (bits >> 31)) * 0x5851F42D4C957F2D
    bits = (bits ^ (bits >> 29)) * 0x2545F4914F6CDD1D
    return (bits ^ (bits >> 32)).view(np.int64)


@lru_cache(maxsize=8)
def random_words(count: int) -> Array:
    return scrambled(scrambled(np.arange(1, count + 1)))


def row_space_hash(matrix: SparseRows) -> Array:
    """Return a random vector of the row space, modulo 2^64."""
    words = np.zeros(matrix.width, np.int64)
    np.add.at(
        words, matrix.columns, wrapped(matrix.values).view(np.int64) * random_words(len(matrix))[matrix.entry_rows]
    )
    return words


@inlined
def slot_of(code: int, slots: int) -> int:
    """Return where to start looking in a table whose size is a power of two."""
    return (code >> 24) & (slots - 1)
