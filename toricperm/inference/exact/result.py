"""The result of a test, with what is needed to judge it and to repeat it."""

from __future__ import annotations

from dataclasses import asdict, dataclass, fields
from enum import StrEnum
from math import isfinite
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from toricperm._core.display import Summarised, Summary
from toricperm._core.types import FilePath
from toricperm._io.archive import storable
from toricperm._io.spreadsheets import Table, save_result
from toricperm.data.provenance import Provenance
from toricperm.errors import CouldNotFinish
from toricperm.inference.fit_report import finite
from toricperm.inference.lengths import LengthTest
from toricperm_backends.sparse_rows import Array

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Method(StrEnum):
    ENUMERATION = "enumeration"
    NETWORK = "network"
    INDEPENDENT = "independent-draws"
    CHAIN = "markov-chain"
    EXCHANGEABLE = "besag-clifford"
    BOOTSTRAP = "parametric-bootstrap"


@storable("exact test")
@dataclass(frozen=True, eq=False, repr=False)
class ExactTest(Summarised):
    """A p-value, and how it was found. `Fit.exact_test` makes one.

    Attributes
    ----------
    p_value, standard_error : float
        The p-value and its Monte Carlo error, which is 0 for an enumeration and for the network.
    p_value_is_bound : bool
        Whether no other table was as extreme, so that the p-value is only an upper bound.
    model, statistic : str
        What was tested, and by which statistic.
    observed : float
        The statistic's value on the data.
    method, grounds : str
        How the tables were found, and why that is valid.
    samples : int
        The number of tables that were drawn or listed. The network draws some only to show the null distribution.
    traces : tuple of numpy.ndarray
        The statistic of each table, chain by chain. In a Monte Carlo test the observed table is among them.
    weights : numpy.ndarray or None
        The probability of each listed table.
    effective_samples, r_hat, acceptance_rate, spacing : float or None
        How many independent tables the sample is worth, the agreement of the chains (near 1 is good), the share of
        their steps that moved, and the steps between two tables.
    seed : int
        The seed that repeats the test.
    length_test : LengthTest or None
        For partial ballots, the separate test that their lengths say nothing about preference.
    provenance : Provenance or None
        How the ballots were read, and what was set aside.
    notes : tuple of str
        Remarks for the reader.

    Examples
    --------
    >>> import toricperm as tp
    >>> test = tp.fit("L", "examples/simulated_election.csv").exact_test(samples=999, rng=0)
    >>> str(test.method), test.p_value > 0.05
    ('independent-draws', True)
    """

    model: str
    statistic: str
    observed: float
    method: Method
    p_value: float
    standard_error: float
    samples: int
    grounds: str
    traces: tuple[Array, ...]
    weights: Array | None = None
    effective_samples: float | None = None
    r_hat: float | None = None
    acceptance_rate: float | None = None
    spacing: int | None = None
    seed: int | None = None
    notes: tuple[str, ...] = ()
    p_value_is_bound: bool = False
    length_test: LengthTest | None = None
    provenance: Provenance | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "method", Method(self.method))
        for array in (*self.traces, self.weights):
            if array is not None:
                array.flags.writeable = False

    @property
    def null_distribution(self) -> Array:
        """The statistic of every table."""
        return np.concatenate(self.traces)

    def to_dict(self) -> dict[str, Any]:
        """Return the figures of the test, as values that strict JSON can hold."""
        record = {field.name: finite(getattr(self, field.name)) for field in fields(self)}
        del record["traces"], record["weights"], record["provenance"]
        record |= {"method": self.method.value, "chains": len(self.traces), "notes": list(self.notes)}
        record["length_test"] = self.length_test and asdict(self.length_test)
        return record | (self.provenance.to_dict() if self.provenance else {})

    def save(self, path: FilePath) -> Path:
        """Save the test in the format that the file's name ends in, and return the file.

        Parameters
        ----------
        path : str or Path
            A ``.tpz`` file holds the whole test, for `load`. A ``.csv`` or ``.xlsx`` file has its figures in one row,
            and a ``.json`` file has `to_dict`.
        """
        table: Table = {name: [value] for name, value in self.to_dict().items() if not isinstance(value, list | dict)}
        return save_result(
            path, self, self.to_dict, lambda: table, lambda: {"test": table, "notes": {"note": self.notes}}
        )

    def _p_text(self, digits: int) -> str:
        return "at most " * self.p_value_is_bound + f"{self.p_value:.{digits}g}" if isfinite(self.p_value) else "none"

    def plot(self) -> Figure:
        """Draw the null distribution with the observed value, and the traces of any chains."""
        from toricperm.inference.exact.plots import plot_test

        title = f"{self.model}: p-value {self._p_text(3)} ({self.method})"
        return plot_test(title, self.statistic, self.observed, self.traces, self.weights)

    def summary(self) -> Summary:
        """Return what the test prints."""
        tables = f"{self.samples:,}"
        if self.spacing:
            tables += f" in {len(self.traces)} chains, {self.spacing:,} steps apart"
        facts = {
            "p-value": self._p_text(4),
            "standard error": isfinite(self.standard_error)
            and not self.p_value_is_bound
            and f"{self.standard_error:.2g}",
            "statistic": f"{self.statistic} = {self.observed:.6g}",
            "method": self.method.value,
            "grounds" if self.method in (Method.BOOTSTRAP, Method.NETWORK) else "connectivity": self.grounds,
            "tables": self.method is not Method.NETWORK and tables,
            "effective samples": self.effective_samples and f"{self.effective_samples:,.0f}",
            "agreement (R-hat)": self.r_hat and f"{self.r_hat:.3f}",
            "acceptance rate": self.acceptance_rate is not None and f"{self.acceptance_rate:.1%}",
            "seed": self.seed is not None and self.method is not Method.NETWORK and str(self.seed),
        }
        title = "Parametric bootstrap test" if self.method is Method.BOOTSTRAP else "Exact test"
        shown = [(name, value) for name, value in facts.items() if value]
        return Summary(f"{title} of {self.model}", shown, notes=self.notes)


class FailedTest(CouldNotFinish):
    """No test could be made, because the chains did not move or did not agree.

    Parameters
    ----------
    reason : str
        What went wrong.
    attempt : ExactTest, optional
        The chains' traces, with NaN for a p-value. It is kept as ``attempt``, and ``attempt.plot()`` shows them.

    Examples
    --------
    >>> import toricperm as tp
    >>> fit = tp.fit(tp.table_model((2, 3)), [[0, 4, 1], [0, 1, 4]])
    >>> try:
    ...     fit.exact_test(moves=[[1, -1, 0, -1, 1, 0]])
    ... except tp.FailedTest as error:
    ...     print(error)
    no test could be made: none of the moves can apply to these data
    """

    def __init__(self, reason: str, attempt: ExactTest | None = None) -> None:
        super().__init__(f"no test could be made: {reason}")
        self.attempt = attempt
