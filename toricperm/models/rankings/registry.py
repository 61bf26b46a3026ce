"""The ranking models, by name."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from toricperm.errors import InputError
from toricperm.models.ranking_model import predecessors_under
from toricperm.models.rankings.path_model import PathModel
from toricperm.models.rankings.path_statistics import DEFINITIONS

if TYPE_CHECKING:
    from toricperm.combinatorics.posets.poset import Poset

MODEL_NAMES = tuple(DEFINITIONS)


def standard_name(name: str) -> str | None:
    """Return a model's name as `MODEL_NAMES` spells it, or None if there is no such model."""
    return {known.lower(): known for known in MODEL_NAMES}.get(str(name).strip().lower())


def model(name: str, n: int, *, poset: Poset | None = None, predecessors: Sequence[int] | None = None) -> PathModel:
    """Return the model L, S, bi-L, bi-S, birkhoff or inversion, in any letter case, for the items 1..n.

    The outcomes can be constrained by a `poset` on some of the items, or by `predecessors`, in which bit j of
    entry i puts item j + 1 before item i + 1.
    """
    free = PathModel(n, standard_name(name) or str(name))
    if poset is not None:
        if predecessors is not None:
            raise InputError("give the constraints as a poset or as predecessors, not both")
        predecessors = predecessors_under(poset, n)
    return free if predecessors is None else PathModel(n, free.kind, predecessors=tuple(predecessors))
