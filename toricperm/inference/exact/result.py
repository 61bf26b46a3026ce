"""The result of a test, with what is needed to judge it and to repeat it."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from enum import StrEnum
from math import isfinite
from typing import TYPE_CHECKING, Any

import numpy as np

from toricperm._core.display import Summarised, Summary
from toricperm.errors import CouldNotFinish
from toricperm.inference.fit_report import finite
from toricperm_backends.sparse_rows import Array

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TARGET_ERROR = 0.005


class Method(StrEnum):
    ENUMERATION = "enumeration"
    INDEPENDENT = "independent-draws"
    CHAIN = "markov-chain"
    EXCHANGEABLE = "besag-clifford"
    BOOTSTRAP = "parametric-bootstrap"


@dataclass(frozen=True, eq=False, repr=False)
class ExactTest(Summarised):
    """A p-value, and how it was found.

    `samples` counts the tables drawn or listed. `traces` holds the statistic of each, chain by chain; the
    observed table is among those of a Monte Carlo test. `weights` are the probabilities of listed tables.
    `grounds` says why the tables come from the whole fibre. `r_hat` is near 1 if the chains agree.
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

    def __post_init__(self) -> None:
        for array in (*self.traces, self.weights):
            if array is not None:
                array.flags.writeable = False

    @property
    def null_distribution(self) -> Array:
        return np.concatenate(self.traces)

    def to_dict(self) -> dict[str, Any]:
        """Return the figures of the test, as values that strict JSON can hold."""
        record = {name: value for name, value in asdict(self).items() if name not in ("traces", "weights")}
        record |= {"method": self.method.value, "chains": len(self.traces), "notes": list(self.notes)}
        return {name: finite(value) for name, value in record.items()}

    def plot(self) -> Figure:
        """Draw the null distribution with the observed value, and the traces of any chains."""
        from toricperm.inference.exact.plots import plot_test

        return plot_test(self)

    def summary(self) -> Summary:
        tables = f"{self.samples:,}"
        if self.spacing:
            tables += f" in {len(self.traces)} chains, {self.spacing:,} steps apart"
        facts = {
            "p-value": f"{self.p_value:.4g}" if isfinite(self.p_value) else "none",
            "standard error": isfinite(self.standard_error) and f"{self.standard_error:.2g}",
            "statistic": f"{self.statistic} = {self.observed:.6g}",
            "method": self.method.value,
            "grounds" if self.method is Method.BOOTSTRAP else "connectivity": self.grounds,
            "tables": tables,
            "effective samples": self.effective_samples and f"{self.effective_samples:,.0f}",
            "agreement (R-hat)": self.r_hat and f"{self.r_hat:.3f}",
            "acceptance rate": self.acceptance_rate is not None and f"{self.acceptance_rate:.1%}",
            "seed": self.seed is not None and str(self.seed),
        }
        title = "Parametric bootstrap test" if self.method is Method.BOOTSTRAP else "Exact test"
        shown = [(name, value) for name, value in facts.items() if value]
        return Summary(f"{title} of {self.model}", shown, notes=self.notes)


class FailedTest(CouldNotFinish):
    """The chains did not move, or disagree. `attempt` has their traces, and NaN for a p-value."""

    def __init__(self, reason: str, attempt: ExactTest | None = None) -> None:
        super().__init__(f"no test could be made: {reason}")
        self.attempt = attempt
