"""The examples and theorems of N. Eriksson, "Posets and algebraic statistics" (slides, 2007)."""

from collections.abc import Callable, Iterable, Mapping
from itertools import combinations
from typing import Any

import sympy

from toricperm.algebra.bases.binomial import Binomial
from toricperm.algebra.ideals.implicitization import implicitize
from toricperm.algebra.ideals.polynomial_ideal import PolynomialIdeal
from toricperm.combinatorics.posets.catalogue import all_posets
from toricperm.combinatorics.posets.poset import Poset
from toricperm.models.bayesian_network import bayesian_network
from toricperm.models.conjunctive.network import ConjunctiveNetwork
from toricperm.theorems.statement import Finding, Statement, parallel_step, step
from toricperm_backends.budget import Budget


def _on_every_poset(
    computed: str, holds: Callable[[ConjunctiveNetwork, Budget], bool]
) -> Callable[[int, Budget], Finding]:
    def check(n: int, budget: Budget) -> Finding:
        posets = [poset for size in range(1, n + 1) for poset in all_posets(size)]
        scope = f"{computed}, for every poset with up to {n} elements"
        for poset in posets:
            budget.check()
            if not holds(ConjunctiveNetwork(poset), budget):
                return Finding(False, scope, f"fails on {len(poset)} elements with the covers {poset.covers}")
        return Finding(True, scope, f"true of all {len(posets)} posets")

    return check


def represents(lattice: Poset, poset: Poset) -> bool:
    """Whether the lattice is distributive, and both kinds of its irreducible elements form this poset."""
    found = lattice.distributivity().poset
    return found is not None and found.is_isomorphic(poset) and lattice.meet_irreducibles().is_isomorphic(poset)


def _distributive_lattices(n: int, budget: Budget) -> Finding:
    lattices = [
        (poset, verdict)
        for size in range(1, n + 1)
        for poset in all_posets(size)
        if (verdict := poset.distributivity()).is_lattice
    ]
    rebuilt = sum(v.poset is not None and v.poset.ideal_lattice().is_isomorphic(lattice) for lattice, v in lattices)
    refuted = sum(not verdict and len(verdict.witness or ()) == 3 for _, verdict in lattices)
    return Finding(
        rebuilt + refuted == len(lattices),
        f"J(P) of the irreducible elements, for every lattice with up to {n} elements",
        f"of {len(lattices)} lattices, {rebuilt} are that J(P) and {refuted} break the distributive law",
    )


def _same_ideal(ideal: PolynomialIdeal, printed: Iterable[Any], note: str = "") -> Finding:
    holds = ideal.is_generated_by(printed)
    return Finding(holds, ideal.method, f"{'the same' if holds else 'another'} ideal{note}")


def _independence(_: int, budget: Budget) -> Finding:
    ideal = parallel_step(budget, bayesian_network([], nodes="XY").ideal)
    p = ideal.variables
    return _same_ideal(ideal, [sum(p) - 1, p[0] * p[3] - p[1] * p[2]])


def markov_chain(nodes: str, budget: Budget) -> Finding:
    """Compare the ideal of X -> Z -> Y, with p indexed by the nodes in this order, with the printed one."""
    ideal = parallel_step(budget, bayesian_network([("X", "Z"), ("Z", "Y")], nodes=nodes).ideal)
    p = ideal.variables  # p[0b011] is p_011
    printed = [sum(p) - 1, p[0b011] * p[0b110] - p[0b010] * p[0b111], p[0b001] * p[0b100] + p[0b101] * (sum(p[1:]) - 1)]
    return _same_ideal(ideal, printed, f", with p indexed by ({', '.join(nodes)}); the slide says (X, Y, Z)")


