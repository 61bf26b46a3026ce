"""A lower bound on the degree of every Markov basis, with its certificate."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from toricperm._core.display import Summarised, Summary
from toricperm._core.types import FilePath
from toricperm._core.wording import counted
from toricperm._io.archive import storable
from toricperm._io.spreadsheets import save_result
from toricperm.algebra.bases.binomial import Binomial
from toricperm_backends.sparse_rows import Array, SparseRows


@storable("degree bound")
@dataclass(frozen=True, repr=False)
class DegreeBound(Summarised):
    """A move of high degree that a Markov basis needs, and the fibre that shows it. `degree_bound` returns one.

    The fibre falls into components that share no outcome. So every Markov basis has a move of at least this degree.

    Attributes
    ----------
    labels : sequence
        The outcome that each column stands for.
    points : SparseRows
        Every point of the fibre, one a row. `fibre` gives them as an array. The move is the first less the second.
    components : tuple of int
        The component of each point, numbered from 0.
    weights : tuple of int
        A weight for each row of the matrix. The fibre's columns weigh 0 and no column weighs less, so the fibre lies
        on the face of the columns that weigh 0.
    exact : bool
        Whether it is proved that some Markov basis has no higher degree.
    grounds : str
        Why the bound is exact, or that it is only a lower bound.
    faces : int
        How many faces were searched.
    seed : int
        With `faces`, it repeats the search.

    Examples
    --------
    >>> import toricperm as tp
    >>> found = tp.degree_bound(tp.model("birkhoff", 3))
    >>> found.degree, found.exact, found.fibre.tolist()
    (3, True, [[0, 1, 1, 0, 0, 1], [1, 0, 0, 1, 1, 0]])
    """

    labels: Sequence[Any]
    points: SparseRows
    components: tuple[int, ...]
    weights: tuple[int, ...]
    exact: bool
    grounds: str
    faces: int
    seed: int

    @property
    def move(self) -> Binomial | None:
        """The move, or None if none was found."""
        if not len(self.points):
            return None
        plus, minus = self.points.take(np.arange(2)).to_dense()
        return Binomial.from_move(plus - minus, self.labels)

    @property
    def degree(self) -> int:
        """The degree of the move, which is that of its larger side, or 0 without one."""
        return int(self.points.row(0)[1].sum(dtype=object)) if len(self.points) else 0

    @property
    def fibre(self) -> Array:
        """Every point of the move's fibre, one a row."""
        return self.points.to_dense()

    def to_dict(self) -> dict[str, Any]:
        """Return the result as ``toricperm degree --json`` prints it."""
        record = {"degree": self.degree, "move": self.move and self.move.to_array().tolist(), "exact": self.exact}
        record |= {"grounds": self.grounds, "fibre": self.fibre.tolist(), "components": list(self.components)}
        return record | {"weights": list(self.weights), "faces": self.faces, "seed": self.seed}

    def _table(self) -> dict[str, Sequence[Any]]:
        used = np.unique(self.points.columns)
        points = enumerate(zip(self.fibre[:, used].tolist(), self.components, strict=True))
        counts = {f"point {k + 1}, component {component}": point for k, (point, component) in points}
        return {"outcome": [str(self.labels[column]) for column in used.tolist()], **counts}

    def save(self, path: FilePath) -> Path:
        """Write the result to `path`, and return the file written. A ``.csv`` or ``.xlsx`` file holds the fibre."""
        return save_result(path, self, self.to_dict, self._table, lambda: {"fibre": self._table()})

    def summary(self) -> Summary:
        """Return what the result prints."""
        facts = [("grounds", self.grounds), ("search", f"{counted(self.faces, 'face')}, seed {self.seed}")]
        if (move := self.move) is None:
            return Summary("No move is needed" if self.exact else "No needed move was found", facts)
        parts = f"{counted(len(self.points), 'point')} in {len(set(self.components))} components"
        title = f"Markov degree: {'exactly' if self.exact else 'at least'} {self.degree:,}"
        return Summary(title, [("move", move.shortened()), ("its fibre", parts), *facts])
