"""All posets of a small size."""

from functools import cache

from toricperm._core.checks import whole_number
from toricperm.combinatorics.posets.poset import Poset
from toricperm.errors import TooLarge

__all__ = ["all_posets"]

# There are 16,999 posets of this size, and 183,231 of the next.
LARGEST = 8


@cache
def all_posets(n: int) -> tuple[Poset, ...]:
    """List the posets of one size, up to isomorphism.

    Each comes from a smaller one by putting a new maximal element above one of its order ideals.

    Parameters
    ----------
    n : int
        The number of elements, at most 8.

    Returns
    -------
    tuple of Poset
        One poset on the numbers 1 to n from each isomorphism class.

    Examples
    --------
    >>> from toricperm.combinatorics.posets.catalogue import all_posets
    >>> [len(all_posets(n)) for n in range(1, 6)]
    [1, 2, 5, 16, 63]
    """
    n = whole_number(n, "the number of elements", 0)
    if n > LARGEST:
        raise TooLarge(f"posets are listed for up to {LARGEST} elements, not {n}")
    if n == 0:
        return (Poset(),)
    classes: dict[tuple[tuple[int, int, int], ...], list[Poset]] = {}
    for smaller in all_posets(n - 1):
        for ideal in smaller.lattice.masks:
            poset = Poset.from_masks(range(1, n + 1), [*smaller.below, ideal])
            profile = [
                (below.bit_count(), covered.bit_count(), sum(other >> i & 1 for other in poset.below))
                for i, (below, covered) in enumerate(zip(poset.below, poset.lower_covers, strict=True))
            ]
            alike = classes.setdefault(tuple(sorted(profile)), [])
            if not any(map(poset.is_isomorphic, alike)):
                alike.append(poset)
    return tuple(poset for alike in classes.values() for poset in alike)
