"""A criterion on the generators that makes the estimate rational: the analogue of eliminating simplicial vertices."""

from collections import defaultdict

import numpy as np

from toricperm._core.limits import limited
from toricperm._core.progress import Progress
from toricperm.algebra.design import MatrixOrModel, design_of
from toricperm.errors import InputError
from toricperm.models.containment import hierarchical_model_of, log_space
from toricperm.models.hierarchical import known_generators
from toricperm.models.ranking_model import RankingModel
from toricperm_backends.budget import Budget, require_memory
from toricperm_backends.linalg.row_order import distinct_rows
from toricperm_backends.sparse_rows import Array, SparseRows


def is_dismantlable(
    source: MatrixOrModel,
    *,
    timeout: float | None = None,
    memory: int | str | None = None,
    progress: bool | Progress | None = None,
) -> bool:
    """Say whether the classes of a model can be struck out one by one, which proves its estimate to be rational.

    A class is the set of outcomes that one statistic counts, and a cell is a set of outcomes that no class tells
    apart. A class can go, with its outcomes, if it is a single cell or has a twin: a disjoint class whose columns are
    its own plus a fixed vector, with cells of proportional sizes.

    Parameters
    ----------
    source : matrix or model
        Its entries are 0 and 1, as those of a hierarchical model of orderings or of a table are. A hierarchical
        model of orderings has the classes of all the generators that lie in it, whichever it was given by.
    timeout, memory, progress
        Limits on the run; see `markov_basis`.

    Returns
    -------
    bool
        Whether nothing is left in the end. For hierarchical models, it is a conjecture that no other estimate is
        rational.

    Examples
    --------
    >>> import toricperm as tp
    >>> tp.is_dismantlable(tp.model("L", 4)), tp.is_dismantlable(tp.model("bi-L", 4))
    (True, False)
    """
    with limited(timeout=timeout, memory=memory, progress=progress) as budget:
        if not core(design_of(source).design, budget).any():
            return True
        if not isinstance(source, RankingModel) or known_generators(source) is None:
            return False
        whole = hierarchical_model_of(log_space(source), source.n, budget)
        return whole is not None and not core(whole.design, budget).any()


def core(matrix: SparseRows, budget: Budget) -> Array:
    """Strike out classes while that keeps the ML degree, and mark the outcomes that are left."""
    if (matrix.values != 1).any():
        raise InputError("only a matrix of 0 and 1 has classes to strike out; `rational_mle` takes any matrix")
    require_memory(20 * len(matrix) * matrix.width, f"the classes of a {len(matrix):,} x {matrix.width:,} matrix")
    classes = matrix.to_dense().astype(bool)
    first, cell_of = distinct_rows(classes.T.astype(np.int64))
    cells, sizes, left = classes[:, first], np.bincount(cell_of), np.arange(len(first))
    while len(left) and (struck := _removable(cells[:, left], sizes[left], budget)).any():
        budget.check(f"{len(left):,} cells are left")
        left = left[~struck]
    return np.isin(cell_of, left)


def _removable(classes: Array, sizes: Array, budget: Budget) -> Array:
    """Mark the cells that are a class by themselves, or else a class that is a twin of another.

    Twins are disjoint, and one is a translate of the other, with cells of proportional sizes. The cells are in
    lexicographic order, which a translation keeps.
    """
    counts = classes.sum(axis=1)
    if (counts == 1).any() or len(sizes) == 1:
        return classes[counts == 1].any(axis=0) | (len(sizes) == 1)
    shapes: dict[tuple[bytes, bytes], list[Array]] = defaultdict(list)
    for members in classes[counts > 0]:
        budget.check()
        points, weights = classes[:, members], sizes[members]
        # Between vectors of 0 and 1, a translation adds a constant to a row only where that row is constant.
        varying = points & ~points.all(axis=1, keepdims=True)
        alike = shapes[np.packbits(varying).tobytes(), (weights // np.gcd.reduce(weights)).tobytes()]
        if any(not (members & other).any() for other in alike):
            return members
        alike.append(members)
    return np.zeros(len(sizes), bool)
