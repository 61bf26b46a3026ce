"""Birkhoff's theorem: the finite distributive lattices are the lattices J(P).

Elements are numbered from 0, and sets of them are bit masks. `below[i]` holds the elements strictly below element i,
`above[i]` those strictly above it, and `lower_covers[i]` those just below it.
"""

from collections.abc import Sequence
from itertools import combinations

from toricperm.combinatorics.posets.ideal_lattice import members


def irreducible_mask(lower_covers: Sequence[int]) -> int:
    """Return the join-irreducible elements: those that cover exactly one other."""
    return sum(1 << i for i, covered in enumerate(lower_covers) if covered.bit_count() == 1)


def _with_itself(masks: Sequence[int]) -> list[int]:
    return [mask | 1 << i for i, mask in enumerate(masks)]


def birkhoff_map(below: Sequence[int], lower_covers: Sequence[int]) -> list[int]:
    """Send each element to the join-irreducible elements up to it."""
    irreducible = irreducible_mask(lower_covers)
    return [down & irreducible for down in _with_itself(below)]


def is_isomorphism(image: Sequence[int], lower_covers: Sequence[int]) -> bool:
    """Say whether Birkhoff's map is an isomorphism onto J(P), for P the join-irreducible elements.

    It is if it is one to one, and the covers above each element are just the ways to add one to its ideal.
    """
    added: list[set[int]] = [set() for _ in image]
    for upper, covered in enumerate(lower_covers):
        for lower in members(covered):
            added[lower].add(image[upper] ^ image[lower])
    singles = [(1 << j, image[j]) for j in members(irreducible_mask(lower_covers))]
    return len(set(image)) == len(image) and all(
        steps == {bit for bit, needed in singles if needed & ~ideal == bit}
        for ideal, steps in zip(image, added, strict=True)
    )


def counterexample(image: Sequence[int], below: Sequence[int], above: Sequence[int]) -> tuple[tuple[int, ...], str]:
    """Say why Birkhoff's map is no isomorphism.

    Return a pair with the name of the bound that it lacks, or else, with "", an irreducible x that is below the join
    of y and z but below neither.
    """
    down, up = _with_itself(below), _with_itself(above)
    principal, join = set(down), {mask: i for i, mask in enumerate(up)}
    triple: tuple[int, ...] = ()
    for y, z in combinations(range(len(image)), 2):
        if (joined := join.get(up[y] & up[z])) is None:
            return (y, z), "least upper bound"
        if down[y] & down[z] not in principal:
            return (y, z), "greatest lower bound"
        if not triple and (extra := image[joined] & ~(image[y] | image[z])):
            triple = extra.bit_length() - 1, y, z
    return triple, ""
