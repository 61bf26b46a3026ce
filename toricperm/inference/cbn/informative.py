"""The events that say something about an order."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from toricperm.combinatorics.posets.poset import Poset, Relation
from toricperm.data.genotypes import Genotypes
from toricperm.errors import InputError


@dataclass(frozen=True)
class Informative:
    """`genotypes` has the first event of each of `groups`, and none that is `constant`.

    Events that always occur together have no order among them, and neither they nor an event that never
    varies show any errors. Left in, they would pull the error rate of all the others towards 0.
    """

    genotypes: Genotypes
    groups: dict[Any, tuple[Any, ...]]
    constant: dict[Any, float]

    def expanded(self, relation: Relation) -> list[Relation]:
        return [(a, b) for a in self.groups[relation[0]] for b in self.groups[relation[1]]]


def informative(genotypes: Genotypes, poset: Poset | None) -> Informative:
    """Merge inseparable events and set constant ones aside, unless a given poset has its own view of them."""
    events, frequencies = genotypes.events, genotypes.frequencies
    for event, column in zip(events, genotypes.patterns.T, strict=True):
        if (column < 0).all():
            raise InputError(f'the event "{event}" was not observed in any sample; remove its column')
    places: Sequence[tuple[int, int]] = [(0, 0)] * len(events)
    if poset is not None:
        places = list(zip(poset.below, poset.dual().below, strict=True))
    constant = [e for e in range(len(events)) if frequencies[e] in (0, 1) and places[e] == (0, 0)]
    if len(constant) == len(events):
        raise InputError("every event is the same in all samples, so the data say nothing about an order")
    alike: dict[Any, list[int]] = {}
    for number, group in enumerate(genotypes.inseparable()):
        for event in set(group) - set(constant):
            alike.setdefault((number, places[event]), []).append(event)
    groups = sorted(map(sorted, alike.values()))
    merged = genotypes.patterns[:, [group[0] for group in groups]]
    for column, group in enumerate(groups):
        merged[:, column] = genotypes.patterns[:, group].max(axis=1)
    return Informative(
        Genotypes.tally([events[group[0]] for group in groups], merged, genotypes.counts),
        {events[group[0]]: tuple(events[e] for e in group) for group in groups},
        {events[e]: float(frequencies[e]) for e in constant},
    )
