"""All posets of a small size."""

from functools import cache

from toricperm._core.checks import whole_number
from toricperm.combinatorics.posets.poset import Poset
from toricperm.errors import TooLarge

LARGEST = 8


@cache
def all_posets(n: int) -> tuple[Poset, ...]:
    """Return one poset on 1..n from each isomorphism class.

    Each comes from a smaller one by putting a new maximal element above one of its order ideals.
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
