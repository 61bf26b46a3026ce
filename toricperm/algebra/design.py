"""A design matrix with named columns, as a model or a bare matrix gives it, and the vectors and moves that go with it.

A public function resolves its arguments here, once. Whatever has labels is matched to the columns by those labels.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, Protocol, SupportsInt

import numpy as np

from toricperm._core.types import FilePath, PandasObject, Vector
from toricperm._io.archive import storable
from toricperm.algebra.bases.binomial import Binomial
from toricperm.data.labels import in_outcome_order, label_positions
from toricperm.data.matrices import LabelledMatrix, MatrixLike, as_rows, integer_array, labelled
from toricperm.errors import InputError
from toricperm_backends.budget import Budget
from toricperm_backends.interface import Generators
from toricperm_backends.sparse_rows import Array, SparseRows, exact_array


@dataclass(frozen=True)
class KnownResults:
    """Theorems that the backend `auto` uses and quotes.

    `closed_form(max_degree, budget)` writes a checked minimal basis down. No minimal generator has a degree
    above `degree_bound`, on `degree_grounds`.
    """

    closed_form: Callable[[int | None, Budget], Generators | None] | None = None
    degree_bound: int | None = None
    degree_grounds: str = ""


class HasDesign(Protocol):
    """A toric model, a lattice, a basis or an ideal."""

    @property
    def design(self) -> SparseRows | None: ...


class Design(Protocol):
    """What algebra needs of a model. `outcomes` name the columns, and are a range if these are only numbered."""

    @property
    def design(self) -> SparseRows: ...

    @property
    def outcomes(self) -> Sequence[Any]: ...

    @property
    def statistics(self) -> Sequence[Any]: ...

    def known_results(self) -> KnownResults: ...


MatrixOrModel = MatrixLike | HasDesign
MovesLike = MatrixLike | Iterable[Binomial] | FilePath
"""A basis, binomials, a matrix with one move a row, or the name of a file of moves."""
ByOutcome = Vector | Sequence[Vector] | Mapping[Any, SupportsInt] | PandasObject
"""An integer for each outcome: by position, by label, or as a table of the model's shape."""


@storable("bare matrix")
@dataclass(frozen=True)
class BareMatrix:
    """A matrix that no theory is known of."""

    design: SparseRows
    outcomes: Sequence[Any]
    statistics: Sequence[Any]

    def known_results(self) -> KnownResults:
        return KnownResults()


def numbers(count: int) -> range:
    """Return the labels of rows or columns that have no names."""
    return range(1, count + 1)


def distinct_names(table: LabelledMatrix) -> tuple[str, ...]:
    """Return the names of the columns, if there are any, and refuse a repeated one."""
    names = Counter(table.column_names)
    if len(names) < names.total():
        repeated, times = names.most_common(1)[0]
        raise InputError(f'{times} columns of the matrix are named "{repeated}"; give each column a name of its own')
    return table.column_names


def design_of(source: Any) -> Design:
    """Take a model as it is, a basis or an ideal as its matrix, and a matrix with any names that it has."""
    if hasattr(source, "known_results"):
        return source
    if not hasattr(source, "iloc") and hasattr(source, "design"):
        if getattr(source, "lattice", None) is not None:
            return design_of(source.lattice)
        if source.design is None:
            raise InputError("these moves were read without their matrix; pass the matrix itself")
        return BareMatrix(source.design, source.labels, numbers(len(source.design)))
    table = labelled(source)
    rows = table.numbers
    return BareMatrix(rows, distinct_names(table) or numbers(rows.width), table.row_names or numbers(len(rows)))


def column_count(source: Design) -> int:
    """Return the width of the matrix, without making a model list it."""
    return getattr(source, "outcome_count", None) or source.design.width


def with_ones(matrix: SparseRows) -> SparseRows:
    """Append the row that stands for the normalising constant of a probability model."""
    return SparseRows.stack([matrix, SparseRows.from_dense(np.ones((1, matrix.width), np.int64))])


def columns_at(matrix: SparseRows, columns: Array) -> SparseRows:
    """Return the matrix of these distinct columns, in this order."""
    position = np.full(matrix.width, -1)
    position[columns] = np.arange(len(columns))
    return matrix.where(position[matrix.columns] >= 0).renumbered(position, len(columns))


