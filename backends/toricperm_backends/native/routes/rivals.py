"""Other chains of faces, which get a share of the work while the first looks bad, and replace it if they finish."""

from contextlib import suppress

from toricperm_backends.budget import Budget, OutOfWork, WorkAllowance
from toricperm_backends.errors import Unsupported
from toricperm_backends.linalg.flag import Flag, lifting_flag
from toricperm_backends.linalg.tableau import distinct_leverages
from toricperm_backends.native.routes.project_and_lift import Lifting
from toricperm_backends.native.tuning import BINOMIALS_BEFORE_RIVALS, COLUMNS_A_KIND, RIVAL_SHARES, WASTEFUL
from toricperm_backends.sparse_rows import SparseRows


def _looks_symmetric(flag: Flag) -> bool:
    """With few kinds of columns, the chains are much alike."""
    return distinct_leverages(flag.frame) <= len(flag.columns) // COLUMNS_A_KIND


class Rivals:
    """The chains after number `chain`, for a run along that one."""

    def __init__(self, matrix: SparseRows, chain: int, budget: Budget) -> None:
        self._matrix, self._chain, self._budget = matrix, chain, budget
        self._running: dict[int, tuple[Lifting, WorkAllowance]] = {}
        self._size_limit, self._work_shared = BINOMIALS_BEFORE_RIVALS, 0

    def lift(self, leader: Lifting) -> Lifting:
        """Make the leader's next lift and return it; or return a rival that has made all its lifts."""
        while not leader.lift(self._size_limit):
            self._size_limit *= 2
            if leader.waste > WASTEFUL and not _looks_symmetric(leader.flag):
                work, self._work_shared = leader.work - self._work_shared, leader.work
                for number, share in enumerate(RIVAL_SHARES, 1):
                    with suppress(OutOfWork, Unsupported):
                        return self._finished(number, int(share * work))
        return leader

    def _finished(self, number: int, work: int) -> Lifting:
        if number not in self._running:
            allowance, nothing = WorkAllowance(0, self._budget), SparseRows.empty(self._matrix.width)
            flag = lifting_flag(self._matrix, self._budget, self._chain + number)
            self._running[number] = Lifting.along(flag, nothing, allowance), allowance
        rival, allowance = self._running[number]
        allowance.work_left += work
        allowance.spend(0)
        while rival.remaining:
            rival.lift()
        return rival
