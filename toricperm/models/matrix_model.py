"""The toric model of any integer matrix."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from toricperm._core.checks import as_list
from toricperm.data.matrices import as_rows
from toricperm.errors import InputError
from toricperm.models.base import ToricModel
from toricperm_backends.sparse_rows import SparseRows


class GivenMatrix:
    """Reads the name, statistics and design of a model from these fields, which the model declares."""

    rows: SparseRows
    row_labels: Sequence[str]
    title: str

    @property
    def name(self) -> str:
        return self.title

    @property
    def statistics(self) -> Sequence[str]:
        return self.row_labels

    @property
    def design(self) -> SparseRows:
        return self.rows


@dataclass(frozen=True, repr=False)
class MatrixModel(GivenMatrix, ToricModel):
    """A model that holds its matrix and labels as given."""

    rows: SparseRows
    column_labels: Sequence[Any]
    row_labels: Sequence[str]
    title: str

    @property
    def outcomes(self) -> Sequence[Any]:
        return self.column_labels


def matrix_model(
    matrix: Any, outcomes: Sequence[Any] | None = None, statistics: Sequence[str] | None = None, name: str = "matrix"
) -> MatrixModel:
    """Return the model whose statistics are the rows and whose outcomes, from 1, are the columns."""
    rows = as_rows(matrix)
    columns = range(1, rows.width + 1) if outcomes is None else tuple(as_list(outcomes, "the outcomes"))
    labels = tuple(f"row {row + 1}" for row in range(len(rows))) if statistics is None else tuple(statistics)
    if len(columns) != rows.width:
        raise InputError(f"the matrix has {rows.width} columns, but {len(columns)} outcomes are named")
    if len(labels) != len(rows):
        raise InputError(f"the matrix has {len(rows)} rows, but {len(labels)} statistics are named")
    if outcomes is not None and len(set(map(str, columns))) < len(columns):
        raise InputError("two outcomes have the same name")
    return MatrixModel(rows, columns, labels, name)
