"""Finite partially ordered sets."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np

from toricperm._core.checks import as_list, is_frame
from toricperm._core.display import ROWS_SHOWN, Summarised, Summary
from toricperm._core.lazy_sequence import LazySequence
from toricperm._core.types import Listable, NetworkxGraph
from toricperm._core.wording import counted, listing
from toricperm._io.archive import storable
from toricperm.combinatorics.posets.distributivity import birkhoff_map, counterexample, irreducible_mask, is_isomorphism
from toricperm.combinatorics.posets.ideal_lattice import MAX_ITEMS, IdealLattice, count_ideals, members
from toricperm.errors import InputError, TooLarge
from toricperm_backends.budget import require_memory

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.axes import Axes

Relation = tuple[Any, Any]
Relations = Iterable[tuple[Hashable, ...] | list[Any]] | Listable | NetworkxGraph
"""Pairs (lower, upper), as tuples, lists or the rows of an array, or a networkx DiGraph."""


@storable("poset", relations="covers", elements="elements")
@dataclass(frozen=True, init=False, repr=False, eq=False)
class Poset(Summarised):
    """A finite partially ordered set, in which some elements come before others.

    Two posets are equal if they have the same elements and relations, in whatever order those are listed.

    Parameters
    ----------
    relations : iterable of pairs, or networkx.DiGraph
        Pairs ``(a, b)`` that mean a < b. All that follows from them holds too.
    elements : iterable, optional
        All the elements, including any that are in no relation. Results list them in this order. By default they
        come in the order in which `relations` first names them.

    Attributes
    ----------
    below : tuple of int
        Bit j of ``below[i]`` says that element j is strictly below element i.
    lower_covers : tuple of int
        The same, with only the bits of the elements that are just below.

    Raises
    ------
    InputError
        If the relations form a cycle.

    Examples
    --------
    >>> import toricperm as tp
    >>> poset = tp.Poset([("a", "b"), ("b", "c"), ("a", "c")], elements="abcd")
    >>> poset.covers
    (('a', 'b'), ('b', 'c'))
    >>> poset.count_ideals(), poset.count_linear_extensions()
    (8, 4)
    """

    elements: tuple[Any, ...]
    below: tuple[int, ...]
    lower_covers: tuple[int, ...]

    def __init__(self, relations: Relations = (), elements: Iterable[Hashable] | None = None) -> None:
        graph, upwards = acyclic_graph(relations, elements)
        _require_room(len(graph))
        index = {element: i for i, element in enumerate(graph)}
        below, lower_covers = [0] * len(graph), [0] * len(graph)
        for upper in upwards:
            given = implied = 0
            for lower in graph.predecessors(upper):
                given |= 1 << index[lower]
                implied |= below[index[lower]]
            below[index[upper]], lower_covers[index[upper]] = given | implied, given & ~implied
        self.__dict__.update(elements=tuple(graph), below=tuple(below), lower_covers=tuple(lower_covers))

    @classmethod
    def of(cls, poset: Poset | Relations) -> Poset:
        """Take a `poset` as it is, or make one from its relations."""
        return poset if isinstance(poset, Poset) else cls(poset)

    @classmethod
    def from_masks(cls, elements: Sequence[Hashable], below: Iterable[int]) -> Poset:
        """Make a poset from its `elements` and, for each, a bit mask of elements `below` it."""
        return cls(_pairs(elements, map(int, below)), elements)

    def __len__(self) -> int:
        return len(self.elements)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.elements)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Poset) and set(self) == set(other) and set(self.covers) == set(other.covers)

    def __hash__(self) -> int:
        return hash((frozenset(self.elements), frozenset(self.covers)))

    @cached_property
    def _indices(self) -> dict[Any, int]:
        return {element: i for i, element in enumerate(self.elements)}

    def index(self, element: Hashable) -> int:
        """Return the position of `element` among the elements, counted from 0."""
        if element not in self._indices:
            raise InputError(f"{element!r} is not an element of the poset")
        return self._indices[element]

    def _mask(self, elements: Iterable[Hashable]) -> int:
        if isinstance(elements, Mapping) or is_frame(elements):
            raise InputError(f"give the elements as a set or a list, not as a {type(elements).__name__}")
        return sum(1 << self.index(element) for element in set(elements))

    def _listed(self, mask: int) -> list[Any]:
        return [self.elements[i] for i in members(mask)]

    @cached_property
    def covers(self) -> tuple[Relation, ...]:
        """The pairs a < b with nothing in between: the edges of the Hasse diagram."""
        return _pairs(self.elements, self.lower_covers)

    @cached_property
    def relations(self) -> tuple[Relation, ...]:
        """All pairs a < b: the transitive closure."""
        return _pairs(self.elements, self.below)

    def less(self, lower: Hashable, upper: Hashable) -> bool:
        """Say whether `lower` is strictly below `upper`."""
        return bool(self.below[self.index(upper)] >> self.index(lower) & 1)

    def graph(self) -> nx.DiGraph:
        """Return the Hasse diagram as a networkx graph, with edges from lower to upper."""
        import networkx as nx

        graph = nx.DiGraph()
        graph.add_nodes_from(self.elements)
        graph.add_edges_from(self.covers)
        return graph

    def dual(self) -> Poset:
        """Return the poset with every relation reversed."""
        return Poset([(upper, lower) for lower, upper in self.covers], self.elements)

    def restricted(self, elements: Iterable[Hashable]) -> Poset:
        """Return the order that this poset induces on some of its `elements`."""
        kept = list(elements)
        mask = self._mask(kept)
        return Poset(_pairs(self.elements, (b & mask if mask >> i & 1 else 0 for i, b in enumerate(self.below))), kept)

    def is_isomorphic(self, other: Poset) -> bool:
        """Say whether `other` is this poset with its elements renamed."""
        import networkx as nx

        other = Poset.of(other)
        return len(self) == len(other) and (not self or bool(nx.vf2pp_is_isomorphic(self.graph(), other.graph())))

    def is_chain(self, elements: Iterable[Hashable]) -> bool:
        """Say whether every two of these `elements` are related."""
        mask = self._mask(elements)
        return len({(self.below[i] & mask).bit_count() for i in members(mask)}) == mask.bit_count()

    def chains(self) -> Iterator[tuple[Any, ...]]:
        """Yield every totally ordered subset, the empty one included, each from its least element up."""
        stack: list[tuple[tuple[Any, ...], int]] = [((), (1 << len(self)) - 1)]
        while stack:
            chain, beneath = stack.pop()
            yield chain
            stack += [((self.elements[i], *chain), self.below[i]) for i in members(beneath)]

    def maximal_chains(self) -> Iterator[tuple[Any, ...]]:
        """Yield the chains to which nothing can be added."""
        graph = self.graph()
        stack: list[tuple[Any, ...]] = [
            (element,) for element in reversed(self.elements) if not graph.in_degree(element)
        ]
        while stack:
            chain = stack.pop()
            stack += [(*chain, upper) for upper in reversed(list(graph.successors(chain[-1])))]
            if not graph.out_degree(chain[-1]):
                yield chain

    def is_ideal(self, elements: Iterable[Hashable]) -> bool:
        """Say whether these `elements` are an order ideal: whether they include all that is below any of them."""
        mask = self._mask(elements)
        return all(self.below[i] & ~mask == 0 for i in members(mask))

    @cached_property
    def lattice(self) -> IdealLattice:
        """J(P) as arrays, in which item i is element i. One too large to list is refused at once."""
        return IdealLattice.from_predecessors(self.below)

    def count_ideals(self) -> int:
        """Count the order ideals without listing them."""
        if len(self) > MAX_ITEMS:
            raise TooLarge(f"a poset of {len(self):,} elements is past the limit of {MAX_ITEMS} for order ideals")
        return count_ideals(self.below)

    def ideals(self) -> Sequence[frozenset[Any]]:
        """Return the order ideals, smallest first."""
        masks = self.lattice.masks
        return LazySequence(len(masks), lambda places: [frozenset(self._listed(masks[place])) for place in places])

    def ideal_lattice(self) -> Poset:
        """Return J(P): the order ideals, as frozensets, ordered by inclusion."""
        _require_room(len(self.lattice))
        ideals = list(self.ideals())
        edges = zip(self.lattice.sources.tolist(), self.lattice.targets.tolist(), strict=True)
        return Poset([(ideals[source], ideals[target]) for source, target in edges], ideals)

    def join_irreducibles(self) -> Poset:
        """Return the elements that cover exactly one other, in their order."""
        return self.restricted(self._listed(irreducible_mask(self.lower_covers)))

    def meet_irreducibles(self) -> Poset:
        """Return the elements that exactly one other covers, in their order."""
        return self.dual().join_irreducibles().dual()

    def distributivity(self) -> Distributivity:
        """Decide whether this is a distributive lattice, and if so, J(P) of which poset P."""
        if not self:
            return Distributivity(False, "it has no elements", witness=())
        image = birkhoff_map(self.below, self.lower_covers)
        if is_isomorphism(image, self.lower_covers):
            poset = self.join_irreducibles()
            ideals = {element: frozenset(self._listed(mask)) for element, mask in zip(self, image, strict=True)}
            reason = f"J(P) of its {len(poset):,} join-irreducible elements"
            return Distributivity(True, reason, poset, MappingProxyType(ideals))
        indices, bound = counterexample(image, self.below, self.dual().below)
        witness = tuple(self.elements[i] for i in indices)
        if bound:
            return Distributivity(False, f"{' and '.join(map(element_name, witness))} have no {bound}", witness=witness)
        law = "x meet (y join z) is not (x meet y) join (x meet z) for x, y, z = "
        return Distributivity(True, law + ", ".join(map(element_name, witness)), witness=witness)

    def count_linear_extensions(self) -> int:
        """Count the linear extensions without listing them."""
        return self.lattice.path_count

    def linear_extensions(self) -> Iterator[tuple[Any, ...]]:
        """Yield, one at a time, the orderings of all elements that respect the order."""
        import networkx as nx

        return map(tuple, nx.all_topological_sorts(self.graph()))

    def masks_for(self, items: Sequence[Hashable]) -> tuple[int, ...]:
        """Return the masks `below` for these `items`, matched by name. An item that the poset lacks is free."""
        named = {str(item): item for item in items}
        if unknown := [element for element in self if str(element) not in named]:
            raise InputError(f'the poset names "{unknown[0]}", which is not one of {listing(named)}')
        return Poset([(named[str(a)], named[str(b)]) for a, b in self.covers], items).below

    def draw(
        self, ax: Axes | None = None, *, support: Mapping[Relation, float] | None = None, time: bool = False
    ) -> Axes:
        """Draw the Hasse diagram, with the least elements lowest.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, in a new figure.
        support : dict, optional
            A share from 0 to 1 for each cover ``(a, b)``, to be written on its edge. An edge below 50% is dashed.
        time : bool
            Draw the covers as arrows, beside an axis which shows that time runs upwards.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that hold the diagram.
        """
        from toricperm.combinatorics.posets.hasse import draw_hasse

        if support is not None and (wrong := [cover for cover in self.covers if not 0 <= support.get(cover, -1) <= 1]):
            raise InputError(f"the support must give each cover a share from 0 to 1, and gives none to {wrong[0]}")
        return draw_hasse(self.graph(), element_name, ax, support, time)

    def summary(self) -> Summary:
        return Summary(
            f"Poset with {counted(len(self), 'element')} and {counted(len(self.covers), 'cover relation')}",
            rows=[(element_name(a), "<", element_name(b)) for a, b in self.covers[:ROWS_SHOWN]],
            omitted=max(len(self.covers) - ROWS_SHOWN, 0),
        )


@dataclass(frozen=True, repr=False)
class Distributivity(Summarised):
    """Whether a poset is a distributive lattice, with the proof. It counts as true if the poset is one.

    `Poset.distributivity` returns it.

    Attributes
    ----------
    is_lattice : bool
        Whether every two elements have a join and a meet.
    reason : str
        The proof in words.
    poset : Poset or None
        For a distributive lattice, the poset P of its join-irreducible elements. The lattice is isomorphic to J(P).
    ideals : mapping or None
        That isomorphism, which sends each element of the lattice to an order ideal of `poset`.
    witness : tuple or None
        For any other poset, a pair without a join or a meet, or a triple (x, y, z) that breaks the distributive law.

    Examples
    --------
    >>> import toricperm as tp
    >>> divisors = tp.Poset([(1, 2), (1, 3), (2, 4), (2, 6), (3, 6), (4, 12), (6, 12)])
    >>> divisors.distributivity().poset.elements
    (2, 3, 4)
    >>> tp.Poset([(1, 2), (1, 3)]).distributivity()
    Not a lattice: 2 and 3 have no least upper bound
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


