"""The models of rankings, by name. Every module of this package is searched for them."""

from __future__ import annotations

import pkgutil
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib import import_module
from typing import Literal, overload

from toricperm._io.archive import builds
from toricperm.combinatorics.posets.poset import Poset, Relations
from toricperm.errors import InputError
from toricperm.models import rankings
from toricperm.models.ranking_model import RankingModel, predecessors_under
from toricperm.models.rankings.named import CLASSES, NamedModel
from toricperm.models.rankings.path_model import PathModel

# A model keeps its lattice and its statistics, which are small up to this many items and cost more than a fit.
_ITEMS_WORTH_KEEPING = 10


@cache
def _import_all() -> None:
    for module in pkgutil.iter_modules(rankings.__path__):
        import_module(f"{rankings.__name__}.{module.name}")


def model_classes() -> dict[str, type[NamedModel]]:
    _import_all()
    return dict(sorted(CLASSES.items(), key=lambda entry: entry[1].position))


def toric_names() -> tuple[str, ...]:
    """Return the names of the toric models that are fitted without listing their orderings."""
    return tuple(name for name, kind in model_classes().items() if issubclass(kind, PathModel))


def standard_name(name: str) -> str | None:
    """Return a model's name as the registry spells it, or None if there is no such model."""

    def key(text: str) -> str:
        return text.strip().lower().replace("_", "-").replace(" ", "-")

    return {key(known): known for known in model_classes()}.get(key(str(name)))


def known_name(name: str) -> str:
    if (known := standard_name(name)) is None:
        raise InputError(f'there is no model "{name}"; the models are {", ".join(model_classes())}')
    return known


def is_nested(smaller: str, larger: str) -> bool:
    """Say whether the first named model lies within the second, for one order of the items."""
    return any(name == larger or is_nested(name, larger) for name in model_classes()[smaller].larger)


@lru_cache(maxsize=16)
def _kept(kind: type[NamedModel], n: int, predecessors: tuple[int, ...] | None) -> NamedModel:
    return kind(n, predecessors=predecessors)


@builds("named model")
def named_model(name: str, n: int, predecessors: tuple[int, ...] | None = None) -> NamedModel:
    kind = model_classes()[known_name(name)]
    return _kept(kind, n, predecessors) if n <= _ITEMS_WORTH_KEEPING else kind(n, predecessors=predecessors)


@overload
def model(  # type: ignore[overload-overlap]
    name: Literal["second-order"],
    n: int,
    *,
    poset: Poset | Relations | None = None,
    predecessors: Sequence[int] | None = None,
) -> RankingModel: ...
@overload
def model(
    name: str, n: int, *, poset: Poset | Relations | None = None, predecessors: Sequence[int] | None = None
) -> PathModel: ...
def model(
    name: str, n: int, *, poset: Poset | Relations | None = None, predecessors: Sequence[int] | None = None
) -> RankingModel:
    """Return a named toric model of the orderings of the items 1..n.

    Parameters
    ----------
    name : str
        L, S, bi-L, bi-S, birkhoff, inversion or second-order, in any letter case, or the name of a `PathModel` of
        your own.
    n : int
        The number of items.
    poset : Poset, optional
        An order on some of the items. Only the orderings that respect it are then outcomes.
    predecessors : list of int, optional
        The same constraints as bit masks: bit j of entry i puts item j + 1 before item i + 1.

    Returns
    -------
    PathModel
        The model. Making it lists no orderings, so n may be large. The second-order model is a plain `RankingModel`.

    Examples
    --------
    >>> import toricperm as tp
    >>> model = tp.model("birkhoff", 3)
    >>> model.outcome_count, model.rank, model.statistics[0]
    (6, 5, '1 in place 1')
    """
    kind = model_classes().get(standard_name(name) or "")
    if kind is None or not issubclass(kind, RankingModel):
        problem = f"there is no model {name!r}" if kind is None else f"{name} has no matrix, and can only be fitted"
        able = (known for known, each in model_classes().items() if issubclass(each, RankingModel))
        raise InputError(f"{problem}; the models are {', '.join(able)}")
    free = kind(n)
    if poset is not None:
        if predecessors is not None:
            raise InputError("give the constraints as a poset or as predecessors, not both")
        predecessors = predecessors_under(poset, n)
    return free if predecessors is None else kind(n, predecessors=tuple(predecessors))
