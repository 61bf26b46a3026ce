"""Grows random faces of high dimension with few relations. Their relations are long, and their bases cheap.

All this is in floating point, so a face is only proposed here. `certificate.py` confirms what is found on it.
"""

from dataclasses import dataclass

import numpy as np

from toricperm.algebra.design import columns_at
from toricperm.algebra.polyhedra.faces import proposed_face, unseen_rows
from toricperm_backends.budget import Budget
from toricperm_backends.linalg.tableau import scaled_rows
from toricperm_backends.sparse_rows import Array, SparseRows

# The next face is the best of some in random directions, and some that are aimed at long relations.
_RANDOM, _AIMED = 20, 10
# A relation counts for a face if its Euclidean length is above this, and else against it. A quadric has length 2.
_LONG = 3.0
_TOLERANCE = 1e-8


@dataclass(frozen=True)
class Cone:
    """A matrix with a positive grading. `points` has its columns as rows, scaled to degree 1, in orthonormal axes."""

    matrix: SparseRows
    scaled: Array
    points: Array

    @classmethod
    def of(cls, matrix: SparseRows, independent: Array, grading: Array) -> "Cone":
        scaled = scaled_rows(matrix.to_dense()) / scaled_rows(grading[None])
        return cls(matrix, scaled, np.linalg.qr(scaled[independent].T)[0])

    def grown(self, support: Array, relations: int, rng: np.random.Generator, budget: Budget) -> Array:
        """Return the columns of a proper face around `support` with about so many relations, less those in none."""
        try:
            with np.errstate(all="raise", under="ignore"):
                face = self._climbed(*self._smallest(support), relations, rng, budget)
        except (np.linalg.LinAlgError, FloatingPointError):
            return support[:0]
        columns = np.flatnonzero(face)
        axes, sizes, _ = np.linalg.svd(self.points[columns], full_matrices=False)
        return columns[np.square(axes[:, sizes > _TOLERANCE]).sum(axis=1) < 1 - _TOLERANCE]

    def _smallest(self, support: Array) -> tuple[Array, Array]:
        """Mark the smallest face around these columns, and return heights that are 0 on it and positive elsewhere."""
        marked = np.isin(np.arange(len(self.points)), support)
        if not len(support):
            return marked, np.ones(len(marked))
        heights = self.scaled[unseen_rows(self.matrix, marked)].sum(axis=0)
        face = heights == 0
        if face.sum() > len(support):
            if (found := proposed_face(self.scaled[:, face], marked[face])) is None:
                raise FloatingPointError
            within = found.exposing @ self.scaled
            heights = within + heights * (1 + (-within[~face] / heights[~face]).max(initial=0))
            face[face] = found.face
        return face, heights

    def _climbed(self, face: Array, heights: Array, most: int, rng: np.random.Generator, budget: Budget) -> Array:
        """Modulo a face, the other columns at height 1 span a polytope, whose vertices are the next larger faces."""
        _, sizes, axes = np.linalg.svd(self.points[face])
        rank, others = int((sizes > _TOLERANCE).sum()), np.flatnonzero(~face)
        heights, relations = heights[others], face.sum() - rank
        points = self.points[others] @ axes[rank:].T / heights[:, None]
        while points.shape[1] > 1:
            budget.check()
            points, heights = _centred(points, heights)
            # Points that agree in one random direction are the same point.
            keys = points @ rng.normal(size=points.shape[1])
            gains = self._gains(face, others, keys)
            promising = np.argsort(-gains)[: min(_AIMED, int((gains > 0).sum()))]
            aims = (points[promising] - points.mean(axis=0)).T
            levels = points @ np.hstack([aims, rng.normal(size=(points.shape[1], _RANDOM))])
            levels -= levels.mean(axis=0)
            vertices = abs(levels).argmax(axis=0)
            same = abs(keys - keys[vertices, None]) < _TOLERANCE
            # A direction must single out one point, or its face would be larger than it seems.
            sharp = (abs(levels - levels[vertices, range(len(vertices))]) < _TOLERANCE).sum(axis=0) == same.sum(axis=1)
            best = np.where(sharp, same @ gains, -np.inf).argmax()
            vertex, joining, level = vertices[best], same[best], levels[:, best]
            if relations and relations + joining.sum() - 1 > most:
                break
            face[others[joining]], relations = True, relations + joining.sum() - 1
            others, heights = others[~joining], 1 - level[~joining] / level[vertex]
            points = _modulo(points[~joining], points[vertex]) / heights[:, None]
        return face

    def _gains(self, face: Array, others: Array, keys: Array) -> Array:
        """Rate the relation that each column has, through the face, with the next column of the same key.

        Its length is taken modulo the face's own relations, so it is the factor by which their lattice gets sparser.
        """
        order, gains = np.argsort(keys), np.zeros(len(keys))
        if len(tied := np.flatnonzero(np.diff(keys[order]) < _TOLERANCE)):
            inside, pairs = self.points[face], self.points[others[order[[tied, tied + 1]]]]
            ridge = _TOLERANCE / 100 * np.eye(len(inside))
            weights = pairs @ np.linalg.solve(inside @ inside.T + ridge, inside).T
            shares = 1 / np.linalg.norm(pairs - weights @ inside, axis=2)
            shares /= shares.min(axis=0)
            relation = weights[0] * shares[0, :, None] - weights[1] * shares[1, :, None]
            squares = np.square(relation).sum(axis=1) + np.square(shares).sum(axis=0)
            gains[order[tied]] = np.log(squares / _LONG**2)
        return gains

    def restricted(self, columns: Array) -> SparseRows:
        return columns_at(self.matrix, columns).without_zero_rows()


def _centred(points: Array, heights: Array) -> tuple[Array, Array]:
    """Take a Newton step towards even heights, in orthonormal axes, so that rounding errors do not build up."""
    points = points @ np.linalg.inv(np.linalg.cholesky(points.T @ points)).T
    step = points @ (points.T @ (1 - heights))
    factors = 1 + step / (1 + max(0, -step.min()))
    return points / factors[:, None], heights * factors


def _modulo(points: Array, vertex: Array) -> Array:
    """Reflect `vertex` onto the first axis, and drop that."""
    mirror = vertex / np.linalg.norm(vertex)
    mirror[0] += np.copysign(1, mirror[0])
    return points[:, 1:] - np.outer(points @ mirror, mirror[1:] * (2 / (mirror @ mirror)))
