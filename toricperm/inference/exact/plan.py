"""How a fit is to be tested. Only sizes and sufficient statistics decide, never the table's place in its fibre."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from toricperm._core.wording import counted
from toricperm.algebra.bases.files import moves_from
from toricperm.algebra.bases.markov_basis import MarkovBasis
from toricperm.combinatorics.exchanges import Sweep
from toricperm.errors import InputError, TooLarge
from toricperm.inference.exact import costs
from toricperm.inference.exact.listing import Listing, Setting, list_cells
from toricperm.inference.exact.result import Method
from toricperm.inference.exact.samplers import short_moves
from toricperm.inference.exact.samplers.ballot_chain import BallotChain
from toricperm.inference.exact.samplers.count_chain import CountChain
from toricperm.inference.exact.samplers.decomposable import DecomposableDraws
from toricperm.inference.exact.samplers.independent import IndependentDraws
from toricperm.inference.exact.samplers.mixture_chain import MixtureChain
from toricperm.inference.exact.samplers.sampler import Sampler
from toricperm.inference.exact.statistics import Statistic, UsersStatistic
from toricperm.inference.exact.tables import Tables
from toricperm.inference.exact.two_way.tail import ADDITIVE
from toricperm.inference.fitted import Fitted
from toricperm.models.base import ToricModel
from toricperm.models.ranking_model import RankingModel
from toricperm.models.rankings.path_model import BallotMoves, PathModel
from toricperm.models.tables import TableModel
from toricperm_backends import selection
from toricperm_backends.budget import Budget
from toricperm_backends.sparse_rows import SparseRows

_WHOLE_FIBRE = "the whole fibre was listed"
_AFRESH = "each table is drawn afresh from the whole fibre"
# Swapping tails keeps the ballots on each edge, and so the statistics of every path model.
_SHARED_MOVES = BallotMoves({Sweep.SWAPS: 1}, 4, "the swaps of Csiszár's Theorem 3.3")
# Tests of many data sets with one facial set, as in a simulation, need its basis only once.
_BASES_KEPT = 32
_RECENT_BASES: dict[SparseRows, SparseRows | None] = {}


@dataclass(frozen=True)
class Plan:
    """The method, and the `grounds` on which it is valid.

    An enumeration has its `tables`. Draws and chains have a `sampler`, unless no move applies. The network
    has the sampler that takes over if it is too much work.
    """

    method: Method
    grounds: str
    setting: Setting
    tables: Tables | None = None
    sampler: Sampler | None = None


def plan_test(fit: Fitted, statistic: Statistic, asked: Method | None, moves: Any, budget: Budget) -> Plan:
    """Take the first method that applies, from the most exact to the least, unless the user has `asked` for one."""
    reason = _no_fibre_because(fit)
    if reason and (asked not in (None, Method.BOOTSTRAP) or moves is not None):
        raise InputError(f"only the parametric bootstrap can test this fit: {reason}")
    if moves is not None and asked not in (None, Method.CHAIN, Method.EXCHANGEABLE):
        raise InputError(f"moves are for a chain, and {asked} has no use for them")
    if reason or asked is Method.BOOTSTRAP:
        return Plan(Method.BOOTSTRAP, reason or "the bootstrap was asked for", Setting(fit, None))

    complete = not fit.ballots or fit.ballots.is_complete
    if fit.items and (asked is Method.NETWORK or (asked is Method.INDEPENDENT and not _fixes_flow(fit))):
        raise _not_for(asked, fit)
    if not complete and (asked in (Method.CHAIN, Method.EXCHANGEABLE) or moves is not None):
        raise InputError("chains need complete ballots; L tests top-k ballots by independent draws")
    if complete and not fit.df:
        return _alone(Setting(fit, None if fit.items else list_cells(fit)))

    setting = Setting(fit, list_cells(fit))
    if asked is Method.ENUMERATION:
        return Plan(asked, _WHOLE_FIBRE, setting, _whole_fibre(setting, budget))
    summable = bool(setting.listing and setting.listing.layout) and statistic.name in ADDITIVE
    summable = summable and not isinstance(statistic, UsersStatistic)
    if asked is None and moves is None and (tables := _small_fibre(setting, statistic, summable)):
        return Plan(Method.ENUMERATION, _WHOLE_FIBRE, setting, tables)
    if not fit.items and asked in (None, Method.NETWORK, Method.INDEPENDENT) and moves is None:
        draws = _decomposable_draws(setting)
        if summable and asked is not Method.INDEPENDENT:
            return Plan(Method.NETWORK, "the chances of all the tables were added up", setting, sampler=draws)
        if draws and asked is not Method.NETWORK:
            return drawn_afresh(setting, draws)
        if asked:
            raise _not_for(asked, fit)
    if _fixes_flow(fit) and asked in (None, Method.INDEPENDENT) and moves is None:
        return drawn_afresh(setting, IndependentDraws.of(fit._require_ballots()))

    plan = _best_chain(setting, asked, budget) if moves is None else _chain_on_given_moves(setting, moves)
    if plan.method is Method.CHAIN and plan.sampler is None:
        return _alone(setting)
    if asked is Method.CHAIN and plan.method is not asked:
        raise InputError("the moves given are not known to be a Markov basis; besag-clifford can use them")
    return replace(plan, method=asked or plan.method)


def plan_if_alone(setting: Setting) -> Plan | None:
    """Return the test of a table that a bounded search proves to be the only one in its fibre."""
    with suppress(TooLarge):
        if setting.listing and setting.fibre().points_within(1, costs.PATIENT_STEPS) is not None:
            return _alone(setting)
    return None


def drawn_afresh(setting: Setting, sampler: Sampler | None) -> Plan:
    return Plan(Method.INDEPENDENT, _AFRESH, setting, sampler=sampler)


def _not_for(asked: Method, fit: Fitted) -> InputError:
    if asked is Method.NETWORK:
        return InputError(f"the network tests only independence in a two-way table, by {', '.join(ADDITIVE)}")
    return InputError(f"independent draws are for the model L and for decomposable models of tables, not {fit.name}")


def _decomposable_draws(setting: Setting) -> DecomposableDraws | None:
    model, listing = setting.fit.model, setting.listing
    assert listing is not None
    if layout := listing.layout:
        steps = [(codes, 0 * codes) for codes in (layout.rows, layout.columns)]
    elif isinstance(model, TableModel) and (order := model._decomposition()):
        steps = [
            (model._codes(margin)[listing.outcomes], model._codes(shared)[listing.outcomes]) for margin, shared in order
        ]
    else:
        return None
    return DecomposableDraws.of(steps, listing.counts_of(setting.fit.data))


def _fixes_flow(fit: Fitted) -> bool:
    return isinstance(fit.model, PathModel) and fit.model.fixes_flow


def _no_fibre_because(fit: Fitted) -> str | None:
    if not isinstance(fit.model, ToricModel):
        return f"{fit.name} is not a toric model"
    if fit.order_search:
        return "the order of the items was chosen from the data, so the search is repeated on each data set"
    if fit.ballots and fit.ballots.has_ties:
        return "ballots with ties have no fibre"
    if fit.ballots and not fit.ballots.is_complete and not _fixes_flow(fit):
        return "top-k ballots have a fibre only under L"
    return None


def _alone(setting: Setting) -> Plan:
    return Plan(Method.ENUMERATION, _WHOLE_FIBRE, setting, setting.observed(listed=setting.listing is not None))


def _whole_fibre(setting: Setting, budget: Budget) -> Tables:
    if setting.listing is None:
        raise TooLarge("the fibre is spread over too many orderings to be listed")
    return Tables.of_points(setting.fibre().points(timeout=budget.seconds_left, progress=budget.progress or False))


def _small_fibre(setting: Setting, statistic: Statistic, summable: bool) -> Tables | None:
    """Return the fibre if a bounded search finishes it. One that the network can sum is listed only if it is tiny."""
    fit, listing = setting.fit, setting.listing
    if listing is None or (len(listing.matrix.values) > costs.LARGEST_SEARCHED_MATRIX and fit.total > 10):
        return None
    # Each well filled cell beyond the rank is a direction in which the fibre is long.
    if np.count_nonzero(listing.expected >= 4) - (len(listing) - fit.df) > 2 * costs.FEW_DIMENSIONS:
        return None
    entries = min(len(listing), fit.total)
    most = int(min(costs.MOST_ENTRIES / entries, max(costs.ENUMERATION_WORK / statistic.cost(fit, entries), 100)))
    whole, thin = setting.fibre(), fit.df <= costs.FEW_DIMENSIONS
    try:
        if summable:
            points = whole.points_within(costs.LISTED_TWO_WAY, costs.TWO_WAY_STEPS)
            return None if points is None else Tables.of_points(points)
        if thin and whole.estimated_size() > 2 * most:
            return None
        points = whole.points_within(most, costs.PATIENT_STEPS if thin else costs.SEARCH_STEPS)
    except TooLarge:
        return None
    return None if points is None else Tables.of_points(points)


def _best_chain(setting: Setting, asked: Method | None, budget: Budget) -> Plan:
    """Take moves that a theorem or a computation shows to connect the fibre, or else the best at hand."""
    model, listing, total = setting.fit.model, setting.listing, setting.fit.total
    own = model._ballot_moves() if isinstance(model, PathModel) else None
    if own and own.connect:
        return Plan(Method.CHAIN, own.words, setting, sampler=_own_chain(setting, own))
    if asked is Method.CHAIN and not listing:
        raise TooLarge("there are too many orderings here for a Markov basis; besag-clifford needs none")
    if listing and asked is not Method.EXCHANGEABLE:
        costly = isinstance(model, PathModel) and model.has_costly_bases
        basis = _cheap_basis(listing, costs.CELLS_FOR_A_COSTLY_BASIS if costly else costs.CELLS_FOR_A_BASIS, budget)
        if basis is None and asked is Method.CHAIN:
            basis = selection.markov(listing.matrix, budget)[0].moves
        if basis is not None:
            grounds = f"a Markov basis of {counted(len(basis), 'move')} was computed on the facial set"
            return Plan(Method.CHAIN, grounds, setting, sampler=_on_counts(listing, total, basis))
    if own or listing is None or (isinstance(model, PathModel) and len(listing) > costs.CELLS_FOR_COUNTS):
        own = own or _SHARED_MOVES
        return Plan(
            Method.EXCHANGEABLE, f"not proved; the moves are {own.words}", setting, sampler=_own_chain(setting, own)
        )
    candidates = [short_moves.low_degree_moves(listing), short_moves.lattice_moves(listing)]
    if isinstance(model, RankingModel):
        candidates.append(short_moves.hexagons(listing))
    grounds = "not proved; the moves are those of low degree, and short vectors of the lattice"
    return Plan(Method.EXCHANGEABLE, grounds, setting, sampler=_on_counts(listing, total, *candidates))


def _cheap_basis(listing: Listing, most_cells: int, budget: Budget) -> SparseRows | None:
    if len(listing) > most_cells:
        return None
    with suppress(KeyError):
        return _RECENT_BASES[listing.matrix]
    found = selection.markov_within(listing.matrix, costs.BASIS_WORK, budget)
    if len(_RECENT_BASES) >= _BASES_KEPT:
        _RECENT_BASES.clear()
    _RECENT_BASES[listing.matrix] = found
    return found


def _on_counts(listing: Listing, total: int, *candidates: SparseRows) -> CountChain | None:
    moves = short_moves.checked(listing, *candidates)
    # A move that takes more than the whole sample never applies.
    moves = moves.take(np.flatnonzero(moves.positive_part().sums() <= total))
    return CountChain.of(listing, moves, total) if len(moves) else None


def _own_chain(setting: Setting, moves: BallotMoves) -> Sampler:
    model, listing, total = setting.fit.model, setting.listing, setting.fit.total
    assert isinstance(model, PathModel)
    dense = min(total // costs.BALLOTS_A_CELL_FOR_COUNTS, costs.CELLS_FOR_COUNTS)
    if listing and len(listing) <= max(min(total, short_moves.CELLS_FOR_CUBICS), dense):
        candidates = short_moves.low_degree_moves(listing), short_moves.hexagons(listing)
        if chain := _on_counts(listing, total, *candidates):
            return MixtureChain.around(chain, model, moves, total)
    return BallotChain.of(model, moves, total)


def _chain_on_given_moves(setting: Setting, given: Any) -> Plan:
    model, listing = setting.fit.model, setting.listing
    assert isinstance(model, ToricModel)
    if listing is None:
        raise TooLarge(f"{model.name} has too many orderings here for listed moves; leave the moves out")
    columns = model._columns_of(listing.outcomes) if isinstance(model, RankingModel) else listing.outcomes
    cells = np.full(model.outcome_count, -1)
    cells[columns] = np.arange(len(listing))
    moves = moves_from(given, model)
    off_face = np.bincount(moves.entry_rows[cells[moves.columns] < 0], minlength=len(moves))
    moves = moves.take(np.flatnonzero(off_face == 0)).renumbered(cells, len(listing))
    sampler = _on_counts(listing, setting.fit.total, moves)
    # A basis of a matrix without the row of ones need not connect the tables of one total.
    keeps_total = not moves.sums().any()
    if isinstance(given, MarkovBasis) and given.complete and given.design == model.design and keeps_total:
        return Plan(Method.CHAIN, "the moves given are a complete Markov basis", setting, sampler=sampler)
    return Plan(Method.EXCHANGEABLE, "the moves given are not known to connect the fibre", setting, sampler=sampler)
