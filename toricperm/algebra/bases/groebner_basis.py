"""Term orders as users name them, and the Gröbner basis for one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from toricperm._core.wording import counted
from toricperm._io.archive import storable
from toricperm.algebra.bases.move_set import MoveSet, saved_as
from toricperm.algebra.design import Design, design_of, integers_by_outcome, labelled_moves, matched
from toricperm.data.matrices import integer_array
from toricperm.errors import InputError
from toricperm_backends import selection
from toricperm_backends.budget import Budget
from toricperm_backends.sparse_rows import SparseRows

_IN_MACAULAY2 = {"grevlex": "GRevLex", "grlex": "GLex", "lex": "Lex"}


@storable("term order")
@dataclass(frozen=True)
class TermOrder:
    """The order of the monomials for a Gröbner basis.

    Attributes
    ----------
    name : str
        ``grevlex``, ``grlex``, ``lex`` or ``weighted``.
    weights : SparseRows
        With the columns arranged as `variables`, monomials are compared by each row in turn, and then reverse
        lexicographically.
    variables : tuple of int
        The columns, counted from 0, from the largest variable to the smallest.

    Examples
    --------
    >>> import toricperm as tp
    >>> order = tp.ToricIdeal([[1, 2, 3]]).groebner_basis("lex", [2, 0, 1]).order
    >>> order.name, order.variables
    ('lex', (2, 0, 1))
    """

    name: str
    weights: SparseRows
    variables: tuple[int, ...]


def _weight_rows(given: Any, source: Design) -> SparseRows:
    """Take rows of weights, or else one weight for each outcome."""
    width = source.design.width
    if np.shape(given if hasattr(given, "shape") else np.asarray(given, object))[1:] == (width,):
        return matched(labelled_moves(given, width, "the weights"), source.outcomes, "the weights").moves
    return SparseRows.from_dense(integers_by_outcome(source, given, "a row of weights", "a weight")[None])


def term_order(order: Any, variables: Sequence[int] | None, source: Design) -> TermOrder:
    """Take grevlex, grlex, lex, or weights by outcome, whose ties grevlex breaks."""
    width = source.design.width
    columns, ones = np.arange(width), np.ones(width, np.int64)
    listed = columns if variables is None else integer_array(variables, "variables")
    if listed.shape != (width,) or not np.array_equal(np.sort(listed), columns):
        raise InputError(f"variables must list each column from 0 to {width - 1} once, the largest first")
    total, each = SparseRows.from_dense(ones[None]), SparseRows.from_entries(columns, columns, ones, (width, width))
    if isinstance(order, str):
        named = {"grevlex": [total], "grlex": [total, each], "lex": [each]}
        if (name := order.lower()) not in named:
            raise InputError(f"there is no term order {order!r}; use {', '.join(named)} or integer weights")
        rows = named[name]
    else:
        weights = _weight_rows(order, source)
        if (weights.values < 0).any():
            raise InputError("the weights of a term order must not be negative")
        name, rows = "weighted", [weights.renumbered(np.argsort(listed)), total]
    return TermOrder(name, SparseRows.stack(rows), tuple(listed.tolist()))


@saved_as("Gröbner basis")
@dataclass(frozen=True, repr=False, eq=False)
class GroebnerBasis(MoveSet):
    """The reduced Gröbner basis of a toric ideal. The first monomial of each binomial is its leading term.

    `ToricIdeal.groebner_basis` returns one. It has the members of a `MoveSet`, and its Macaulay2 script defines a
    ring with the same order.

    Attributes
    ----------
    order : TermOrder
        The order of the monomials.

    Examples
    --------
    >>> import toricperm as tp
    >>> list(tp.ToricIdeal([[2, 3]]).groebner_basis("lex", variables=[1, 0]))
    [x[2]^2 - x[1]^3]
    """

    order: TermOrder

    @property
    def title(self) -> str:
        """One line that says what the moves are."""
        return f"Reduced Gröbner basis in {self.order.name} order: {counted(len(self), 'binomial')}"

    def _macaulay2_ring(self) -> str:
        if (order := _IN_MACAULAY2.get(self.order.name)) is None:
            # The last row is the total degree, with which GRevLex begins.
            rows = self.order.weights.to_dense()[:-1]
            if rows.max(initial=0) >= 2**31:
                raise InputError("Macaulay2 holds weights in 32 bits, and those of this order are too large for that")
            weights = ["Weights => {" + ", ".join(map(str, row)) + "}" for row in rows.tolist()]
            order = "{" + ", ".join([*weights, "GRevLex"]) + "}"
        return f"QQ[{', '.join(f'x_{column + 1}' for column in self.order.variables)}, MonomialOrder => {order}]"


def find_groebner_basis(generators: MoveSet, order: TermOrder, budget: Budget, backend: str = "auto") -> GroebnerBasis:
    """Return the reduced Gröbner basis of the toric ideal that a complete Markov basis generates."""
    matrix, place = design_of(generators).design, np.argsort(order.variables)
    moves = generators.moves.renumbered(place)
    found, used = selection.groebner(matrix.renumbered(place), moves, order.weights, budget, backend)
    moves = found.renumbered(np.array(order.variables))
    return GroebnerBasis(moves, generators.labels, used.name, used.version(), order, design=matrix)
