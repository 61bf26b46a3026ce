"""The test that where a ballot stops, or ties, says nothing about its preferences. No model enters it."""

from dataclasses import dataclass

import numpy as np

from toricperm._io.archive import storable
from toricperm.data.ballots import Ballots
from toricperm.inference.design import first_fork, histories
from toricperm.inference.goodness import chi_squared_tail, p_text
from toricperm_backends.sparse_rows import Array

# Pearson's law holds well in a table of two columns once every cell expects this many ballots.
_LEAST_EXPECTED = 3


@storable("length test")
@dataclass(frozen=True)
class LengthTest:
    """A chi-squared test of the claim that a ballot's length, and its pattern of ties, say nothing about preference.

    A fit does not rest on this claim: it judges only which item comes next on the ballots that go on. If the claim is
    false, the fitted later places describe those who filled them, and may not hold for those who stopped.

    Attributes
    ----------
    statistic : float
        Pearson's statistic, added up over the tables of a ballot's beginning against whether it goes on.
    df : int
        Its degrees of freedom.
    p_value : float or None
        None if the test could not be made.
    reason : str
        Why it could not be made, or else empty.

    Examples
    --------
    Those who put A first stop there, and the others go on.

    >>> import toricperm as tp
    >>> counts = {("A",): 30, ("B", "A", "C"): 10, ("B", "C", "A"): 10, ("C", "A", "B"): 10}
    >>> test = tp.fit("L", tp.read_rankings(counts, partial="top-k")).length_test
    >>> round(test.statistic, 1), test.df, test.p_value < 0.001
    (60.0, 2, True)
    """

    statistic: float
    df: int
    p_value: float | None
    reason: str = ""

    def __str__(self) -> str:
        claim = "That lengths and ties say nothing about preference is a separate claim"
        if self.p_value is None:
            return f"{claim}. It is not tested, as {self.reason}."
        p_value = p_text(self.p_value)
        return (
            f"{claim}: chi-squared = {self.statistic:,.1f} on {self.df:,} df, p {'= ' * (p_value[0] != '<')}{p_value}."
        )


def length_test(ballots: Ballots) -> LengthTest | None:
    """Return the test, or None if all the ballots have one length and pattern of ties, or rank subsets."""
    if ballots.is_complete or ballots.partial == "subset":
        return None
    forks = [fork for fork in first_fork(ballots).forks() if len(fork.ways) > 1]
    if not forks:
        return None
    if ballots.provenance.dropped:
        return LengthTest(0.0, 0, None, "dropping items has shortened the ballots of those who chose them")
    if ballots.provenance.pooled:
        return LengthTest(0.0, 0, None, "pooling items has shortened the ballots of those who chose several of them")
    if ballots.weights is not None:
        return LengthTest(0.0, 0, None, "the ballots have survey weights")
    statistic, df = 0.0, 0
    for fork in forks:
        # Each way is set against all the later ones. These tables are independent under the claim.
        for way in range(len(fork.ways) - 1 if fork.place else 0):
            rows = fork.rows[fork.way >= way]
            table = _pooled_table(
                ballots.orderings[rows, : fork.place], ballots.counts[rows], fork.way[fork.way >= way] == way
            )
            if len(table) > 1 and table.any(axis=0).all():
                expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
                statistic, df = statistic + float(((table - expected) ** 2 / expected).sum()), df + len(table) - 1
    if not df:
        return LengthTest(0.0, 0, None, "too few ballots begin differently and then differ in length or ties")
    return LengthTest(statistic, df, chi_squared_tail(statistic, df))


def _pooled_table(beginnings: Array, counts: Array, marked: Array) -> Array:
    """Count marked and unmarked ballots by their beginning. Rare beginnings are pooled by first item, and then all."""
    least = _LEAST_EXPECTED * counts.sum() / min(counts[marked].sum(), counts[~marked].sum())
    table = []
    for place in (beginnings.shape[1], 1, 0):
        first, history = histories(beginnings, place)
        cells = np.bincount(2 * history + marked, counts, 2 * len(first)).reshape(-1, 2)
        common = cells.sum(axis=1) >= least
        table.append(cells[common])
        beginnings, counts, marked = (each[~common[history]] for each in (beginnings, counts, marked))
        if not len(counts):
            break
    return np.concatenate(table)