def four_events(poset: Poset) -> Finding:
    network = ConjunctiveNetwork(poset)
    a, b, c, d = network.theta
    printed = {
        "0000": (1 - a) * (1 - b),
        "0100": (1 - a) * b * (1 - d),
        "0101": (1 - a) * b * d,
        "1000": a * (1 - b),
        "1100": a * b * (1 - c) * (1 - d),
        "1101": a * b * (1 - c) * d,
        "1110": a * b * c * (1 - d),
        "1111": a * b * c * d,
    }
    found = dict(zip(network.genotypes, network.parametrisation().values(), strict=True))
    agree = sum(sympy.expand(found.get(genotype, 0) - value) == 0 for genotype, value in printed.items())
    computed = f"the network {', '.join(f'{lower} < {upper}' for lower, upper in poset.covers)}"
    return Finding(agree == len(found) == 8, computed, f"{len(found)} genotypes; {agree} probabilities agree")


def makes_monomials(network: ConjunctiveNetwork, p: Mapping[Any, Any]) -> bool:
    """Whether the change of coordinates takes p to the products of parameters, and those back to p."""
    ring = sympy.ring(network.theta, sympy.ZZ)[0]
    values = [ring.from_expr(value) for value in p.values()]
    monomials = [ring({tuple(map(int, genotype)): 1}) for genotype in network.genotypes]
    return list(network.to_q(values)) == monomials and list(network.to_p(monomials)) == values


def is_reduced_toric_basis(network: ConjunctiveNetwork, binomials: Iterable[Binomial]) -> bool:
    return set(binomials) == set(network.toric_model().ideal("native").groebner_basis("grevlex"))


def has_stated_form(network: ConjunctiveNetwork, basis: PolynomialIdeal) -> bool:
    """Whether the basis vanishes on the model, and leads with the empty genotype's p and each p_g p_h."""
    p = dict(zip(network.poset.ideals(), network.variables(), strict=True))
    stated = [p[frozenset()], *(p[g] * p[h] for g, h in combinations(p, 2) if not (g <= h or h <= g))]
    leading = basis.leading_monomials
    return len(leading) == len(stated) and set(leading) == set(stated) and basis.vanishes_on(network.parametrisation())


def is_eliminated_basis(network: ConjunctiveNetwork, basis: PolynomialIdeal, budget: Budget) -> bool:
    eliminated = step(budget, implicitize, network.parametrisation(), "macaulay2")
    return {frozenset(f.items()) for f in basis.polynomials} == {frozenset(f.items()) for f in eliminated.polynomials}


STATEMENTS = (
    Statement("slides-lattices", "Every distributive lattice is J(P) for a poset P", (6,), _distributive_lattices),
    Statement(
        "slides-irreducibles",
        "The meet-irreducible elements of J(P) form P",
        (5,),
        _on_every_poset("J(P) and its irreducibles", lambda net, _: represents(net.poset.ideal_lattice(), net.poset)),
    ),
    Statement("slides-independence", "Independence is cut out by the determinant", (2,), _independence),
    Statement(
        "slides-markov-chain", "The ideal of the chain X, Z, Y", (3,), lambda _, budget: markov_chain("XZY", budget)
    ),
    Statement(
        "slides-network",
        "The eight probabilities of the four-event network",
        (4,),
        lambda *_: four_events(Poset([(1, 3), (2, 3), (2, 4)], [1, 2, 3, 4])),
    ),
    Statement(
        "slides-moebius",
        "In the q coordinates a conjunctive network is toric",
        (5,),
        _on_every_poset("both changes of coordinates", lambda net, _: makes_monomials(net, net.parametrisation())),
    ),
    Statement(
        "slides-hibi",
        "Hibi's binomials are the Gröbner basis in the q coordinates",
        (5,),
        _on_every_poset("the engine's reduced basis", lambda net, _: is_reduced_toric_basis(net, net.hibi_basis())),
    ),
    Statement(
        "slides-groebner",
        "The basis in the p coordinates vanishes on the model and has the stated leading terms",
        (5,),
        _on_every_poset(
            "the homogeneous and the reduced basis",
            lambda net, _: all(has_stated_form(net, net.groebner_basis(reduced=form)) for form in (False, True)),
        ),
    ),
    Statement(
        "slides-elimination",
        "That basis, once reduced (as printed it is not), is the reduced Gröbner basis of the ideal",
        (4,),
        _on_every_poset(
            "elimination in Macaulay2", lambda net, budget: is_eliminated_basis(net, net.groebner_basis(), budget)
        ),
    ),
)
