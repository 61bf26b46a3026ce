"""The moves of Theorems 3.3 and 3.12 as binomials of a model: all of them lazily, or one at random."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from math import comb
from typing import Any

import numpy as np

from toricperm.algebra.bases.binomial import Binomial
from toricperm.combinatorics.exchanges import Exchange, random_rotation, random_swap, rotations, swaps
from toricperm.combinatorics.posets.ideal_walks import IdealWalks
from toricperm.errors import InputError
from toricperm.models.closed_forms.basis import THEOREMS
from toricperm.models.rankings.path_model import PathModel

_ITEMS_A_BATCH = 2000
_TRIES = 2000


def _walks(model: PathModel) -> IdealWalks:
    if not isinstance(model, PathModel) or model.name not in THEOREMS:
        raise InputError(f"only L and S have moves in closed form, and {getattr(model, 'name', model)} is neither")
    return IdealWalks(model.predecessors or (0,) * model.n)


def _binomials(model: PathModel, exchanges: Sequence[Exchange]) -> Iterator[Binomial]:
    orderings = [ordering for exchange in exchanges for side in exchange for ordering in side]
    columns, labels = iter(model.columns_of(np.array(orderings)).tolist()), model.outcomes
    for before, after in exchanges:
        signs = [1] * len(before) + [-1] * len(after)
        yield Binomial.from_entries(islice(columns, len(signs)), signs, labels)


def _stream(model: PathModel, parts: Iterable[Iterator[Exchange]]) -> Iterator[Binomial]:
    exchanges = chain.from_iterable(parts)
    while batch := list(islice(exchanges, 1 + _ITEMS_A_BATCH // model.n)):
        yield from _binomials(model, batch)


def theorem_moves(model: PathModel, max_degree: int | None = None) -> Iterator[Binomial]:
    """Yield the moves of Theorem 3.3 for L, or of Theorem 3.12 for S, by degree, each once up to sign.

    They are a Markov basis, though not always a minimal one. Nothing is listed, so n may be large.
    """
    walks = _walks(model)
    widest = int(np.diff(model.lattice.levels).max()) if model.constrained else comb(model.n, model.n // 2)
    bound = 2 if model.name == "L" else max(widest, 2)
    degrees = range(2, 1 + (bound if max_degree is None else min(bound, max_degree)))
    return _stream(model, (swaps(walks) if degree == 2 else rotations(walks, degree) for degree in degrees))


def random_move(model: PathModel, rng: Any = None) -> Binomial:
    """Draw one of `theorem_moves`. Chances differ; each is positive, and the same for both signs."""
    walks, rng = _walks(model), np.random.default_rng(rng)
    for _ in range(_TRIES):
        draw = random_rotation if model.name == "S" and rng.integers(2) else random_swap
        if (exchange := draw(walks, rng)) is not None:
            return next(_binomials(model, [exchange]))
    # Moves are so rare, if there are any, that there can be few of them.
    if not (moves := list(chain(swaps(walks), rotations(walks, 3) if model.name == "S" else ()))):
        raise InputError(f"{model.name} on these {model.outcome_count} orderings has no moves")
    before, after = moves[rng.integers(len(moves))]
    return next(_binomials(model, [Exchange(before, after) if rng.integers(2) else Exchange(after, before)]))
