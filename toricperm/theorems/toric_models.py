"""Theorems 2.1 to 2.3 of Csiszár's thesis, which are about any toric model."""

from collections import Counter

import networkx
import numpy as np

from toricperm.algebra.bases.congruence import first_unjoined
from toricperm.algebra.closedness import closedness, maximal_representation
from toricperm.algebra.design import with_ones
from toricperm.algebra.fibres.fibre import Fibre, fibre
from toricperm.algebra.membership import Membership, Weights, is_feasible, locate
from toricperm.models.base import ToricModel
from toricperm.models.containment import log_space
from toricperm.models.inversions import inversion_model
from toricperm.models.rankings.registry import model, toric_names
from toricperm.theorems.instances import engine_basis, model_basis, monomials, perturbed, random_member
from toricperm.theorems.statement import THESIS_SIZES, Finding, Statement, parallel_step, seconds_for_a_step, step
from toricperm_backends.budget import Budget
from toricperm_backends.linalg.row_space import RowSpace
from toricperm_backends.sparse_rows import Array, SparseRows


def _proof_stands(subject: ToricModel, found: Membership) -> bool:
    """Check a verdict of `locate` by its certificate, and against the feasibility of the support."""
    p = found.probabilities
    support = np.array([value > 0 for value in p])
    if found.binomial is not None:
        return not with_ones(found.matrix).dot(found.binomial.to_array()).any() and found.binomial.evaluate(p) != 0
    feasible = is_feasible(subject, [subject.outcomes[column] for column in np.flatnonzero(support).tolist()])
    if found.parameters is not None:
        return feasible and [found.constant * m for m in monomials(found.matrix, found.parameters)] == list(p)
    if found.exposing is None or feasible or (np.sign(found.exposing) != ~support).any():
        return False
    return log_space(subject).contains(found.exposing[None])


def _with_basis_in_reach(n: int) -> tuple[str, ...]:
    return toric_names() if n <= 4 else ("L",)


def check_closure(n: int, budget: Budget) -> Finding:
    rng, verdicts, faults = np.random.default_rng(n), Counter[str](), 0
    for name in toric_names():
        subject = model(name, n)
        members = [random_member(subject.design, rng, zeros=zeros) for zeros in (False, True, True)]
        sparse = [np.bincount(rng.choice(subject.outcome_count, k), minlength=len(members[0])) for k in (2, 3, 4, 5)]
        samples: list[Weights] = [*members, *(perturbed(p, rng) for p in members[:2]), *sparse]
        found = [locate(subject, p) for p in samples]
        found += filter(None, [step(budget, closedness, subject).witness])
        faults += sum(each.status != "model" for each in found[: len(members)])
        faults += sum(not _proof_stands(subject, each) for each in found)
        if name in _with_basis_in_reach(n):
            basis = list(model_basis(name, n, budget))
            for each in found:
                faults += any(move.evaluate(each.probabilities) for move in basis) != (each.status == "outside")
        verdicts.update(each.status for each in found)
    return Finding(
        not faults,
        f"{verdicts.total()} exact sample distributions under the six models, each with a certificate; for "
        f"{', '.join(_with_basis_in_reach(n))} also every binomial of the basis at each",
        f"{verdicts['model']} in F(M), {verdicts['closure']} only in its closure, "
        f"{verdicts['outside']} outside; {faults} disagreements",
    )


def check_maximal_representation(n: int, budget: Budget) -> Finding:
    names = toric_names() if n <= 5 else ("L",)
    subjects: dict[str, ToricModel] = {name: model(name, n) for name in names}
    if n > 5:
        subjects["the pairwise inversions of 1..4"] = inversion_model(n, inversion_model(4).inversions)
    holds, sizes = True, []
    for name, subject in subjects.items():
        rows, limit = parallel_step(budget, maximal_representation, subject), step(budget, closedness, subject).witness
        holds &= RowSpace.of(rows) == log_space(subject) and step(budget, closedness, rows).is_closed
        holds &= limit is None or locate(rows, limit.probabilities).status == "model"
        sizes.append(f"{name} {len(rows)}{'' if limit is None else ' (F(M) is not closed)'}")
    left = ", ".join(name for name in toric_names() if name not in names)
    return Finding(
        holds,
        "M_max as a Hilbert basis; whether it has the row space of M and a closed model",
        f"rows of M_max: {', '.join(sizes)}" + (f"; out of reach and not checked: {left}" if left else ""),
    )


def _graph_agrees_with_ideal(points: Fibre, moves: SparseRows, budget: Budget) -> tuple[bool, bool]:
    """Return whether the graph is connected, and whether Buchberger's algorithm finds the same components."""
    graph = points.graph(moves)
    parts = [np.array(sorted(part)) for part in networkx.connected_components(graph)]
    # A generator with a variable that no point of the fibre has cannot take part in this degree.
    usable = np.vstack(parts).sum(axis=0) > 0
    local = moves.take(np.flatnonzero(np.bincount(moves.entry_rows, ~usable[moves.columns], len(moves)) == 0))

    def joined(first: Array, second: Array) -> bool:
        start, end = SparseRows.from_dense(first[None]), SparseRows.from_dense(second[None])
        own = Budget(seconds_for_a_step(budget), budget.memory, budget.threads)
        return first_unjoined(local, start, end, own) is None

    agrees = all(joined(part[0], part[-1]) for part in parts)
    return len(parts) == 1, agrees and (len(parts) == 1 or not joined(parts[0][0], parts[1][0]))


def check_markov_bases(n: int, budget: Budget) -> Finding:
    rng, tried, split, faults = np.random.default_rng(n), 0, 0, 0
    for name in _with_basis_in_reach(n):
        basis = model_basis(name, n, budget)
        # The fibres are chosen from another computation of the generators, so a missing one would show.
        for move in list(engine_basis(name, n, budget))[::-1][:: 1 + len(basis) // 6]:
            own = np.maximum(move.to_array(), 0)
            used = [number for *_, number in fibre(basis, own).graph(basis).edges(data="move")]
            others = basis.moves.take(np.delete(np.arange(len(basis)), used[:1]))
            for extra in (0, 1):
                points = fibre(basis, own + np.bincount(rng.choice(len(own), extra), minlength=len(own)))
                connected, agrees = _graph_agrees_with_ideal(points, others, budget)
                faults += _graph_agrees_with_ideal(points, basis.moves, budget) != (True, True)
                faults += not agrees or (connected and not extra)
                tried, split = tried + 1, split + (not connected)
    return Finding(
        not faults,
        f"on {tried} sample fibres of {', '.join(_with_basis_in_reach(n))}: the graph against "
        "membership in the ideal, under the minimal generators and under all but one",
        f"with one dropped, {split} fall apart; {faults} disagreements",
    )


STATEMENTS = (
    Statement(
        "2.1",
        "The closure of F(M) is the variety, and F(M) is its part with feasible support",
        THESIS_SIZES,
        check_closure,
        3,
    ),
    Statement("2.2", "The closure of F(M) is F(M_max)", THESIS_SIZES, check_maximal_representation, 3),
    Statement(
        "2.3", "Moves connect all fibres exactly if they generate the ideal", THESIS_SIZES, check_markov_bases, 3
    ),
)
