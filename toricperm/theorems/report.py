"""Every statement of the two papers, checked by computation."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from toricperm._core.checks import whole_number
from toricperm._core.display import Summarised, Summary
from toricperm._core.limits import limited
from toricperm._core.progress import Progress
from toricperm.errors import CouldNotFinish, InputError, Stopped, TooLarge
from toricperm.theorems import (
    bi_decomposability,
    characterisations,
    estimation,
    markov_bases,
    mccullagh,
    slides,
    toric_models,
)
from toricperm.theorems.statement import MAX_N, Finding, Statement
from toricperm_backends.budget import Budget
from toricperm_backends.errors import INTERRUPTED, reason_for

if TYPE_CHECKING:
    import pandas

_CHAPTERS = toric_models, mccullagh, markov_bases, estimation, bi_decomposability, characterisations
THESIS = sorted(
    (statement for chapter in _CHAPTERS for statement in chapter.STATEMENTS),
    key=lambda statement: tuple(map(int, statement.name.split("."))),
)
_GROUPS = {"thesis": THESIS, "slides": list(slides.STATEMENTS)}
_BY_NAME = {statement.name: statement for group in _GROUPS.values() for statement in group}
_SOURCES = {
    "thesis": "The theorems are those of V. Csiszár's Statistical analysis of random permutations (2008).",
    "slides": "The slides are N. Eriksson's Posets and algebraic statistics (2007).",
}


@dataclass(frozen=True)
class TheoremCheck:
    """What a computation found about one statement at one size: a row of a `TheoremReport`.

    Attributes
    ----------
    statement : str
        The number of one of Csiszár's theorems, or a name for a statement of Eriksson's slides.
    n : int
        The number of items, or of a poset's elements.
    holds : bool or None
        Whether the statement held. None if the case was not checked, and `found` then says why.
    claim : str
        The statement in a few words.
    computed, found : str
        What was computed, and what came out.
    seconds : float
        The time that the check took.

    Examples
    --------
    >>> import toricperm as tp
    >>> [check] = tp.reproduce("3.2", n=4)
    >>> check.holds, check.found
    (True, 'no cycle; the longest path has 7 edges')
    """

    statement: str
    n: int
    holds: bool | None
    claim: str
    computed: str
    found: str
    seconds: float

    @property
    def verdict(self) -> str:
        """`holds` in words."""
        return {True: "holds", False: "FALSE", None: "not checked"}[self.holds]


@dataclass(frozen=True, repr=False)
class TheoremReport(Summarised):
    """The results of `reproduce`. Iterating over it gives a `TheoremCheck` for each statement and size.

    Attributes
    ----------
    rows : tuple of TheoremCheck
        The cases, in the order in which they were checked.

    Examples
    --------
    >>> import toricperm as tp
    >>> tp.reproduce("3.10", n=[3, 4]).totals
    '1 hold, 1 false, 0 not checked'
    """

    rows: tuple[TheoremCheck, ...]

    def __iter__(self) -> Iterator[TheoremCheck]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def totals(self) -> str:
        """How many cases hold, are false and were not checked, in words."""
        verdicts = [row.holds for row in self.rows]
        return f"{verdicts.count(True)} hold, {verdicts.count(False)} false, {verdicts.count(None)} not checked"

    @property
    def sources(self) -> list[str]:
        """Sentences that say whose the statements are."""
        checked = [_BY_NAME[row.statement] for row in self.rows]
        return [_SOURCES[name] for name, group in _GROUPS.items() if any(each in group for each in checked)]

    def to_pandas(self) -> pandas.DataFrame:
        """Return a table with a row for each case."""
        import pandas

        return pandas.DataFrame(self.rows)

    def summary(self) -> Summary:
        header = "statement", "n", "verdict", "computed", "found"
        rows = [(row.statement, str(row.n), row.verdict, row.computed, row.found) for row in self.rows]
        return Summary(f"Statements: {self.totals}", (), header, rows, notes=self.sources)


def reproduce(
    statements: str | Iterable[str] | None = None,
    n: int | Iterable[int] | None = None,
    *,
    threads: int | None = None,
    timeout: float | None = None,
    memory: int | str | None = None,
    executor: Executor | None = None,
    progress: bool | Progress | None = None,
) -> TheoremReport:
    """Check the statements of Csiszár's thesis and Eriksson's slides by computation.

    Parameters
    ----------
    statements : str or iterable of str, optional
        Numbers of theorems, such as "3.9", or the groups "thesis" and "slides". The default is all.
    n : int or iterable of int, optional
        The sizes at which to check them. By default each statement has its own: 4, 5 and 6 items for the thesis.
    threads, timeout, memory, executor, progress
        Limits on the run; see `markov_basis`.

    Returns
    -------
    TheoremReport
        A verdict for each statement and size. A case that is out of reach is reported as not checked.

    Raises
    ------
    Stopped
        If a limit or Ctrl-C ends the run. Its ``partial`` is the report, with the unfinished cases as not checked.

    References
    ----------
    Csiszár, *Statistical analysis of random permutations*, summary of the Ph.D. dissertation, Eötvös Loránd
    University (2008).

    Eriksson, *Posets and algebraic statistics*, slides (2007).

    Examples
    --------
    >>> import toricperm as tp
    >>> [check.found for check in tp.reproduce("3.1", n=[4, 5])]
    ['24 rows of rank 24', '120 rows of rank 120']
    """
    with limited(threads=threads, timeout=timeout, memory=memory, executor=executor, progress=progress) as budget:
        return check_all(cases(statements, n), budget)


def _listed(values: Any) -> list[Any]:
    return [values] if isinstance(values, str) or not isinstance(values, Iterable) else list(values)


def cases(statements: Any, n: Any) -> list[tuple[Statement, int]]:
    """Pair the chosen statements with the chosen sizes.

    A group keeps only the pairs that apply. A statement that is named keeps all, so that its report says which do not.
    """
    names = list(_GROUPS) if statements is None else _listed(statements)
    sizes = None if n is None else [whole_number(size, "n") for size in _listed(n)]
    found = []
    for name in names:
        if not isinstance(name, str):
            raise InputError(f'name a statement by text, such as "3.10", not by {name!r}')
        if name not in _GROUPS and name not in _BY_NAME:
            raise InputError(
                f"there is no statement {name!r} to check; the names are {', '.join([*_BY_NAME, *_GROUPS])}"
            )
        for statement in _GROUPS.get(name) or [_BY_NAME[name]]:
            own = statement.sizes if sizes is None else sizes
            found += [(statement, size) for size in own if name in _BY_NAME or statement.applies_to(size)]
    if not any(statement.applies_to(size) for statement, size in found):
        raise InputError(f"none of these statements applies to n = {', '.join(map(str, sizes or []))}")
    return list(dict.fromkeys(found))


def check_all(
    cases: Sequence[tuple[Statement, int]], budget: Budget, show: Callable[[Sequence[TheoremCheck]], None] | None = None
) -> TheoremReport:
    """Check each case. After each, `show` gets the rows so far."""
    rows: list[TheoremCheck] = []
    try:
        for statement, n in cases:
            budget.check()
            if budget.progress:
                budget.progress(f"checking {statement.name} at n = {n}")
            started = time.monotonic()
            finding = _finding(statement, n, budget)
            rows.append(_row(statement, n, finding, time.monotonic() - started))
            if show:
                show(rows)
    except (Stopped, KeyboardInterrupt) as cause:
        unfinished = Finding(None, "nothing conclusive", reason_for(cause))
        rows += [_row(statement, n, unfinished, 0.0) for statement, n in cases[len(rows) :]]
        raise Stopped(reason_for(cause), TheoremReport(tuple(rows))) from None
    return TheoremReport(tuple(rows))


def _finding(statement: Statement, n: int, budget: Budget) -> Finding:
    """Run one check. A case that is too large, or whose step meets a limit of its own, is not checked."""
    try:
        if not statement.applies_to(n):
            sizes = f"= {statement.sizes[0]}" if statement.least is None else f"from {statement.least} up"
            return Finding(None, "nothing", f"this check is for n {sizes}")
        if n > MAX_N:
            raise TooLarge(f"the checks list all n! orderings, and go up to n = {MAX_N}")
        return statement.check(n, budget)
    except (TooLarge, CouldNotFinish) as error:
        if str(error) == INTERRUPTED:
            raise
        budget.check()
        return Finding(None, "nothing conclusive", str(error))


def _row(statement: Statement, n: int, finding: Finding, seconds: float) -> TheoremCheck:
    holds = None if finding.holds is None else bool(finding.holds)
    return TheoremCheck(statement.name, n, holds, statement.claim, finding.computed, finding.found, round(seconds, 2))
