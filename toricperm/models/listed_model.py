"""A model of orderings that is given by its matrix."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from toricperm.models.matrix_model import GivenMatrix
from toricperm.models.ranking_model import RankingModel
from toricperm_backends.sparse_rows import SparseRows


@dataclass(frozen=True, repr=False)
class ListedModel(GivenMatrix, RankingModel):
    """Holds a column for each ordering, in lexicographic order."""

    rows: SparseRows
    row_labels: Sequence[str] = field(compare=False)
    title: str
