"""Which chain explores a fibre, and why it reaches all of it. Only sizes and the facial set decide."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from toricperm._core.wording import counted
from toricperm.algebra.bases.files import moves_from
from toricperm.algebra.bases.markov_basis import MarkovBasis
from toricperm.errors import CouldNotFinish, TooLarge, Unsupported
from toricperm.inference.exact.listing import Listing, Setting
from toricperm.inference.exact.samplers import short_moves
from toricperm.inference.exact.samplers.ballot_chain import BallotChain
from toricperm.inference.exact.samplers.count_chain import CountChain
from toricperm.inference.exact.samplers.mixture_chain import StirredChain
from toricperm.inference.exact.samplers.sampler import Sampler
from toricperm.models.ranking_model import RankingModel
from toricperm.models.rankings.path_model import PathModel
from toricperm_backends import selection
from toricperm_backends.budget import Budget
from toricperm_backends.sparse_rows import SparseRows

_CELLS_FOR_A_BASIS = 400
_CELLS_FOR_A_BASIS_OF_HIGH_DEGREE = 60
_CHECKS_FOR_A_BASIS = 200
_CELLS_FOR_COUNTS = 5040
_BALLOTS_A_CELL = 4
_BASES_KEPT = 32

_RECENT_BASES: dict[SparseRows, SparseRows | None] = {}

_THEOREMS = {
    "L": "the swaps of Theorem 3.3 are a Markov basis",
    "S": "the moves of Theorems 3.3 and 3.12 are a Markov basis",
    "birkhoff": "reshuffles of three ballots are a Markov basis (Yamaguchi, Ogawa and Takemura, 2014)",
}
_OWN_MOVES = {
    "bi-L": "all quadrics",
    "bi-S": "all quadrics, and the moves of Theorem 3.12",
    "birkhoff": "all moves of degree 2 and 3",
    "inversion": "all quadrics",
}


class Chain(NamedTuple):
    """`sampler` is None if no move can apply."""

    sampler: Sampler | None
    connected: bool
    grounds: str


class _TooMuchWork(CouldNotFinish):
    pass


@dataclass
class _Rationed(Budget):
    """On one thread the engine checks its budget after a fixed amount of work, so checks measure work."""

    caller: Budget | None = None
    checks_left: int = 0

    def check(self, status: str | None = None, *, used: int | None = None) -> None:
        if self.caller:
            self.caller.check(status, used=used)
        self.checks_left -= 1
        if self.checks_left < 0:
            raise _TooMuchWork


def _cheap_basis(listing: Listing, model: Any, budget: Budget) -> SparseRows | None:
    hard = isinstance(model, PathModel) and model.kind != "inversion"
    if len(listing) > (_CELLS_FOR_A_BASIS_OF_HIGH_DEGREE if hard else _CELLS_FOR_A_BASIS):
        return None
    with suppress(KeyError):
        return _RECENT_BASES[listing.matrix]
    rationed = _Rationed(threads=1, caller=budget, checks_left=_CHECKS_FOR_A_BASIS)
    try:
        found = selection.markov(listing.matrix, rationed, "native")[0].moves
    except (_TooMuchWork, Unsupported):
        found = None
    if len(_RECENT_BASES) >= _BASES_KEPT:
        _RECENT_BASES.clear()
    _RECENT_BASES[listing.matrix] = found
    return found


def _on_counts(listing: Listing, total: int, *candidates: SparseRows) -> CountChain | None:
    moves = short_moves.checked(listing, *candidates)
    # A move that takes more than the whole sample never applies.
    moves = moves.take(np.flatnonzero(moves.positive_part().dot(np.ones(moves.width, np.int64)) <= total))
    return CountChain.of(listing, moves, total) if len(moves) else None


def _given_moves(setting: Setting, given: Any) -> Chain:
    model, listing = setting.fit.model, setting.listing
    assert model is not None
    if listing is None:
        raise TooLarge(f"{model.name} has too many orderings here for listed moves; leave the moves out")
    columns = model.columns_of(listing.outcomes) if isinstance(model, RankingModel) else listing.outcomes
    cells = np.full(model.outcome_count, -1)
    cells[columns] = np.arange(len(listing))
    moves = moves_from(given, model.design)
    off_face = np.bincount(moves.entry_rows[cells[moves.columns] < 0], minlength=len(moves))
    moves = moves.take(np.flatnonzero(off_face == 0)).renumbered(cells, len(listing))
    # A basis of a matrix without the row of ones need not connect the tables of one total.
    connected = isinstance(given, MarkovBasis) and given.complete and given.design == model.design
    connected = connected and not moves.dot(np.ones(moves.width, np.int64)).any()
    proof = "are a complete Markov basis" if connected else "are not known to connect the fibre"
    chain = _on_counts(listing, setting.fit.total, moves)
    return Chain(chain, connected, f"the moves given {proof}")


def _own_chain(model: PathModel, listing: Listing | None, total: int) -> Sampler:
    """A sweep of the counts takes time by the cell, and a sweep of the ballots by the ballot."""
    most_cells = max(min(total, short_moves.CELLS_FOR_CUBICS), min(total // _BALLOTS_A_CELL, _CELLS_FOR_COUNTS))
    if listing and len(listing) <= most_cells:
        candidates = short_moves.low_degree_moves(listing), short_moves.hexagons(listing)
        if chain := _on_counts(listing, total, *candidates):
            return StirredChain.around(chain, model, total)
    return BallotChain.of(model, total)


def choose_chain(setting: Setting, moves: Any, connected: bool | None, budget: Budget) -> Chain:
    """Return the chain on `moves`, if they are given, and otherwise the best one at hand.

    `connected` is True to have a Markov basis at any cost, False to seek none, and None for one if it is
    cheap.
    """
    if moves is not None:
        return _given_moves(setting, moves)
    model, listing, total = setting.fit.model, setting.listing, setting.fit.total
    # Unlike Csiszár's theorems, the bound on Birkhoff's degree is not known under constraints.
    if (
        isinstance(model, PathModel)
        and model.kind in _THEOREMS
        and not (model.kind == "birkhoff" and model.constrained)
    ):
        return Chain(_own_chain(model, listing, total), True, _THEOREMS[model.kind])
    if connected and not listing:
        raise TooLarge("there are too many orderings here for a Markov basis; besag-clifford needs none")
    if listing and connected is not False:
        basis = _cheap_basis(listing, model, budget)
        if basis is None and connected:
            basis = selection.markov(listing.matrix, budget)[0].moves
        if basis is not None:
            grounds = f"a Markov basis of {counted(len(basis), 'move')} was computed on the facial set"
            chain = _on_counts(listing, total, basis)
            return Chain(chain, True, grounds)
    if isinstance(model, PathModel):
        return Chain(_own_chain(model, listing, total), False, f"not proved; the moves are {_OWN_MOVES[model.kind]}")
    assert listing is not None
    candidates = [short_moves.low_degree_moves(listing), short_moves.lattice_moves(listing)]
    if isinstance(model, RankingModel):
        candidates.append(short_moves.hexagons(listing))
    chain = _on_counts(listing, total, *candidates)
    return Chain(chain, False, "not proved; the moves are those of low degree, and short vectors of the lattice")
