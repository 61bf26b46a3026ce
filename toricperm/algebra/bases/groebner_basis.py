"""A Gröbner basis, and its term order."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from toricperm._core.types import FilePath
from toricperm._core.wording import counted
from toricperm._io.archive import storable
from toricperm._io.text_files import file_path
from toricperm.algebra.bases import partial_files
from toricperm.algebra.bases.lattice import lattice_of
from toricperm.algebra.bases.move_set import MoveSet, saved_as
from toricperm.algebra.bases.term_order import order_rows
from toricperm.algebra.design import MatrixOrModel
from toricperm.errors import InputError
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
        ``grevlex``, ``grlex``, ``lex``, ``weighted`` or ``4ti2``.
    weights : SparseRows
        With the columns arranged as `variables`, monomials are compared by each row in turn, and then reverse
        lexicographically.
    variables : tuple of int
        The columns, counted from 0, from the largest variable to the smallest. Free variables are left out.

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


def term_order(
    order: Any, variables: Sequence[int] | None, matrix: MatrixOrModel, budget: Budget, ties: str = "grevlex"
) -> TermOrder:
    """Take the name of an order, or weights by outcome with a rule for their ties."""
    lattice = lattice_of(matrix)
    name, rows, listed = order_rows(order, variables, ties, lattice, budget)
    return TermOrder(name, rows, tuple(lattice._projection.signed[listed].tolist()))


@saved_as("Gröbner basis")
@dataclass(frozen=True, repr=False, eq=False)
class GroebnerBasis(MoveSet):
    """The reduced Gröbner basis of a toric or lattice ideal. The first monomial of each binomial is its leading term.

    `groebner_basis` returns one. It has the members of a `MoveSet`, and its Macaulay2 script defines a ring
    with the same order.

    Attributes
    ----------
    order : TermOrder
        The order of the monomials.
    scope : str
        The fibres for which the basis was truncated. It is empty for a whole basis.

    Examples
    --------
    >>> import toricperm as tp
    >>> list(tp.ToricIdeal([[2, 3]]).groebner_basis("lex", variables=[1, 0]))
    [x[2]^2 - x[1]^3]
    """

    order: TermOrder
    scope: str = ""

    @property
    def complete(self) -> bool:
        """Whether the moves serve every fibre."""
        return not self.scope

    @property
    def title(self) -> str:
        """One line that says what the moves are."""
        cut = f", TRUNCATED to {self.scope}" if self.scope else ""
        return f"Reduced Gröbner basis in {self.order.name} order{cut}: {counted(len(self), 'binomial')}"

    def to_dict(self) -> dict[str, Any]:
        """Return what is known of the moves, as ``toricperm groebner --json`` prints it."""
        record = super().to_dict() | {"complete": self.complete, "order": self.order.name}
        return record if self.complete else record | {"truncated": True, "scope": self.scope}

    def save(self, path: FilePath) -> Path:
        """Write the moves as `MoveSet.save` does, and return the file written.

        A truncated basis gets ``.partial`` added to the name, and replaces no earlier such file.

        Parameters
        ----------
        path : str or path
            Its ending names the format.
        """
        if self.complete:
            return self._write(file_path(path))
        return partial_files.write_beside(partial_files.partial_name(file_path(path)), self._write)

    def _macaulay2_ring(self) -> str:
        if (order := _IN_MACAULAY2.get(self.order.name)) is None:
            # The last row is positive, and is the degree with which GRevLex begins.
            rows = self.order.weights.to_dense()
            if rows.max(initial=0) >= 2**31:
                raise InputError("Macaulay2 holds weights in 32 bits, and those of this order are too large for that")
            *first, last = ("{" + ", ".join(map(str, row)) + "}" for row in rows.tolist())
            ties = "GRevLex" if (rows[-1] == 1).all() else f"GRevLex => {last}"
            order = "{" + ", ".join([*(f"Weights => {row}" for row in first), ties]) + "}"
        return f"QQ[{', '.join(f'x_{column + 1}' for column in self.order.variables)}, MonomialOrder => {order}]"
