"""The non-negative vectors of a subspace, exactly."""

import numpy as np

from toricperm_backends.budget import UNLIMITED, Budget
from toricperm_backends.linalg.row_space import RowSpace, exact_product, primitive
from toricperm_backends.linalg.tableau import scaled_rows
from toricperm_backends.sparse_rows import SAFE_INTEGER, Array, largest_entry

# Keeps the temporary arrays to some tens of megabytes, and the budget checked often.
_CELLS_A_BLOCK = 2**22
# While the rays are few, several are looked at together, which spares calls to numpy.
_FEW_RAYS = 1000
# So many rays rule out most of the pairs that are not adjacent.
_LIKELY_THIRDS = 48


def extreme_rays(space: RowSpace, budget: Budget) -> Array:
    """Return the primitive extreme rays of the cone of non-negative vectors in `space`, one a row.

    This is the double description method. The echelon basis spans the cone that is non-negative on the
    pivots; each other coordinate cuts it, and a new ray arises between each two adjacent rays on opposite
    sides.
    """
    rays = primitive(space.basis)
    imposed = np.isin(np.arange(space.width), space.pivots)
    for column in np.flatnonzero(~imposed):
        side = rays[:, column]
        if (side < 0).any():
            status = f"coordinate {imposed.sum():,} of {space.width:,}, {len(rays):,} rays"
            above, below = _adjacent_pairs(rays[:, imposed] == 0, side, space.dimension, budget, status)
            budget.reserve(40 * (len(rays) + len(above)) * space.width)
            if 2 * largest_entry(rays) ** 2 >= SAFE_INTEGER:
                rays = rays.astype(object)
            between = rays[below] * rays[above, column, None] - rays[above] * rays[below, column, None]
            rays = np.vstack([rays[side >= 0], primitive(between)])
        imposed[column] = True
    return primitive(rays)


def _adjacent_pairs(tight: Array, side: Array, dimension: int, budget: Budget, status: str) -> Array:
    """Two rays are adjacent if no third is zero wherever both are. Floats hold such counts exactly.

    Adjacent rays share many zeros, and so would a third. The rays that share the most are the likeliest thirds.
    """
    zeros, below = tight.astype(np.float32), np.flatnonzero(side < 0)
    pairs, step = [np.zeros((2, 0), np.int64)], max(1, _CELLS_A_BLOCK // max(zeros.shape))
    few = step if len(zeros) <= _FEW_RAYS else 1
    for block in np.split(below, range(step, len(below), step)):
        overlaps = zeros[block] @ zeros.T
        for start in range(0, len(block), few):
            budget.check(status)
            most = overlaps[start : start + few].max(axis=0)
            near = np.flatnonzero(most >= dimension - 2)
            above = near[side[near] > 0]
            second, first = np.nonzero(overlaps[start : start + few, above] >= dimension - 2)
            tried = np.stack([above[first], block[start + second]])
            if few == 1 and len(near) > _LIKELY_THIRDS:
                likely = near[np.argpartition(-most[near], _LIKELY_THIRDS)[:_LIKELY_THIRDS]]
                tried = _without_a_third(tried, zeros, likely)
            for piece in range(0, tried.shape[1], step):
                budget.check(status)
                pairs.append(_without_a_third(tried[:, piece : piece + step], zeros, near))
    return np.hstack(pairs)


def _without_a_third(pairs: Array, zeros: Array, thirds: Array) -> Array:
    shared = zeros[pairs[0]] * zeros[pairs[1]]
    holds = shared @ zeros[thirds].T == shared.sum(axis=1, keepdims=True)
    return pairs[:, ~(holds & (thirds != pairs[0, :, None]) & (thirds != pairs[1, :, None])).any(axis=1)]


def exposing_vector(space: RowSpace, support: Array) -> Array | None:
    """Look, in floats, for a vector of `space` that is 0 on the marked columns and positive elsewhere."""
    from toricperm.algebra.polyhedra.faces import proposed_face

    basis = scaled_rows(space.basis)
    proposal = proposed_face(basis, support)
    if proposal is None or (proposal.face != support).any():
        return None
    weights = proposal.exposing
    vanishing = space.vanishing_on(np.flatnonzero(support))
    for precision in (1, 2**10, 2**30):
        rounded = [round(value * precision) for value in (weights @ basis)[vanishing.pivots].tolist()]
        vector = exact_product(np.array([rounded], object), vanishing.basis)[0]
        if (vector[~support] > 0).all():
            return primitive(vector)
    return None


def escaping_move(space: RowSpace, support: Array) -> Array | None:
    """Look, in floats, for a short move that off the marked columns takes nothing and adds something."""
    from scipy.optimize import linprog

    basis = scaled_rows(space.basis)
    equations = np.vstack([basis, ~support])
    equations = np.hstack([equations, -equations[:, support]])
    solution = linprog(np.ones(equations.shape[1]), A_eq=equations, b_eq=np.eye(len(equations))[-1])
    if not solution.success:
        return None
    columns = np.unique(np.append(np.arange(space.width), np.flatnonzero(support))[solution.x > 0])
    for circuit in RowSpace.of(space.basis[:, columns]).kernel().to_dense():
        move = np.zeros(space.width, circuit.dtype)
        move[columns] = circuit
        for signed in (move, -move):
            if (signed[~support] >= 0).all() and signed[~support].any():
                return signed
    return None


def face_certificate(space: RowSpace, support: Array, budget: Budget = UNLIMITED) -> tuple[bool, Array]:
    """Say whether the marked columns are a face, with an exposing vector if so and an escaping move if not.

    Exactly one of the two exists (Stiemke's lemma). Linear programmes propose them and integers confirm them;
    where rounding defeats both, the rays of the cone decide.
    """
    if (move := escaping_move(space, support)) is not None:
        return False, move
    if (vector := exposing_vector(space, support)) is not None:
        return True, vector
    vanishing = space.vanishing_on(np.flatnonzero(support))
    vector = extreme_rays(vanishing, budget).astype(object).sum(axis=0)
    if (vector[~support] > 0).all():
        return True, primitive(vector)
    normals = RowSpace.of(RowSpace.of(vanishing.basis[:, ~support]).kernel())
    added = extreme_rays(normals, budget)[0]
    image = exact_product(space.basis[:, ~support], added[:, None])
    circuit = RowSpace.of(np.hstack([space.basis[:, support], image])).kernel().to_dense()[-1].astype(object)
    move = np.zeros(space.width, object)
    move[support], move[~support] = circuit[:-1], circuit[-1] * added.astype(object)
    return False, primitive(move)
