"""Chooses how the native engine reaches a Markov basis."""

import numpy as np

from toricperm_backends.budget import Budget
from toricperm_backends.errors import Stopped
from toricperm_backends.interface import Generators
from toricperm_backends.native.project_and_lift import project_and_lift
from toricperm_backends.row_order import tidy
from toricperm_backends.sparse_rows import SparseRows
from toricperm_backends.tableau import find_flag


def markov(matrix: SparseRows, start: SparseRows, budget: Budget) -> Generators:
    flag = find_flag(matrix, budget.check)
    try:
        moves = project_and_lift(flag, start.renumbered(np.argsort(flag.columns)), budget)
    except Stopped as stop:
        stop.partial = Generators(tidy(stop.partial.renumbered(flag.columns)), False, False, str(stop))
        raise
    return Generators(moves.renumbered(flag.columns), True, False, "project-and-lift")
