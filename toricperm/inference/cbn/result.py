"""A fitted conjunctive Bayesian network."""

from __future__ import annotations

from dataclasses import dataclass
from math import isfinite, isnan, log, nan
from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING, Any

import numpy as np

from toricperm._core.display import Summarised, Summary, plain_text
from toricperm._core.types import FilePath, Seed
from toricperm._core.wording import listing
from toricperm._io.archive import storable
from toricperm._io.spreadsheets import Table, save_result
from toricperm.combinatorics.posets.poset import Poset, Relation
from toricperm.data.genotypes import Genotypes
from toricperm.errors import InputError
from toricperm.inference.cbn.checking import PairFit
from toricperm.inference.cbn.prediction import CbnPrediction, Patient, patient_readings, predict
from toricperm.inference.cbn.summary import LEVEL, network_notes, network_summary
from toricperm.models.conjunctive.network import ConjunctiveNetwork, drawn_frame
from toricperm_backends.sparse_rows import Array

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

# More events than this that are in no relation go in a diagram's caption, and leave the room to the others.
_MOST_LOOSE_DRAWN = 8
# EM approaches a theta of 0 without reaching it.
_NEVER = 1e-6


@storable("network fit")
@dataclass(frozen=True, repr=False, eq=False)
class CbnFit(Summarised):
    """An order of events with their parameters and error rates, and how well it fits, as `learn_cbn` gives it.

    Attributes
    ----------
    genotypes : Genotypes
        The data.
    poset : Poset
        The order of all the events, earlier ones below later ones.
    network : ConjunctiveNetwork
        The model that was fitted. It leaves out the `constant` events, and has only the first of each group that
        occurs `together`.
    theta : tuple of float
        The values of `parameters`, in the order of the events.
    error_rate : float or None
        The chance that an event is misread; with separate rates, its mean over the events. None if the data do not
        determine it, as when no events are related.
    error_rate_given : bool
        Whether both error rates were fixed, and not estimated.
    log_likelihood : float
        That of the events of `network`.
    penalty : float
        The cost of each cover relation.
    together : tuple of tuple
        The groups of events that always occur together.
    constant : tuple
        The events that are the same in every sample.
    shares : tuple
        The items of `support`.
    replicates : int
        The number of bootstrap resamples.
    poset_method, method : str
        How the poset and how the parameters were found.
    seed : int
        The seed that repeats the whole fit.
    separate_rates : tuple of float
        The rates of false positives and of false negatives, or nothing if there is a common one.
    rates_given : tuple of bool
        Whether each of those two was fixed.
    theta_errors, rate_errors : tuple of float
        The standard errors of `theta`, and of the two rates. See `standard_errors`.
    fit_p_value : float or None
        The share of data sets, simulated from this fit, that it explains as badly as the data. A small value rejects
        the network. None if the check was left out.
    check_replicates : int
        The number of those data sets.
    pairs : tuple
        The items of `worst_pairs`.
    folds : int
        The number of folds in the cross-validation, or 0 if there was none.
    held_out_log_likelihood, independent_log_likelihood : float or None
        The mean log-likelihood of a genotype under a network that was learnt without it, and under independent events.
    approximations : tuple of str
        Each short cut that the size of the data called for.

    Examples
    --------
    Four of these five samples have A, and half of those have B.

    >>> import toricperm as tp
    >>> table = tp.Genotypes.from_table([[0, 0], [1, 0], [1, 0], [1, 1], [1, 1]], events="AB")
    >>> fit = tp.learn_cbn(table, error_rate=0)
    >>> fit.relations, fit.parameters
    ((('A', 'B'),), {'A': 0.8, 'B': 0.5})
    """

    genotypes: Genotypes
    poset: Poset
    network: ConjunctiveNetwork
    theta: tuple[float, ...]
    error_rate: float | None
    error_rate_given: bool
    log_likelihood: float
    penalty: float
    together: tuple[tuple[Any, ...], ...]
    constant: tuple[Any, ...]
    shares: tuple[tuple[Relation, float], ...]
    replicates: int
    poset_method: str
    method: str
    seed: int
    separate_rates: tuple[float, ...] = ()
    rates_given: tuple[bool, ...] = ()
    theta_errors: tuple[float, ...] = ()
    rate_errors: tuple[float, ...] = (nan, nan)
    fit_p_value: float | None = None
    check_replicates: int = 0
    pairs: tuple[tuple[Any, ...], ...] = ()
    folds: int = 0
    held_out_log_likelihood: float | None = None
    independent_log_likelihood: float | None = None
    approximations: tuple[str, ...] = ()

    @property
    def relations(self) -> tuple[Relation, ...]:
        """The cover relations, as pairs (earlier, later)."""
        return self.poset.covers

    @property
    def parameters(self) -> dict[Any, float]:
        """The chance of each event once all those before it have occurred; NaN if the data do not determine it."""
        return dict(zip(self.poset, self.theta, strict=True))

    @property
    def standard_errors(self) -> dict[Any, float]:
        """The standard error of each of `parameters`, given the poset; NaN for one that is undetermined, 0 or 1."""
        return dict(zip(self.poset, self.theta_errors or [nan] * len(self.poset), strict=True))

    @property
    def error_model(self) -> str:
        """Whether false positives and false negatives have a ``"common"`` rate, or ``"separate"`` ones."""
        return "separate" if self.separate_rates else "common"

    @property
    def false_positive_rate(self) -> float | None:
        """The chance that an absent event is read as present; None if the data do not determine it."""
        return _known(self.separate_rates[0]) if self.separate_rates else self.error_rate

    @property
    def false_negative_rate(self) -> float | None:
        """The chance that a present event is read as absent; None if the data do not determine it."""
        return _known(self.separate_rates[1]) if self.separate_rates else self.error_rate

    @property
    def worst_pairs(self) -> tuple[PairFit, ...]:
        """Up to five pairs of events that the network explains worst, the very worst first.

        Each has the events `first` and `second`, the numbers of samples with both that were `observed` and `expected`,
        the `deviance` of their 2 x 2 table, and a `p_value` that allows for the choice of the pair.
        """
        return tuple(PairFit(*pair) for pair in self.pairs)

    @property
    def support(self) -> dict[Relation, float]:
        """The share of resamples whose poset has a < b, for the relations of this poset and all others found."""
        return dict(self.shares)

    @property
    def penalised_log_likelihood(self) -> float:
        """The score that the search maximises: the log-likelihood, less the cost of the covers and of a second rate."""
        second_rate = log(len(self.genotypes)) / 2 if self.separate_rates and not any(self.rates_given) else 0
        return self.log_likelihood - self.penalty * len(self.network.poset.covers) - second_rate

    def predict(self, patient: Patient) -> CbnPrediction:
        """Find a patient's likely true genotype, and the events that can come next.

        Parameters
        ----------
        patient : dict, pandas.Series, list or set
            The reading of each event: 1, 0, or None or NaN if it was not observed. An event that a dict or a series
            leaves out is unobserved. A list follows the order of the events. A set holds the events that were seen,
            and all others were looked for and not seen.

        Returns
        -------
        CbnPrediction
            The likeliest genotype, and for each event the chances that it has occurred and that it can come next.

        Raises
        ------
        InputError
            If a name is not an event, the network makes the readings impossible, or the answer would depend on a
            parameter that the data do not determine.
        """
        readings = dict(zip(self.poset, patient_readings(patient, self.poset.elements), strict=True))
        notes = []
        if self.error_rate is None:
            notes.append("The fit has no error rate, so the readings were taken as true.")
        if self.fit_p_value is not None and self.fit_p_value <= LEVEL:
            notes.append(
                f"The network does not fit its data (p = {self.fit_p_value:.3g}), so these chances may be off."
            )
        point = self._point("fit a poset without it, or fix the error rate")
        return predict(readings, self.network.poset, point, self.parameters, self.together, notes)

    def _point(self, remedy: str) -> Array:
        """Return the network's theta and the two rates, unless a genotype's chance depends on an undetermined one."""
        parameters, rates = self.parameters, [self.false_positive_rate, self.false_negative_rate]
        never = [event for event in self.network.events if parameters[event] < _NEVER]
        undetermined = [event for event in self.poset if isnan(parameters[event])]
        if needed := [e for e in undetermined if not any(self.poset.less(earlier, e) for earlier in never)]:
            raise InputError(f"the data do not determine theta of {listing(needed)}; {remedy}")
        if self.relations and None in rates:
            raise InputError("the data do not determine the error rate; give one")
        return np.nan_to_num([*(parameters[event] for event in self.network.events), *(rate or 0.0 for rate in rates)])

    def simulate(self, size: int, rng: Seed = None) -> pd.DataFrame:
        """Draw genotypes from the fitted model, errors included.

        Parameters
        ----------
        size : int
            The number of genotypes.
        rng : int or numpy.random.Generator, optional
            The seed. By default each call differs.

        Returns
        -------
        pandas.DataFrame
            A row for each genotype, and a column of 0 and 1 for each event.

        Raises
        ------
        InputError
            If the genotypes would depend on a parameter that the data do not determine.
        """
        point = self._point("to simulate with values of your own, use fit.network.simulate")
        frame = drawn_frame(self.network.poset, point[:-2], point[-2:], size, rng)
        for first, *others in self.together:
            for event in others:
                frame[event] = frame[first]
        for event in self.constant:
            frame[event] = int(self.parameters[event])
        return frame[list(self.poset)]

    def draw(self, ax: Axes | None = None) -> Axes:
        """Draw the poset on `ax` or in a new figure. Time runs upwards, and each arrow shows any support."""
        name = {event: str(event) for event in self.network.events}
        name |= {group[0]: " = ".join(map(str, group)) for group in self.together}
        shares = {(name[a], name[b]): self.support.get((a, b), 0.0) for a, b in self.network.poset.covers}
        related = {text for cover in shares for text in cover}
        loose = [text for text in name.values() if text not in related]
        loose = loose if related and len(loose) > _MOST_LOOSE_DRAWN else []
        drawn = Poset(list(shares), [text for text in name.values() if text not in loose])
        ax = drawn.draw(ax, support=shares if self.replicates else None, time=True)
        if loose:
            caption = fill(plain_text(f"In no relation: {', '.join(loose)}"), int(12 * ax.bbox.width / ax.figure.dpi))
            ax.text(0.5, 0, caption, transform=ax.transAxes, ha="center", va="top", fontsize=9, parse_math=False)
        return ax

    def to_pandas(self) -> pd.DataFrame:
        """Return a table with a row for each relation of the poset or of a resample, and its support."""
        import pandas as pd

        return pd.DataFrame(self._relation_table())

    def save(self, path: FilePath) -> Path:
        """Save the network in the format that the file's name ends in, and return the file.

        Parameters
        ----------
        path : str or Path
            A ``.tpz`` file holds the whole fit, for `load`. A ``.csv`` file has a row for each event, a ``.xlsx`` file
            adds sheets of the relations, the figures and the worst pairs, and a ``.json`` file has
            `to_dict`.
        """
        return save_result(path, self, self.to_dict, lambda: self._tables()["events"], self._tables)

    def _tables(self) -> dict[str, Table]:
        """Return the tables of a spreadsheet. The first holds the whole network, for a file with room for one."""
        record = self.to_dict()
        events = {
            "event": record["events"],
            "seen": self.genotypes.frequencies.tolist(),
            "theta": list(record["parameters"].values()),
            "comes_after": ["; ".join(str(a) for a, b in self.relations if b == event) for event in self.poset],
            "error_rate": [self.error_rate] * len(self.poset),
            "standard_error": list(record["standard_errors"].values()),
            **{key: [record[key]] * len(self.poset) for key in ("false_positive_rate", "false_negative_rate")},
        }
        relations = self._relation_table()
        relations |= {side: list(map(str, relations[side])) for side in ("earlier", "later")}
        fit = {key: [value] for key, value in record.items() if not isinstance(value, list | dict)}
        fit["notes"] = [" ".join(record["notes"])]
        pairs = {key: [pair[key] for pair in record["worst_pairs"]] for key in PairFit._fields}
        return {"events": events, "relations": relations, "fit": fit, "worst pairs": pairs}

    def _relation_table(self) -> dict[str, list[Any]]:
        covers, support = set(self.relations), self.support
        pairs = dict.fromkeys([*self.relations, *self.poset.relations, *support])
        return {
            "earlier": [earlier for earlier, _ in pairs],
            "later": [later for _, later in pairs],
            "in_poset": [self.poset.less(*pair) for pair in pairs],
            "cover": [pair in covers for pair in pairs],
            "support": [support.get(pair) for pair in pairs],
        }

    def to_dict(self) -> dict[str, Any]:
        """Return the fit in plain types, as ``toricperm cbn --json`` prints it."""
        return {
            "relations": [[str(a), str(b)] for a, b in self.relations],
            "log_likelihood": self.log_likelihood,
            "penalised_log_likelihood": self.penalised_log_likelihood,
            "penalty": self.penalty,
            "error_rate": self.error_rate,
            "error_model": self.error_model,
            "false_positive_rate": self.false_positive_rate,
            "false_negative_rate": self.false_negative_rate,
            "false_positive_standard_error": _known(self.rate_errors[0]),
            "false_negative_standard_error": _known(self.rate_errors[1]),
            "events": list(map(str, self.poset)),
            "parameters": {str(event): _known(theta) for event, theta in self.parameters.items()},
            "standard_errors": {str(event): _known(error) for event, error in self.standard_errors.items()},
            "fit_p_value": self.fit_p_value,
            "check_replicates": self.check_replicates,
            "worst_pairs": [p._asdict() | {"first": str(p.first), "second": str(p.second)} for p in self.worst_pairs],
            "folds": self.folds,
            "held_out_log_likelihood": _known(self.held_out_log_likelihood),
            "independent_log_likelihood": self.independent_log_likelihood,
            "approximations": list(self.approximations),
            "together": [list(map(str, group)) for group in self.together],
            "constant": list(map(str, self.constant)),
            "support": [[str(a), str(b), share] for (a, b), share in self.support.items()],
            "replicates": self.replicates,
            "genotypes": len(self.genotypes),
            "poset_method": self.poset_method,
            "method": self.method,
            "seed": self.seed,
            "notes": network_notes(self),
            **self.genotypes.provenance.to_dict(),
        }

    def summary(self) -> Summary:
        return network_summary(self)


def _known(value: float | None) -> float | None:
    return value if value is not None and isfinite(value) else None
