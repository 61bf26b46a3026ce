"""The moves of Theorems 3.3 and 3.12 as binomials of a model: all of them lazily, or one at random."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from math import comb

import numpy as np

from toricperm._core.types import Seed
from toricperm.algebra.bases.binomial import Binomial
from toricperm.combinatorics.exchanges import Exchange, random_rotation, random_swap, rotations, swaps
from toricperm.combinatorics.posets.ideal_walks import IdealWalks
from toricperm.errors import InputError
from toricperm.models.rankings.path_model import PathModel

_ITEMS_A_BATCH = 2000
_TRIES = 2000


def _walks(model: PathModel) -> tuple[IdealWalks, bool]:
    """Return the walks of a model's lattice, and whether its moves include the rotations."""
    if not isinstance(model, PathModel) or model.closed_form is None:
        raise InputError(f"only L and S have moves in closed form, and {getattr(model, 'name', model)} is neither")
    return IdealWalks(model.predecessors or (0,) * model.n), model.closed_form.has_rotations


def _binomials(model: PathModel, exchanges: Sequence[Exchange]) -> Iterator[Binomial]:
    orderings = [ordering for exchange in exchanges for side in exchange for ordering in side]
    columns, labels = iter(model._columns_of(np.array(orderings)).tolist()), model.outcomes
    for before, after in exchanges:
        signs = [1] * len(before) + [-1] * len(after)
        yield Binomial.from_entries(islice(columns, len(signs)), signs, labels)


def _stream(model: PathModel, parts: Iterable[Iterator[Exchange]]) -> Iterator[Binomial]:
    exchanges = chain.from_iterable(parts)
    while batch := list(islice(exchanges, 1 + _ITEMS_A_BATCH // model.n)):
        yield from _binomials(model, batch)


def theorem_moves(model: PathModel, max_degree: int | None = None) -> Iterator[Binomial]:
    """Yield the moves of Csiszár's Theorem 3.3 for L, or of her Theorem 3.12 for S.

    They are a Markov basis, though not always a minimal one. Nothing is listed, so n may be large.

    Parameters
    ----------
    model : PathModel
        L or S, with or without constraints.
    max_degree : int, optional
        The largest degree wanted.

    Returns
    -------
    iterator of Binomial
        The moves by degree, each once up to sign.

    Examples
    --------
    >>> import toricperm as tp
    >>> from toricperm.models.theorem_moves import theorem_moves
    >>> next(theorem_moves(tp.model("L", 4)))
    x[1234]*x[2143] - x[1243]*x[2134]
    """
    walks, rotating = _walks(model)
    widest = int(np.diff(model.lattice.levels).max()) if model.constrained else comb(model.n, model.n // 2)
    bound = max(widest, 2) if rotating else 2
    degrees = range(2, 1 + (bound if max_degree is None else min(bound, max_degree)))
    return _stream(model, (swaps(walks) if degree == 2 else rotations(walks, degree) for degree in degrees))


def random_move(model: PathModel, rng: Seed = None) -> Binomial:
    """Draw one of the `theorem_moves`.

    Their chances differ. Each is positive, and the same for a move and its negative.

    Parameters
    ----------
    model : PathModel
        L or S, with or without constraints.
    rng : int or numpy.random.Generator, optional
        The source of randomness.

    Returns
    -------
    Binomial
        The move.

    Examples
    --------
    >>> import toricperm as tp
    >>> from toricperm.models.theorem_moves import random_move
    >>> random_move(tp.model("L", 100), rng=0).degree
    2
    """
    (walks, rotating), rng = _walks(model), np.random.default_rng(rng)
    for _ in range(_TRIES):
        draw = random_rotation if rotating and rng.integers(2) else random_swap
        if (exchange := draw(walks, rng)) is not None:
            return next(_binomials(model, [exchange]))
    # Moves are so rare, if there are any, that there can be few of them.
    if not (moves := list(chain(swaps(walks), rotations(walks, 3) if rotating else ()))):
        raise InputError(f"{model.name} on these {model.outcome_count} orderings has no moves")
    before, after = moves[rng.integers(len(moves))]
    return next(_binomials(model, [Exchange(before, after) if rng.integers(2) else Exchange(after, before)]))
