"""Toric models that hold their matrix as it was given."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

from toricperm._core.checks import as_list
from toricperm._io.archive import builds
from toricperm.data.matrices import MatrixLike, labelled
from toricperm.errors import InputError
from toricperm.models.base import ToricModel
from toricperm.models.ranking_model import RankingModel
from toricperm_backends.sparse_rows import SparseRows


class GivenMatrix:
    """Reads the name, statistics and design of a model from these fields, which the model declares."""

    rows: SparseRows
    row_labels: Sequence[str]
    title: str

    @property
    def name(self) -> str:
        """What results call the model."""
        return self.title

    @property
    def statistics(self) -> Sequence[str]:
        """What the rows count."""
        return self.row_labels

    @property
    def design(self) -> SparseRows:
        """The matrix, exactly."""
        return self.rows


@builds("matrix model")
@dataclass(frozen=True, repr=False)
class MatrixModel(GivenMatrix, ToricModel):
    """The toric model of any integer matrix. `matrix_model` makes one.

    Attributes
    ----------
    rows, column_labels, row_labels, title : object
        What it was made from. They are also its `design`, `outcomes`, `statistics` and `name`.

    Examples
    --------
    >>> import toricperm as tp
    >>> tp.matrix_model([[1, 1, 1], [0, 1, 2]]).statistics
    ('row 1', 'row 2')
    """

    rows: SparseRows
    column_labels: Sequence[Hashable]
    row_labels: Sequence[str]
    title: str

    @property
    def outcomes(self) -> Sequence[Hashable]:
        """What the columns stand for."""
        return self.column_labels


@builds("listed model")
@dataclass(frozen=True, repr=False)
class ListedModel(GivenMatrix, RankingModel):
    """A model of orderings that holds a column for each, in lexicographic order."""

    rows: SparseRows
    row_labels: Sequence[str] = field(compare=False)
    title: str


def _in_place_of(own: Sequence[str], names: Sequence[Any]) -> tuple[Any, ...]:
    """New names replace a data frame's. Its own names in another order would label the wrong numbers."""
    if sorted(own) == sorted(texts := list(map(str, names))) and list(own) != texts:
        raise InputError("the data frame has these names in another order; reorder the frame, or leave the names out")
    return tuple(names)


def matrix_model(
    matrix: MatrixLike,
    outcomes: Sequence[Hashable] | None = None,
    statistics: Sequence[str] | None = None,
    name: str = "matrix",
) -> MatrixModel:
    """Return the toric model whose statistics are the rows of a matrix, and whose outcomes are its columns.

    Parameters
    ----------
    matrix : nested lists, or a numpy, scipy, pandas or sympy matrix
        Integers of any sign and size. A data frame's labels name the outcomes and the statistics.
    outcomes : list, optional
        A name for each column. By default they are numbered from 1.
    statistics : list of str, optional
        A name for each row.
    name : str
        What results call the model.

    Returns
    -------
    MatrixModel
        The model.

    Examples
    --------
    >>> import toricperm as tp
    >>> hardy_weinberg = tp.matrix_model([[2, 1, 0], [0, 1, 2]], outcomes=["AA", "Aa", "aa"])
    >>> hardy_weinberg.markov_basis()[0]
    x[AA]*x[aa] - x[Aa]^2
    """
    table = labelled(matrix)
    rows = table.numbers
    if outcomes is None:
        columns: Sequence[Hashable] = table.column_names or range(1, rows.width + 1)
    else:
        columns = _in_place_of(table.column_names, as_list(outcomes, "the outcomes"))
    if statistics is None:
        labels = table.row_names or tuple(f"row {row + 1}" for row in range(len(rows)))
    else:
        labels = _in_place_of(table.row_names, as_list(statistics, "the statistics"))
    if len(columns) != rows.width:
        raise InputError(f"the matrix has {rows.width} columns, but {len(columns)} outcomes are named")
    if len(labels) != len(rows):
        raise InputError(f"the matrix has {len(rows)} rows, but {len(labels)} statistics are named")
    if not isinstance(columns, range) and len(set(map(str, columns))) < len(columns):
        raise InputError("two outcomes have the same name")
    return MatrixModel(rows, columns, labels, name)
