"""Whether the toric model F(M) holds its limits, and a matrix whose model does.

`limits` are `timeout`, `memory` and `progress`, as for `markov_basis`.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from toricperm._core.display import Summarised, Summary
from toricperm._core.limits import limited
from toricperm.algebra.arguments import design_of, with_ones
from toricperm.algebra.membership import Membership, exponent_matrix, feasible_hull, locate
from toricperm.algebra.polyhedra.cones import extreme_rays
from toricperm.algebra.polyhedra.faces import facial_set
from toricperm.algebra.polyhedra.hilbert_basis import hilbert_basis
from toricperm_backends.budget import Budget
from toricperm_backends.linalg.lattice import kernel_basis
from toricperm_backends.linalg.row_order import positions_in
from toricperm_backends.linalg.row_space import RowSpace
from toricperm_backends.sparse_rows import Array, SparseRows

_CHAINS_OF_FACES = 4


@dataclass(frozen=True, repr=False)
class Closedness(Summarised):
    """`witness` is a distribution in the closure and not in the model, if there is one."""

    is_closed: bool
    grounds: str
    witness: Membership | None = None

    def __bool__(self) -> bool:
        return self.is_closed

    def summary(self) -> Summary:
        facts = [("grounds", self.grounds)]
        if self.witness is not None:
            size = sum(p > 0 for p in self.witness.probabilities)
            facts.append(("witness", f"uniform on {size:,} outcomes; no parameters make {self.witness.forced} 0"))
        return Summary(f"The toric model is {'closed' if self.is_closed else 'not closed'}", facts)


def _sorted(rows: Array) -> Array:
    return rows[sorted(range(len(rows)), key=lambda row: rows[row].tolist(), reverse=True)]


def maximal_representation(source: Any, **limits: Any) -> Array:
    """Return Rapallo's M_max, whose toric model is the closure of this one.

    Its rows are the Hilbert basis of the non-negative integer vectors that are orthogonal to every move.
    """
    normals = RowSpace.of(with_ones(design_of(source))).kernel()
    lattice = kernel_basis(normals).to_dense() if len(normals) else np.eye(normals.width, dtype=np.int64)
    with limited(**limits) as budget:
        return _sorted(hilbert_basis(lattice, budget))


def facet_matrix(source: Any, **limits: Any) -> Array:
    """Return the rows of M_max that are facets of the polytope. They alone have the same toric model."""
    with limited(**limits) as budget:
        return _sorted(extreme_rays(RowSpace.of(with_ones(design_of(source))), budget))


def closedness(source: Any, **limits: Any) -> Closedness:
    """Decide whether F(M) is closed, which it is exactly if every face of M's polytope is M-feasible.

    That in turn says that the rows give all the facets: that the columns span every non-negative vector of
    their linear span. Most models that fail do so on a random face, so those are tried first.
    """
    matrix = exponent_matrix(source)
    full = with_ones(matrix)
    with limited(**limits) as budget:
        witness = _random_witness(source, matrix, budget)
        if witness is None:
            columns = full.transposed()
            rays = SparseRows.from_dense(extreme_rays(RowSpace.of(columns), budget))
            if (positions_in(columns, rays) >= 0).all():
                return Closedness(True, f"its rows alone cut out the polytope, with {len(rays):,} vertices")
            facets = extreme_rays(RowSpace.of(full), budget) == 0
            facet = next(facet for facet in facets if (feasible_hull(matrix, facet) != facet).any())
            witness = locate(source, facet.astype(int))
    return Closedness(False, "a face of the polytope is not feasible", witness)


def _random_witness(source: Any, matrix: SparseRows, budget: Budget) -> Membership | None:
    """Climb from a vertex by adding random columns, and look at each face on the way."""
    rng, full = np.random.default_rng(0), with_ones(matrix)
    for _ in range(_CHAINS_OF_FACES):
        face = np.zeros(matrix.width, bool)
        while not face.all():
            budget.check("looking for a face that is not feasible")
            face[rng.choice(np.flatnonzero(~face), 1 + face.sum() // 8)] = True
            face = facial_set(full, face)
            if (feasible_hull(matrix, face) != face).any():
                if (found := locate(source, face.astype(int))).status == "closure":
                    return found
                break
    return None