def flat_values(values: Any, count: int, what: str, of: str = "columns") -> list[Any]:
    """Take one row or one column of values. A table is refused, as nothing says how its cells are ordered."""
    array = values if isinstance(values, np.ndarray) else np.asarray(values, object)
    if not array.ndim or array.size != max(array.shape):
        given = f"a {' x '.join(map(str, array.shape))} table" if array.ndim else f"{values!r:.60}"
        raise InputError(f"{what} must be a flat list with an entry for each of the {count:,} {of}, not {given}")
    if array.size != count:
        raise InputError(f"{what} has {array.size:,} entries, but the matrix has {count:,} {of}")
    return list(np.ravel(array).tolist())


def by_outcome(source: Design, values: Any, what: str, each: str) -> list[Any]:
    """List values in the order of the columns. `what` names them all in a message, and `each` one of them."""
    labelled_or_table = isinstance(values, Mapping) or hasattr(values, "iloc") or hasattr(source, "shape")
    if labelled_or_table and hasattr(source, "arranged"):
        values = source.arranged(values, each)
    else:
        values = in_outcome_order(values, source.outcomes, each)
    return flat_values(values, source.design.width, what)


def integers_by_outcome(source: Design, values: Any, what: str, each: str) -> Array:
    return integer_array(by_outcome(source, values, what, each), what)


@dataclass(frozen=True)
class LabelledMoves:
    moves: SparseRows
    labels: Sequence[Any]


def labelled_moves(given: Any, width: int, what: str = "the moves") -> LabelledMoves:
    """Take a basis, any iterable of binomials, or a matrix with one move a row."""
    if isinstance(given, Iterator | list | tuple | set):
        given = iter(given)
        head = list(islice(given, 1))
        if head and isinstance(head[0], Binomial):
            return _from_binomials(chain(head, given), head[0].labels, width)
        given = [*head, *given]
        if any(isinstance(row, Mapping) or hasattr(row, "iloc") for row in given):
            raise InputError(f"{what} are a list of labelled rows; pass them as one data frame")
    if isinstance(getattr(given, "moves", None), SparseRows):
        return LabelledMoves(as_rows(given.moves, what, width), given.labels)
    table = labelled(given, what, width)
    return LabelledMoves(table.numbers, table.column_names or numbers(width))


def _from_binomials(binomials: Iterable[Binomial], labels: Sequence[Any], width: int) -> LabelledMoves:
    lengths, columns, values, alike = [], [], [], labels
    for binomial in binomials:
        if binomial.labels is not alike and list(map(str, alike := binomial.labels)) != list(map(str, labels)):
            raise InputError("the binomials do not all list the same variables in the same order")
        lengths.append(len(binomial.plus) + len(binomial.minus))
        for sign, side in ((1, binomial.plus), (-1, binomial.minus)):
            columns += [column for column, _ in side]
            values += [sign * power for _, power in side]
    if len(labels) != width:
        raise InputError(f"the binomials have {len(labels):,} variables, but the matrix has {width:,} columns")
    rows = np.repeat(np.arange(len(lengths)), lengths)
    moves = SparseRows.from_entries(rows, np.array(columns, int), exact_array(values), (len(lengths), width))
    return LabelledMoves(moves, labels)


def move_rows(moves: Any, width: int) -> SparseRows:
    """Return moves whose columns are known to be in the matrix's order."""
    return labelled_moves(moves, width).moves


def matched(given: LabelledMoves, outcomes: Sequence[Any], what: str = "the moves") -> LabelledMoves:
    """Put named columns in the order of the outcomes. If only one side has names, the order stays as it is.

    The result has the outcomes as its labels, unless only the moves have names.
    """
    if given.labels is outcomes or isinstance(given.labels, range):
        return LabelledMoves(given.moves, outcomes)
    names, width = list(map(str, given.labels)), given.moves.width
    # Columns that are headed by their numbers, from 1 or from 0, have no names either, but may be in any order.
    for known in (outcomes, numbers(width), range(width)):
        if sorted(names) == sorted(map(str, known)):
            break
    else:
        if isinstance(known := outcomes, range):
            return given
    try:
        positions = np.array(label_positions(names, known, "a column"))
    except InputError as error:
        raise InputError(f"in {what}, {error}") from None
    in_order = (positions == np.arange(width)).all()
    return LabelledMoves(given.moves if in_order else given.moves.renumbered(positions), outcomes)
