"""A model of orderings that is given by its matrix."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from toricperm.models.ranking_model import RankingModel
from toricperm_backends.sparse_rows import SparseRows


@dataclass(frozen=True, repr=False)
class ListedModel(RankingModel):
    """Holds a column for each ordering, in lexicographic order."""

    rows: SparseRows
    row_labels: Sequence[str] = field(compare=False)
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
