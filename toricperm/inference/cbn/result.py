"""A fitted conjunctive Bayesian network."""

from __future__ import annotations

from dataclasses import dataclass
from math import isnan
from pathlib import Path
from typing import TYPE_CHECKING, Any

from toricperm._core.display import Summarised, Summary
from toricperm._core.types import FilePath, Seed
from toricperm._core.wording import counted, listing
from toricperm._io.archive import storable
from toricperm._io.spreadsheets import Table, save_result
from toricperm.combinatorics.posets.poset import Poset, Relation
from toricperm.data.genotypes import Genotypes
from toricperm.errors import InputError
from toricperm.models.conjunctive.network import ConjunctiveNetwork

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

_EVENTS_SHOWN = 30
# EM approaches a theta of 0 without reaching it.
_NEVER = 1e-6


@storable("network fit")
@dataclass(frozen=True, repr=False, eq=False)
class CbnFit(Summarised):
    """An order of events with their parameters and error rate, as `learn_cbn` estimates them.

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
        The chance that an event is misread. None if the data do not determine it, as when no events are related.
    error_rate_given : bool
        Whether the error rate was fixed, and not estimated.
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
        The seed that repeats the search and the bootstrap.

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

    @property
    def relations(self) -> tuple[Relation, ...]:
        """The cover relations, as pairs (earlier, later)."""
        return self.poset.covers

    @property
    def parameters(self) -> dict[Any, float]:
        """The chance of each event once all those before it have occurred; NaN if the data do not determine it."""
        return dict(zip(self.poset, self.theta, strict=True))

    @property
    def support(self) -> dict[Relation, float]:
        """The share of resamples whose poset has a < b, for the relations of this poset and all others found."""
        return dict(self.shares)

    @property
    def penalised_log_likelihood(self) -> float:
        """The log-likelihood less the penalty of each cover relation: the score that the search maximises."""
        return self.log_likelihood - self.penalty * len(self.network.poset.covers)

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
        parameters = self.parameters
        never = [event for event in self.network.events if parameters[event] < _NEVER]
        if needed := [e for e in self._undetermined if not any(self.poset.less(earlier, e) for earlier in never)]:
            raise InputError(
                f"the data do not determine theta of {listing(needed)}; "
                "to simulate with values of your own, use fit.network.simulate"
            )
        theta = {event: 0.0 if isnan(parameters[event]) else parameters[event] for event in self.network.events}
        frame = self.network.simulate(theta, size, error_rate=self.error_rate or 0.0, rng=rng)
        for first, *others in self.together:
            for event in others:
                frame[event] = frame[first]
        for event in self.constant:
            frame[event] = int(parameters[event])
        return frame[list(self.poset)]

    def draw(self, ax: Axes | None = None) -> Axes:
        """Draw the poset on `ax` or in a new figure, earliest events lowest, with any support on its edges."""
        name = {event: str(event) for event in self.network.events}
        name |= {group[0]: " = ".join(map(str, group)) for group in self.together}
        shares = {(name[a], name[b]): self.support.get((a, b), 0.0) for a, b in self.network.poset.covers}
        return Poset(list(shares), name.values()).draw(ax, support=shares if self.replicates else None)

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
            adds sheets of the relations and the figures, and a ``.json`` file has `to_dict`.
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
        }
        relations = self._relation_table()
        relations |= {side: list(map(str, relations[side])) for side in ("earlier", "later")}
        fit = {key: [value] for key, value in record.items() if not isinstance(value, list | dict)}
        return {"events": events, "relations": relations, "fit": fit | {"notes": [" ".join(record["notes"])]}}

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
            "events": list(map(str, self.poset)),
            "parameters": {str(event): None if isnan(theta) else theta for event, theta in self.parameters.items()},
            "together": [list(map(str, group)) for group in self.together],
            "constant": list(map(str, self.constant)),
            "support": [[str(a), str(b), share] for (a, b), share in self.support.items()],
            "replicates": self.replicates,
            "genotypes": len(self.genotypes),
            "poset_method": self.poset_method,
            "method": self.method,
            "seed": self.seed,
            "notes": self._notes(),
            **self.genotypes.provenance.to_dict(),
        }

    def summary(self) -> Summary:
        rate = "not determined by the data" if self.relations else "cannot be estimated, as no events are related"
        if self.error_rate is not None:
            rate = f"{self.error_rate:.4f} ({'given' if self.error_rate_given else 'estimated'})"
        facts = [
            ("poset", f"{counted(len(self.relations), 'cover relation')}, {self.poset_method}"),
            ("parameters", self.method),
            ("error rate", rate),
            ("log-likelihood", f"{self.log_likelihood:.3f}"),
        ]
        if self.penalty:
            facts.append(("penalised", f"{self.penalised_log_likelihood:.3f} ({self.penalty:.2f} a cover relation)"))
        if self.replicates:
            facts.append(("bootstrap", f"{self.replicates:,} replicates, seed {self.seed}"))
        frequency = dict(zip(self.poset, self.genotypes.frequencies, strict=True))
        theta = {event: "" if isnan(value) else f"{value:.3f}" for event, value in self.parameters.items()}
        events = sorted(self.poset, key=lambda event: self.poset.below[self.poset.index(event)].bit_count())
        return Summary(
            f"Conjunctive Bayesian network of {counted(len(events), 'event')}, "
            f"from {counted(len(self.genotypes), 'genotype')}",
            facts,
            ("event", "seen", "theta", "comes after (support)" if self.replicates else "comes after"),
            [
                (str(event), f"{frequency[event]:.1%}", theta[event], self._after(event))
                for event in events[:_EVENTS_SHOWN]
            ],
            max(len(events) - _EVENTS_SHOWN, 0),
            self._notes(),
        )

    @property
    def _undetermined(self) -> list[Any]:
        return [event for event, theta in self.parameters.items() if isnan(theta)]

    def _after(self, event: Any) -> str:
        support = self.support
        return "; ".join(
            f"{a} ({support[a, b]:.0%})" if self.replicates else str(a) for a, b in self.relations if b == event
        )

    def _notes(self) -> list[str]:
        notes = self.genotypes.provenance.notes()
        if unobserved := int(self.genotypes.counts @ (self.genotypes.patterns < 0).sum(axis=1)):
            notes.append(f"Unobserved cells, which were summed over: {unobserved:,}.")
        for group in self.together[:_EVENTS_SHOWN]:
            notes.append(f"Always occur together, and were fitted as one event: {listing(group)}.")
        if self.constant:
            notes.append(f"The same in every sample, and left out of the fit: {listing(self.constant)}.")
        if self._undetermined:
            notes.append(f"The data do not determine theta of: {listing(self._undetermined)}.")
        elif self.error_rate is None:
            notes.append("Without an error rate, theta is the chance that an event is seen, errors included.")
        return notes
