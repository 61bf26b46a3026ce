"""A fitted conjunctive Bayesian network."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from toricperm._core.display import Summarised, Summary
from toricperm._core.wording import counted, listing
from toricperm.combinatorics.posets.poset import Poset, Relation
from toricperm.data.genotypes import Genotypes
from toricperm.models.conjunctive.network import ConjunctiveNetwork

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

_EVENTS_SHOWN = 30


@dataclass(frozen=True, repr=False, eq=False)
class CbnFit(Summarised):
    """An order of events, with their parameters and the rate at which they are misread.

    `poset` and `parameters` cover all events. `network`, and so the likelihood, leaves out the `constant`
    ones and has one event, the first, for each group that always occurs `together`. `error_rate` is None if
    no events are related, as the data then cannot determine it.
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
        """The chance of each event once all those before it have occurred."""
        return dict(zip(self.poset, self.theta, strict=True))

    @property
    def support(self) -> dict[Relation, float]:
        """The share of replicates in which a < b, for the poset's relations and all others found."""
        return dict(self.shares)

    @property
    def penalised_log_likelihood(self) -> float:
        return self.log_likelihood - self.penalty * len(self.network.poset.covers)

    def simulate(self, size: int, rng: Any = None) -> pd.DataFrame:
        """Return genotypes from the fitted model, errors included, with a column for every event."""
        frame = self.network.simulate(self.parameters, size, error_rate=self.error_rate or 0.0, rng=rng)
        for first, *others in self.together:
            for event in others:
                frame[event] = frame[first]
        for event in self.constant:
            frame[event] = int(self.parameters[event])
        return frame[list(self.poset)]

    def draw(self, ax: Axes | None = None) -> Axes:
        """Draw the poset, earliest events lowest, with each relation's support if there was a bootstrap."""
        name = {event: str(event) for event in self.network.events}
        name |= {group[0]: " = ".join(map(str, group)) for group in self.together}
        shares = {(name[a], name[b]): self.support.get((a, b), 0.0) for a, b in self.network.poset.covers}
        return Poset(list(shares), name.values()).draw(ax, support=shares if self.replicates else None)

    def to_pandas(self) -> pd.DataFrame:
        """Return a row for each relation of the poset or of a bootstrap replicate."""
        import pandas as pd

        covers, support = set(self.relations), self.support
        pairs = dict.fromkeys([*self.relations, *self.poset.relations, *self.support])
        rows = [(*pair, self.poset.less(*pair), pair in covers, support.get(pair)) for pair in pairs]
        return pd.DataFrame(rows, columns=["earlier", "later", "in_poset", "cover", "support"])

    def to_dict(self) -> dict[str, Any]:
        """Return the fit in plain types, for JSON."""
        return {
            "relations": [[str(a), str(b)] for a, b in self.relations],
            "log_likelihood": self.log_likelihood,
            "penalised_log_likelihood": self.penalised_log_likelihood,
            "penalty": self.penalty,
            "error_rate": self.error_rate,
            "events": list(map(str, self.poset)),
            "parameters": {str(event): theta for event, theta in self.parameters.items()},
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
        rate = "cannot be estimated, as no events are related"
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
        events = sorted(self.poset, key=lambda event: self.poset.below[self.poset.index(event)].bit_count())
        return Summary(
            f"Conjunctive Bayesian network of {counted(len(events), 'event')}, "
            f"from {counted(len(self.genotypes), 'genotype')}",
            facts,
            ("event", "seen", "theta", "comes after (support)" if self.replicates else "comes after"),
            [
                (str(event), f"{frequency[event]:.1%}", f"{self.parameters[event]:.3f}", self._after(event))
                for event in events[:_EVENTS_SHOWN]
            ],
            max(len(events) - _EVENTS_SHOWN, 0),
            self._notes(),
        )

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
        return notes