def element_name(element: Hashable) -> str:
    """Return an element as text; a set, such as an order ideal, goes in braces."""
    if isinstance(element, frozenset):
        return "{" + ", ".join(sorted(map(element_name, element))) + "}"
    return str(element)


def _require_room(size: int) -> None:
    require_memory(size**2 / 4, f"a poset of {size:,} elements")


def _pairs(elements: Sequence[Hashable], masks: Iterable[int]) -> tuple[Relation, ...]:
    indices = sorted((lower, upper) for upper, mask in enumerate(masks) for lower in members(mask))
    return tuple((elements[lower], elements[upper]) for lower, upper in indices)


def acyclic_graph(relations: Any, elements: Iterable[Hashable] | None) -> tuple[nx.DiGraph, list[Any]]:
    """Return the graph of a user's relations, with its nodes in the order of `elements`, and a topological sort."""
    import networkx as nx

    graph = nx.DiGraph()
    for element in () if elements is None else as_list(elements, "the elements"):
        if _checked_element(element) in graph:
            raise InputError(f"the element {element!r} is listed twice")
        graph.add_node(element)
    listed = len(graph)
    if isinstance(relations, Poset):
        relations = relations.graph()
    if isinstance(relations, nx.Graph):
        if not relations.is_directed():
            raise InputError("an undirected graph does not say which element is the lower; use a DiGraph")
        graph.add_nodes_from(relations)
        relations = list(relations.edges())
    pairs = _checked_pairs(relations)
    try:
        graph.add_edges_from(pairs)
    except (TypeError, ValueError):  # networkx does not say which element it cannot take.
        for element in (side for pair in pairs for side in pair):
            _checked_element(element)
        raise
    added = list(map(_checked_element, list(graph)[listed:]))
    if elements is not None and added:
        raise InputError(f"a relation names {added[0]!r}, which is not among the elements")
    # Elements are matched with items and events by name, so 1 and "1" would become one.
    texts = {element for element in graph if isinstance(element, str)}
    if texts and (alike := [element for element in graph if element not in texts and str(element) in texts]):
        raise InputError(f"the elements {alike[0]!r} and {str(alike[0])!r} have the same name; write both alike")
    try:
        return graph, list(nx.topological_sort(graph))
    except nx.NetworkXUnfeasible:
        cycle = [lower for lower, _ in nx.find_cycle(graph)]
        raise InputError(f"the relations form a cycle: {' < '.join(map(str, [*cycle, cycle[0]]))}") from None


def _checked_pairs(relations: Any) -> list[Any]:
    if isinstance(relations, str | PathLike):
        raise InputError(f"{str(relations)!r:.60} is not a list of pairs (lower, upper); read a file with read_poset")
    if isinstance(relations, Mapping) or is_frame(relations):
        raise InputError(
            f"a {type(relations).__name__} does not say which element is the lower; "
            "list pairs, as in zip(lower_elements, upper_elements)"
        )
    pairs = as_list(relations.tolist() if isinstance(relations, np.ndarray) else relations, "the relations")
    for pair in pairs:
        # Text is no pair, even with two letters: ("KR", "AS") must not be read as K < R and A < S.
        if not isinstance(pair, (tuple, list, np.ndarray)) or len(pair) != 2:
            raise InputError(f"a relation is a pair (lower, upper), not {pair!r:.60}; list such pairs, as in [(1, 2)]")
    return pairs


def _checked_element(element: Any) -> Any:
    """A blank cell of a table comes as None, as NaN, which differs from itself, or as pandas.NA, which does not say."""
    if element is None or not isinstance(element, Hashable) or str(element == element) != "True":
        raise InputError(f"{element!r} cannot be an element; use a name or a number")
    return element
