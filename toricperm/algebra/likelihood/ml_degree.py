"""The number of complex solutions of a toric model's likelihood equations."""

import numpy as np

from toricperm._core.checks import seed_from
from toricperm._core.limits import limited
from toricperm._core.progress import Progress
from toricperm._core.types import Seed
from toricperm.algebra.bases.computation import find_markov_basis
from toricperm.algebra.design import MatrixOrModel, design_of, with_ones
from toricperm.algebra.likelihood.series import Line
from toricperm.errors import CouldNotFinish
from toricperm_backends import selection
from toricperm_backends.linalg.lattice import independent_rows

_MOST_DRAWS = 4


def ml_degree(
    source: MatrixOrModel,
    *,
    rng: Seed = None,
    threads: int | None = None,
    timeout: float | None = None,
    memory: int | str | None = None,
    progress: bool | Progress | None = None,
) -> int:
    """Return the ML degree of a toric model: the number of complex solutions of its likelihood equations.

    Macaulay2 counts them for random data modulo a random prime above 30 million, until two draws agree. So the answer
    is all but certain, and not proved. It is 1 exactly if the estimate is rational, which `rational_mle` does prove.

    Parameters
    ----------
    source : matrix or model
        The all-ones row always counts among its rows.
    rng : int or numpy.random.Generator, optional
        The seed of the draws.
    threads, timeout, memory, progress
        Limits on the run; see `markov_basis`.

    Returns
    -------
    int
        The degree of the estimate, as an algebraic function of the data.

    Raises
    ------
    Unsupported
        If Macaulay2 is not installed.

    Examples
    --------
    >>> import toricperm as tp
    >>> tp.ml_degree(tp.model("birkhoff", 3))  # This needs the backend "macaulay2".
    3
    """
    random = np.random.default_rng(seed_from(rng))
    with limited(threads=threads, timeout=timeout, memory=memory, progress=progress) as budget:
        matrix = with_ones(design_of(source).design)
        matrix = matrix.take(independent_rows(matrix))
        moves, counts = find_markov_basis(matrix, budget).moves, set()
        for _ in range(_MOST_DRAWS):
            line = Line.random(matrix.width, random)
            equations = np.column_stack([matrix.to_dense(), matrix.dot(line.direction)])
            if (count := selection.count_solutions(moves, equations, line.prime, budget)) > 0 and count in counts:
                return count
            counts.add(count)
    raise CouldNotFinish(f"no two of {_MOST_DRAWS} random draws gave the same number of solutions")
