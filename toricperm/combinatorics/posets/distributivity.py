"""Birkhoff's theorem: the finite distributive lattices are the lattices J(P)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from types import MappingProxyType
from typing import Any

from toricperm._core.display import Summarised, Summary
from toricperm.combinatorics.posets.ideal_lattice import members
from toricperm.combinatorics.posets.poset import Poset, element_name


@dataclass(frozen=True, repr=False)
class Distributivity(Summarised):
    """Whether a poset is a distributive lattice, with the certificate. True in a test if it is.

    If so, `ideals` sends each of its elements to an order ideal of `poset`, and that is an isomorphism. If
    not, `witness` is a pair without a join or a meet, or a triple (x, y, z) that breaks the distributive law.
    """

    is_lattice: bool
    reason: str
    poset: Poset | None = None
    ideals: Mapping[Any, frozenset[Any]] | None = None
    witness: tuple[Any, ...] | None = None

    def __bool__(self) -> bool:
        return self.poset is not None

    def summary(self) -> Summary:
        if self.poset is None:
            return Summary(f"Not a {'distributive ' if self.is_lattice else ''}lattice: {self.reason}")
        inner = self.poset.summary()
        return Summary(f"A distributive lattice: {self.reason}", rows=inner.rows, omitted=inner.omitted)


def join_irreducibles(lattice: Poset) -> Poset:
    """Return the elements that cover exactly one other, in their order."""
    return lattice.restricted(x for x, mask in zip(lattice, lattice.lower_covers, strict=True) if mask.bit_count() == 1)


def meet_irreducibles(lattice: Poset) -> Poset:
    """Return the elements that exactly one other covers, in their order."""
    return join_irreducibles(lattice.dual()).dual()


def distributivity(lattice: Poset) -> Distributivity:
    """Send each element to the join-irreducibles up to it, and see whether that is an isomorphism onto J(P).

    It is if it is one to one, and the covers above each element are just the ways to add one to its ideal.
    """
    if not lattice:
        return Distributivity(False, "it has no elements", witness=())
    poset = join_irreducibles(lattice)
    irreducible = lattice.mask(poset)
    image = [down & irreducible for down in _down_sets(lattice)]
    added: list[set[int]] = [set() for _ in lattice]
    for upper, covered in enumerate(lattice.lower_covers):
        for lower in members(covered):
            added[lower].add(image[upper] ^ image[lower])
    singles = [(1 << j, image[j]) for j in members(irreducible)]
    if len(set(image)) == len(image) and all(
        steps == {bit for bit, needed in singles if needed & ~ideal == bit}
        for ideal, steps in zip(image, added, strict=True)
    ):
        ideals = MappingProxyType(dict(zip(lattice, map(lattice.subset, image), strict=True)))
        return Distributivity(True, f"J(P) of its {len(poset):,} join-irreducible elements", poset, ideals)
    return _refutation(lattice, image)


def _down_sets(poset: Poset) -> list[int]:
    return [below | 1 << i for i, below in enumerate(poset.below)]


def _refutation(lattice: Poset, image: Sequence[int]) -> Distributivity:
    """Find a pair without a bound, or else an irreducible x below the join of y and z but below neither."""
    down, up = _down_sets(lattice), _down_sets(lattice.dual())
    principal, join = set(down), {mask: i for i, mask in enumerate(up)}
    triple: tuple[Any, ...] = ()
    for y, z in combinations(range(len(lattice)), 2):
        joined = join.get(up[y] & up[z])
        if joined is None or down[y] & down[z] not in principal:
            pair = lattice.elements[y], lattice.elements[z]
            bound = "least upper" if joined is None else "greatest lower"
            reason = f"{' and '.join(map(element_name, pair))} have no {bound} bound"
            return Distributivity(False, reason, witness=pair)
        if not triple and (extra := image[joined] & ~(image[y] | image[z])):
            triple = tuple(lattice.elements[i] for i in (extra.bit_length() - 1, y, z))
    law = "x meet (y join z) is not (x meet y) join (x meet z) for x, y, z = "
    return Distributivity(True, law + ", ".join(map(element_name, triple)), witness=triple)
