"""Every statement of the two papers, checked by computation."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from toricperm._core.display import Summarised, Summary
from toricperm.errors import CouldNotFinish, InputError, TooLarge
from toricperm.theorems import (
    bi_decomposability,
    characterisations,
    estimation,
    markov_bases,
    mccullagh,
    slides,
    toric_models,
)
from toricperm.theorems.finding import Finding, Statement
from toricperm_backends.errors import INTERRUPTED

MAX_N = 7
_CHAPTERS = toric_models, mccullagh, markov_bases, estimation, bi_decomposability, characterisations
THESIS = sorted(
    (statement for chapter in _CHAPTERS for statement in chapter.STATEMENTS),
    key=lambda statement: tuple(map(int, statement.name.split("."))),
)
STATEMENTS = (*THESIS, *slides.STATEMENTS)


@dataclass(frozen=True)
class Row:
    """One statement at one n. `holds` is None for a case that was not checked."""

    statement: str
    n: int
    holds: bool | None
    claim: str
    computed: str
    found: str
    seconds: float

    @property
    def verdict(self) -> str:
        return {True: "holds", False: "FALSE", None: "not checked"}[self.holds]


@dataclass(frozen=True, repr=False)
class Report(Summarised):
    rows: tuple[Row, ...]

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def tally(self) -> str:
        verdicts = [row.holds for row in self.rows]
        return f"{verdicts.count(True)} hold, {verdicts.count(False)} false, {verdicts.count(None)} not checked"

    def to_pandas(self) -> Any:
        import pandas

        return pandas.DataFrame(self.rows)

    def summary(self) -> Summary:
        rows = [(row.statement, str(row.n), row.verdict, row.computed, row.found) for row in self.rows]
        return Summary(f"Statements: {self.tally}", (), ("statement", "n", "verdict", "computed", "found"), rows)


def _listed(values: Any) -> list[Any]:
    return [values] if isinstance(values, str) or not isinstance(values, Iterable) else list(values)


def _named(name: Any) -> list[Statement]:
    groups = {"thesis": THESIS, "slides": list(slides.STATEMENTS)}
    if not isinstance(name, str):
        raise InputError(f'name a statement by text, such as "3.10", not by {name!r}')
    if chosen := groups.get(name) or [statement for statement in STATEMENTS if statement.name == name]:
        return chosen
    known = ", ".join(dict.fromkeys([*(statement.name for statement in STATEMENTS), *groups]))
    raise InputError(f"there is no statement {name!r} to check; the names are {known}")


def cases(statements: Any = None, n: Any = None) -> list[tuple[Statement, int]]:
    """Return the chosen statements, each with the chosen values of n to which it applies."""
    chosen = STATEMENTS if statements is None else [each for name in _listed(statements) for each in _named(name)]
    sizes = None if n is None else _listed(n)
    if sizes and not all(isinstance(size, Integral) for size in sizes):
        raise InputError(f"n must be a whole number or several, not {n!r}")
    found = [
        (statement, int(size))
        for statement in chosen
        for size in (statement.sizes if sizes is None else sizes)
        if size in statement.sizes or (statement.least is not None and size >= statement.least)
    ]
    if not found:
        raise InputError(f"none of these statements applies to n = {', '.join(map(str, sizes or []))}")
    return list(dict.fromkeys(found))


def checked(statement: Statement, n: int) -> Row:
    """Run one check. A case that is too large, or that meets a limit, comes back as not checked."""
    started = time.monotonic()
    try:
        if n > MAX_N and n not in statement.sizes:
            raise TooLarge(f"the checks list all n! orderings, and go up to n = {MAX_N}")
        finding = statement.check(n)
    except (TooLarge, CouldNotFinish) as error:
        if str(error) == INTERRUPTED:
            raise
        finding = Finding(None, "nothing conclusive", str(error))
    holds = None if finding.holds is None else bool(finding.holds)
    seconds = round(time.monotonic() - started, 2)
    return Row(statement.name, n, holds, statement.claim, finding.computed, finding.found, seconds)


def reproduce(statements: Any = None, n: Any = None) -> Report:
    """Check statements by name ("3.9", "thesis", "slides"; by default all), at one n or several.

    By default each is checked at its own values of n: 4, 5 and 6 for the thesis.
    """
    return Report(tuple(checked(*case) for case in cases(statements, n)))
