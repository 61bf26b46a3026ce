"""What a fitted network says about one patient."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from toricperm._core.checks import by_name, has_default_labels, is_frame, labelled_entries
from toricperm._core.display import Summarised, Summary
from toricperm._core.types import FilePath, PandasObject
from toricperm._core.wording import listing
from toricperm._io.archive import storable
from toricperm._io.spreadsheets import Table, save_result
from toricperm.combinatorics.posets.poset import Poset
from toricperm.data.genotypes import Genotypes
from toricperm.data.readers.genotype_table import UNOBSERVED, cell_code
from toricperm.errors import InputError
from toricperm.inference.cbn.diagram import NONE
from toricperm.inference.cbn.likelihood import Sums, e_step, sums_over
from toricperm_backends.sparse_rows import Array

if TYPE_CHECKING:
    import pandas as pd

Patient = Mapping[Any, Any] | PandasObject | Iterable[Any]
"""Readings by event, readings in the order of the events, or the set of the events that were seen."""

_EVENTS_SHOWN = 30


@storable("prediction")
@dataclass(frozen=True, repr=False)
class CbnPrediction(Summarised):
    """A patient's likely true genotype, and the events that can come next, as `CbnFit.predict` gives them.

    The chances are exact for the fitted network. They do not allow for the uncertainty of the fit.

    Attributes
    ----------
    events : tuple
        All the events, in the order of the fit.
    readings : tuple
        For each event, 1 if it was seen, 0 if it was not, and None if it was not observed.
    genotype : tuple
        The events of the likeliest true genotype.
    probability : float
        The chance, given the readings, that this is the true genotype.
    following : tuple
        The keys of `next_events`.
    occurred : tuple of float
        For each event, the chance that it has truly occurred.
    can_come_next : tuple of float
        For each event, the chance that it has not occurred, though all those before it have.
    theta : tuple of float
        For each event, its chance once all those before it have occurred.
    notes : tuple of str
        Any remarks.

    Examples
    --------
    E comes after C, and C after A and B. So a patient with C and E has probably had A, though it was not seen.

    >>> import toricperm as tp
    >>> fit = tp.learn_cbn("examples/simulated_genotypes.csv")
    >>> prediction = fit.predict({"A": 0, "B": 1, "C": 1, "D": 0, "E": 1, "F": 1})
    >>> prediction.genotype, list(prediction.next_events)
    (('A', 'B', 'C', 'E', 'F'), ['D'])
    """

    events: tuple[Any, ...]
    readings: tuple[int | None, ...]
    genotype: tuple[Any, ...]
    probability: float
    following: tuple[Any, ...]
    occurred: tuple[float, ...]
    can_come_next: tuple[float, ...]
    theta: tuple[float, ...]
    notes: tuple[str, ...]

    @property
    def next_events(self) -> dict[Any, float]:
        """The events that can come next after `genotype`, each with its theta, the likeliest first.

        Theta is the share of those who reach that point in whom the event is found. The network has no clock, so it
        says neither when an event comes nor which comes first, and the chances do not sum to 1.
        """
        theta = dict(zip(self.events, self.theta, strict=True))
        return {event: theta[event] for event in sorted(self.following, key=lambda event: -theta[event])}

    def to_pandas(self) -> pd.DataFrame:
        """Return a table with a row for each event."""
        import pandas as pd

        return pd.DataFrame({**self._table(), "event": self.events}).astype({"reading": "Int8"}).set_index("event")

    def to_dict(self) -> dict[str, Any]:
        """Return the prediction in plain types, as ``toricperm cbn --patient ... --json`` prints it."""
        names = list(map(str, self.events))
        return {
            "readings": dict(zip(names, self.readings, strict=True)),
            "genotype": list(map(str, self.genotype)),
            "probability": self.probability,
            "next_events": {str(event): None if math.isnan(t) else t for event, t in self.next_events.items()},
            "occurred": dict(zip(names, self.occurred, strict=True)),
            "can_come_next": dict(zip(names, self.can_come_next, strict=True)),
            "notes": list(self.notes),
        }

    def save(self, path: FilePath) -> Path:
        """Save the prediction to `path`, as ``.tpz``, ``.json``, ``.csv`` or ``.xlsx``, and return the file."""
        return save_result(path, self, self.to_dict, self._table, lambda: {"prediction": self._table()})

    def _table(self) -> Table:
        return {
            "event": list(map(str, self.events)),
            "reading": list(self.readings),
            "in_genotype": [event in self.genotype for event in self.events],
            "occurred": list(self.occurred),
            "can_come_next": list(self.can_come_next),
            "theta": list(self.theta),
        }

    def summary(self) -> Summary:
        read = dict(zip(self.events, self.readings, strict=True))
        facts = [("likely genotype", f"{listing(self.genotype) or 'no event'} (probability {self.probability:.3f})")]
        if missed := [event for event in self.genotype if read[event] == 0]:
            facts.append(("false negatives", listing(missed)))
        if false := [event for event in self.events if read[event] and event not in self.genotype]:
            facts.append(("false positives", listing(false)))
        facts.append(("can come next", listing(f"{e} ({t:.3f})" for e, t in self.next_events.items()) or "no event"))
        # A long table keeps the events of which the readings tell least.
        doubt = [abs((seen or 0) - chance) for seen, chance in zip(self.readings, self.occurred, strict=True)]
        shown = sorted(sorted(range(len(self.events)), key=lambda i: -doubt[i])[:_EVENTS_SHOWN])
        words = {1: "present", 0: "absent", None: "unobserved"}
        return Summary(
            "Prediction for a patient",
            facts,
            ("event", "read as", "has occurred", "can come next"),
            [
                (
                    str(self.events[i]),
                    words[self.readings[i]],
                    f"{self.occurred[i]:.1%}",
                    f"{self.can_come_next[i]:.1%}",
                )
                for i in shown
            ],
            len(self.events) - len(shown),
            self.notes,
        )


def patient_readings(patient: Patient, events: Sequence[Hashable]) -> list[int]:
    """Return 1, 0 or `UNOBSERVED` for each event."""
    what, given = "the readings", patient
    if isinstance(given, str | bytes) or is_frame(given):
        raise InputError(
            f"a patient cannot be a {type(given).__name__}; give a dict such as {{'A': 1, 'B': 0}}, a row of a frame, "
            "or the set of the events that were seen"
        )
    if isinstance(given, set | frozenset):
        given, absent = dict.fromkeys(given, 1), 0
    else:
        absent = UNOBSERVED
    if not has_default_labels(given) and (entries := labelled_entries(given, what)) is not None:
        named = {str(label) for label, _ in entries}
        if len(named) == len(entries):
            given = dict(entries) | {event: absent for event in events if str(event) not in named}
    codes = []
    for event, value in zip(events, by_name(given, events, what, "event"), strict=True):
        code = cell_code("" if value is None or str(value) == "<NA>" else str(value).strip())
        if code not in (0, 1, UNOBSERVED):
            raise InputError(f'the reading of "{event}" is {value!r:.40}, and not 0, 1 or NA')
        codes.append(int(code))
    return codes


def predict(
    readings: Mapping[Any, int],
    poset: Poset,
    point: Array,
    theta: Mapping[Any, float],
    together: Iterable[Sequence[Any]],
    notes: Sequence[str],
) -> CbnPrediction:
    """Predict from the network on `poset`. It has the first of each group, and no event that was constant."""
    groups = {event: (event,) for event in poset} | {group[0]: tuple(group) for group in together}
    cells, notes = [], list(notes)
    for group in groups.values():
        values = {readings[event] for event in group} - {UNOBSERVED}
        if len(values) > 1:
            notes.append(f"Taken as unobserved, as they differ here but never did in the data: {listing(group)}.")
        cells.append(values.pop() if len(values) == 1 else UNOBSERVED)
    sums = sums_over(Genotypes(poset.elements, np.array([cells], np.int8), np.ones(1, np.int64)), poset)
    log_chance, hits, trials = e_step(sums, point)
    if log_chance == -math.inf:
        raise InputError(_why_impossible(dict(zip(poset, cells, strict=True)), poset))
    likeliest, log_joint = _likeliest(sums, point, cells)
    reached = {poset.elements[index] for index in likeliest}
    ready = set(poset) - reached - {upper for lower, upper in poset.covers if lower not in reached}
    first = {event: group[0] for group in groups.values() for event in group}
    occurred = {event: hits[poset.index(first[event])] for event in first}
    waiting = {event: trials[poset.index(first[event])] - occurred[event] for event in first}
    if constant := [event for event in readings if event not in first]:
        occurred |= {event: theta[event] if readings[event] == UNOBSERVED else readings[event] for event in constant}
        notes.append(f"Not in the network, and taken as read, or else as in all the data: {listing(constant)}.")
    return CbnPrediction(
        events=tuple(readings),
        readings=tuple(None if code == UNOBSERVED else code for code in readings.values()),
        genotype=tuple(event for event in readings if (first[event] in reached if event in first else occurred[event])),
        probability=min(math.exp(log_joint - log_chance), 1.0),
        following=tuple(event for event in readings if event in first and first[event] in ready),
        occurred=tuple(min(float(occurred[event]), 1.0) for event in readings),
        can_come_next=tuple(min(float(waiting.get(event, 0)), 1.0) for event in readings),
        theta=tuple(theta[event] for event in readings),
        notes=tuple(notes),
    )


def _why_impossible(cells: Mapping[Any, int], poset: Poset) -> str:
    for lower, upper in poset.relations:
        if (cells[lower], cells[upper]) == (0, 1):
            return f'"{upper}" without "{lower}" is impossible in a network without errors; let them be estimated'
    return "these readings are impossible in the fitted network; let the error rate be estimated"


def _likeliest(sums: Sums, point: Array, cells: Sequence[int]) -> tuple[list[int], float]:
    """Return the true genotype that is likeliest together with the readings, and the logarithm of that chance.

    It is the pass up the diagram with maxima in place of sums.
    """
    positive, negative = point[-2:]
    with np.errstate(divide="ignore"):
        # By the reading: 0, 1, and last -1.
        off_read, on_read = np.log([[1 - positive, positive, 1], [negative, 1 - negative, 1]])[:, cells]
        declines, occurs = np.log([1 - point[:-2], point[:-2]])
    genotype: list[int] = []
    total = 0.0
    for start, end in pairwise(sums.starts):
        events = sums.events[start[0] : end[0]].tolist()
        best: list[tuple[float, tuple[int, ...]]] = [(0.0, ())]
        for place, off, on in sums.nodes[start[1] + 1 : end[1]].tolist():
            event, (without, absent) = events[place], best[off]
            if place == NONE:
                best.append((without + best[on][0], absent + best[on][1]))
            elif on == NONE:
                best.append((without + off_read[event], absent))
            else:
                left = without + off_read[event] + declines[event], absent
                right = best[on][0] + on_read[event] + occurs[event], (*best[on][1], event)
                best.append(max(left, right, key=lambda branch: branch[0]))
        total, genotype = total + best[-1][0], genotype + list(best[-1][1])
    return genotype, total
