"""Theorems 3.3, 3.4, 3.9 and 3.12 of Csiszár's thesis, which give Markov bases."""

import numpy as np

from toricperm.algebra.bases.minimal_bases import minimal_bases
from toricperm.algebra.bases.verification import verify_against
from toricperm.algebra.closedness import closedness
from toricperm.algebra.design import move_rows
from toricperm.algebra.membership import locate
from toricperm.combinatorics.permutations import inverses, lexicographic_index
from toricperm.errors import TooLarge
from toricperm.models.decomposability import l_decomposition
from toricperm.models.rankings.registry import model
from toricperm.models.theorem_moves import theorem_moves
from toricperm.theorems.instances import by_degree, engine_basis, model_basis, perturbed, random_member
from toricperm.theorems.statement import THESIS_SIZES, Finding, Statement, parallel_step, step
from toricperm_backends.budget import Budget
from toricperm_backends.linalg.lattice import in_kernel
from toricperm_backends.linalg.row_order import positions_in, tidy
from toricperm_backends.sparse_rows import SparseRows

# The degree to which the engine is run on S, beyond which it is slow; None is the whole basis.
S_DEGREES = {3: None, 4: None, 5: 4, 6: 3}


def _listed(name: str, n: int, max_degree: int | None = None) -> SparseRows:
    subject = model(name, n)
    return tidy(move_rows(theorem_moves(subject, max_degree), subject.outcome_count))


def _is_subset(some: SparseRows, others: SparseRows) -> bool:
    return bool((positions_in(tidy(others), tidy(some)) >= 0).all())


def check_l_basis(n: int, budget: Budget) -> Finding:
    subject, rng = model("L", n), np.random.default_rng(n)
    engine, moves = engine_basis("L", n, budget), _listed("L", n)
    verdict, closed = verify_against(engine, moves, budget), step(budget, closedness, subject)
    samples = [random_member(subject.design, rng, zeros=zeros) for zeros in (False, True, True, True)]
    samples += [perturbed(p, rng) for p in samples]
    agreed = sum(l_decomposition(p).holds == (locate(subject, p).status == "model") for p in samples)
    return Finding(
        bool(verdict) and closed.is_closed and agreed == len(samples),
        f"the theorem's {len(moves):,} quadrics against the basis from the bare matrix ({engine.backend}); "
        f"the polytope's vertices; the Markov property against F(M_L) on {len(samples)} exact samples",
        f"they {'generate' if verdict else 'do not generate'} the ideal ({by_degree(engine)}); F(M_L) is "
        f"{'closed' if closed else 'not closed'}; {agreed} samples agree",
    )


def check_l_uniqueness(n: int, budget: Budget) -> Finding:
    engine, moves = engine_basis("L", n, budget), _listed("L", n)
    cut = model_basis("L", n, budget)
    family = parallel_step(budget, minimal_bases, engine)
    holds = _is_subset(cut.moves, moves) and len(cut) == len(engine) and bool(verify_against(engine, cut, budget))
    found = f"{len(moves):,} moves against {len(engine):,} needed, {len(family.indispensable):,} indispensable; "
    if (second := parallel_step(budget, minimal_bases, cut).another() if holds else None) is None:
        holds &= n < 6 and family.is_unique and moves == tidy(engine.moves)
        found += f"minimal bases: {family.count_text}"
    else:
        holds &= n >= 6 and len(moves) > len(second) == len(engine) and bool(verify_against(engine, second, budget))
        [old], [new] = (
            [one[row] for row in np.flatnonzero(positions_in(other.moves, one.moves) < 0)]
            for one, other in ((cut, second), (second, cut))
        )
        found += f"{family.count_text} minimal bases; two were verified, one with {old} and one with {new}"
    return Finding(holds, "the theorem's moves, the basis cut from them, and every fibre that needs a move", found)


def check_bi_l_basis(n: int, budget: Budget) -> Finding:
    engine, swaps = engine_basis("bi-L", n, budget), model_basis("L", n, budget).moves
    both = tidy(SparseRows.stack([swaps, swaps.renumbered(lexicographic_index(inverses(model("L", n).orderings())))]))
    inherited = tidy(engine.moves.take(np.flatnonzero(engine.move_degrees == 2))) == both
    family = parallel_step(budget, minimal_bases, engine)
    return Finding(
        engine.degrees == {2: 10, 4: 8} and inherited and family.is_unique,
        f"the minimal basis from the bare matrix ({engine.backend}), and those of L and its inverse",
        f"{by_degree(engine)}; the quadrics {'are' if inherited else 'are not'} those of L and its inverse; "
        f"minimal bases: {family.count_text}",
    )


def check_s_basis(n: int, budget: Budget) -> Finding:
    if n not in S_DEGREES:
        raise TooLarge(f"the cubics of S {n} are out of the engine's reach")
    subject, degree = model("S", n), S_DEGREES[n]
    engine, cut = engine_basis("S", n, budget, degree), model_basis("S", n, budget, degree)
    moves = _listed("S", n, degree)
    generate = bool(verify_against(engine, cut, budget)) and _is_subset(cut.moves, moves)
    generate &= engine.degrees == cut.degrees and bool(in_kernel(subject.design, moves).all())
    closed = step(budget, closedness, subject)
    scope = "" if degree is None else f", up to degree {degree} only"
    return Finding(
        generate and not closed,
        f"the theorem's {len(moves):,} moves and the basis cut from them, against the basis from the "
        f"bare matrix ({engine.backend}){scope}",
        f"they {'generate' if generate else 'do not generate'} the ideal{scope} ({by_degree(engine)}); "
        f"F(M_S) is {'closed' if closed else 'not closed'}",
    )


STATEMENTS = (
    Statement("3.3", "L is a closed toric model, generated by swaps of tails", THESIS_SIZES, check_l_basis, 3),
    Statement(
        "3.4",
        "The swaps are the one minimal basis of L for n = 4, 5; from n = 6 it is smaller, and not unique",
        THESIS_SIZES,
        check_l_uniqueness,
        4,
    ),
    Statement("3.9", "The minimal basis of bi-L 4 has 10 quadrics and 8 quartics", (4,), check_bi_l_basis),
    Statement(
        "3.12", "Swaps and cycles of sets are a Markov basis of S, which is not closed", THESIS_SIZES, check_s_basis, 3
    ),
)
