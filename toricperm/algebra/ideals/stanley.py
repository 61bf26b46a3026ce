"""A Stanley decomposition of the monomials outside a squarefree ideal."""

import numpy as np

from toricperm_backends.budget import Budget
from toricperm_backends.jit import kernel
from toricperm_backends.native.buchberger.intrinsics import lowest_bit
from toricperm_backends.sparse_rows import Array

# A few hundredths of a second between looks at the budget.
_WORK_A_CALL = 2 * 10**7


def stanley_cones(monomials: list[int], variables: int, most_work: int, budget: Budget) -> Array | None:
    """Count, at [a, b], the cones whose apex has degree a and in which b variables are not free.

    `monomials` are bit masks of degree 2 or more, and none divides another. Return None past `most_work`.
    """
    words, levels = -(-variables // 64), variables + 2
    packed = b"".join(monomial.to_bytes(8 * words, "little") for monomial in monomials)
    ideals = np.empty((levels, len(monomials), words), np.int64)
    ideals[0] = np.frombuffer(packed, "<i8").reshape(-1, words)
    sizes, bound, cones = (np.zeros(shape, np.int64) for shape in (levels, levels, (levels, levels)))
    sizes[0], level = len(monomials), 0
    for done in range(0, most_work, _WORK_A_CALL):
        budget.check("Hilbert series")
        level = _split(ideals, sizes, bound, cones, level, min(_WORK_A_CALL, most_work - done))
        if level < 0:
            return cones
    return None


@kernel
def _commonest(monomials: Array, uses: Array) -> int:
    for variable in range(len(uses)):
        uses[variable] = 0
    pivot = 0
    for row in range(len(monomials)):
        for word in range(monomials.shape[1]):
            rest = monomials[row, word]
            while rest:
                variable = 64 * word + lowest_bit(rest)
                uses[variable] += 1
                pivot = variable if uses[variable] > uses[pivot] else pivot
                rest &= rest - 1
    return pivot


@kernel
def _split(ideals: Array, sizes: Array, bound: Array, cones: Array, level: int, work: int) -> int:
    """Go on for about `work` steps, and return the level reached, or -1 at the end.

    Level k holds the ideal left to split at an apex of degree k. Its linear generators are only counted.
    """
    words = ideals.shape[2]
    uses, linear = np.zeros(64 * words, np.int64), np.zeros(words, np.int64)
    while level >= 0 and work > 0:
        size, deeper = sizes[level], level + 1
        if size == 0:
            cones[level, bound[level]] += 1
            level -= 1
            continue
        pivot = _commonest(ideals[level, :size], uses)
        home, bit = pivot >> 6, 1 << (pivot & 63)
        for word in range(words):
            linear[word] = 0
        # The monomials without the pivot stay on this level, and the quotients by it go to the next.
        kept = divided = 0
        bound[deeper] = bound[level]
        for row in range(size):
            if not ideals[level, row, home] & bit:
                for word in range(words):
                    ideals[level, kept, word] = ideals[level, row, word]
                kept += 1
                continue
            ideals[level, row, home] ^= bit
            degree = 0
            for word in range(words):
                bits = ideals[deeper, divided, word] = ideals[level, row, word]
                degree += (bits != 0) + (bits & (bits - 1) != 0)
            if degree > 1:
                divided += 1
                continue
            bound[deeper] += 1
            for word in range(words):
                linear[word] |= ideals[level, row, word]
        end = divided
        for row in range(kept):
            covered = other = 0
            for word in range(words):
                covered |= ideals[level, row, word] & linear[word]
            while other < divided and not covered:
                outside = 0
                for word in range(words):
                    outside |= ideals[deeper, other, word] & ~ideals[level, row, word]
                covered, other = int(outside == 0), other + 1
            work -= other
            if not covered:
                for word in range(words):
                    ideals[deeper, end, word] = ideals[level, row, word]
                end += 1
        sizes[level], sizes[deeper] = kept, end
        bound[level] += 1
        level, work = deeper, work - 8 * size - len(uses)
    return level
