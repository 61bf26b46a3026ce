"""A lattice, which stands wherever a matrix stands for its kernel."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from math import prod
from typing import Any

import numpy as np

from toricperm._core.display import ROWS_SHOWN, Summarised, Summary
from toricperm._core.types import Vector
from toricperm._core.wording import counted, format_count, listing, shortened
from toricperm._io.archive import builds
from toricperm.algebra.design import (
    BareMatrix,
    Design,
    MatrixOrModel,
    design_of,
    distinct_names,
    integers_by_outcome,
    numbers,
)
from toricperm.data.matrices import MatrixLike, labelled
from toricperm.errors import InputError
from toricperm_backends.linalg.lattice import hermite_form
from toricperm_backends.linalg.projection import Projection
from toricperm_backends.linalg.sublattice import Sublattice
from toricperm_backends.sparse_rows import Array, SparseRows


def _free_columns(free: Iterable[int | str], labels: Sequence[Any]) -> tuple[int, ...]:
    if isinstance(free, str) or not isinstance(free, Iterable):
        raise InputError(f"free must be a list of columns, such as [0, 2], not {free!r:.60}")
    names, columns = {str(label): column for column, label in enumerate(labels)}, set()
    for entry in free:
        if isinstance(entry, int | np.integer) and not isinstance(entry, bool) and 0 <= entry < len(labels):
            columns.add(int(entry))
        elif isinstance(entry, str) and entry in names and not isinstance(labels, range):
            columns.add(names[entry])
        else:
            raise InputError(f"a free variable is a column from 0 to {len(labels) - 1}, or its name, not {entry!r:.60}")
    return tuple(sorted(columns))


class Lattice(Summarised):
    """The integer combinations of some vectors. It can be passed in place of a matrix, which stands for its kernel.

    A fibre is a set of non-negative integer vectors that differ by vectors of the lattice. The lattice need not be
    saturated, and then it is the kernel of no matrix. ``u in lattice`` tests a vector.

    Parameters
    ----------
    generators : matrix
        One vector a row, or a basis. They need not be independent. The column names of a data frame name the variables.
    free : iterable of int or str, optional
        The variables that may be negative in a fibre, as columns counted from 0, or by name.

    Attributes
    ----------
    labels : sequence
        The name of each variable.
    free : tuple of int
        The columns of the free variables.

    Examples
    --------
    >>> import toricperm as tp
    >>> lattice = tp.Lattice([[2, -2, 0], [0, 1, -1], [2, 0, -2]])
    >>> lattice.rank, lattice.index, [1, -1, 0] in lattice
    (2, 2, False)
    >>> list(tp.markov_basis(lattice))
    [x[2] - x[3], x[1]^2 - x[2]^2]
    """

    labels: Sequence[Any]
    free: tuple[int, ...]
    _group: Sublattice
    # The matrix whose rows a right-hand side refers to, if the lattice was given as its kernel.
    _matrix: Design | None = None

    def __init__(self, generators: MatrixLike, free: Iterable[int | str] = ()) -> None:
        given: Any = generators
        is_basis = isinstance(getattr(given, "moves", None), SparseRows)
        table = labelled(given.moves if is_basis else given, "the generators")
        self.labels = given.labels if is_basis else distinct_names(table) or numbers(table.numbers.width)
        self.free = _free_columns(free, self.labels)
        self._group = Sublattice.generated_by(table.numbers)

    @classmethod
    def _of(cls, group: Sublattice, labels: Sequence[Any], free: tuple[int, ...] = ()) -> Lattice:
        lattice = cls.__new__(cls)
        lattice._group, lattice.labels, lattice.free = group, labels, free
        return lattice

    @classmethod
    def kernel(cls, matrix: MatrixOrModel, free: Iterable[int | str] = ()) -> Lattice:
        """Return the lattice of the integer vectors that a matrix sends to zero.

        Parameters
        ----------
        matrix : matrix or model
            As for `markov_basis`.
        free : iterable of int or str, optional
            The variables that may be negative in a fibre.
        """
        source = design_of(matrix)
        lattice = cls._of(Sublattice.kernel(source.design), source.outcomes, _free_columns(free, source.outcomes))
        lattice._matrix = source
        return lattice

    @property
    def width(self) -> int:
        """The number of variables."""
        return self._group.width

    @property
    def basis(self) -> Array:
        """Short independent vectors that generate the lattice, one a row."""
        return self._group.basis.copy()

    @property
    def rank(self) -> int:
        """The number of vectors in a basis."""
        return len(self._hermite_form)

    @property
    def is_saturated(self) -> bool:
        """Whether the lattice holds every integer vector of which it holds a multiple. It is then a kernel."""
        return self._group.is_saturated

    @property
    def index(self) -> int:
        """The index of the lattice in its saturation."""
        ours, whole = (prod(int(row[row != 0][0]) for row in each._hermite_form) for each in (self, self.saturation()))
        return ours // whole

    def saturation(self) -> Lattice:
        """Return the lattice of all the integer vectors in the span of this one."""
        return self._of(Sublattice.kernel(self._group.equations), self.labels, self.free)

    @property
    def design(self) -> SparseRows:
        """A matrix with the same fibres. There is none, and this is an error, unless the lattice is a plain kernel."""
        if self.free:
            raise InputError("this takes no free variables, and the lattice has some")
        if not self.is_saturated:
            raise InputError(
                f"this needs a matrix, and the lattice is the kernel of none: it has index {format_count(self.index)} "
                "in its saturation, which `saturation()` returns"
            )
        return self._group.equations

    @property
    def _is_plain(self) -> bool:
        """Whether a matrix says all that the lattice does."""
        return self.is_saturated and not self.free

    @property
    def _home(self) -> dict[str, Any]:
        """The field by which a `MoveSet` records that its moves are of this lattice."""
        return {"design": self._group.equations} if self._is_plain else {"lattice": self}

    @cached_property
    def _projection(self) -> Projection:
        return Projection(self._group, self.free)

    @property
    def _columns(self) -> Design:
        """The names of the variables, for matching vectors to them, with the matrix of the saturation."""
        return self._matrix or BareMatrix(self._group.equations, self.labels, numbers(len(self._group.equations)))

    @cached_property
    def _hermite_form(self) -> Array:
        return hermite_form(self._group.triangular_basis())

    def __contains__(self, vector: Vector) -> bool:
        entries = integers_by_outcome(self._columns, vector, "a vector", "an entry")
        return bool(self._group.contains(SparseRows.from_dense(entries[None]))[0])

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Lattice)
            and (self.free, list(self.labels)) == (other.free, list(other.labels))
            and np.array_equal(self._hermite_form, other._hermite_form)
        )

    def __hash__(self) -> int:
        return hash((self.width, self.free))

    def _stored(self) -> tuple[str, dict[str, Any]]:
        group = self._group
        conditions = {"equations": group.equations, "congruences": group.congruences, "moduli": group.moduli}
        return "lattice", conditions | {"labels": self.labels, "free": self.free}

    def summary(self) -> Summary:
        """Return what the lattice prints."""
        facts = [("saturated", "yes" if self.is_saturated else f"no; its index is {format_count(self.index)}")]
        if self.free:
            facts.append(("free", listing(self.labels[column] for column in self.free)))
        rows = [[shortened(" ".join(map(str, row)))] for row in self._group.basis[:ROWS_SHOWN].tolist()]
        title = f"Lattice of rank {self.rank} in {counted(self.width, 'variable')}"
        return Summary(title, facts, rows=rows, omitted=self.rank - len(rows))


@builds("lattice")
def _loaded(
    equations: SparseRows, congruences: SparseRows, moduli: tuple[int, ...], labels: Sequence[Any], free: Iterable[int]
) -> Lattice:
    if not equations.width == congruences.width == len(labels) or len(moduli) != len(congruences) or 0 in moduli:
        raise ValueError("the conditions of the lattice do not fit together")
    return Lattice._of(Sublattice(equations, congruences, moduli), labels, _free_columns(free, labels))


def special_lattice(source: Any) -> Lattice | None:
    """Return the lattice of a lattice, a basis or an ideal, if no matrix can stand for it."""
    # A model's attribute of that name is a lattice of sets, and a data frame's may be a column.
    has_other = hasattr(source, "known_results") or hasattr(source, "iloc")
    lattice = source if has_other else getattr(source, "lattice", source)
    return lattice if isinstance(lattice, Lattice) and not lattice._is_plain else None


def lattice_of(source: MatrixOrModel) -> Lattice:
    """Take a lattice as it is, and a matrix or a model as its kernel."""
    return source if isinstance(source, Lattice) else special_lattice(source) or Lattice.kernel(source)


def columns_of(source: MatrixOrModel) -> Design:
    """Return what vectors and moves are matched to: the model or matrix, or that of a lattice's saturation."""
    lattice = source if isinstance(source, Lattice) else special_lattice(source)
    return design_of(source) if lattice is None else lattice._columns
