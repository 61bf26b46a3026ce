"""What the atlas says of one model."""

from collections.abc import Callable, Sequence
from typing import Any

from toricperm.algebra.bases.computation import find_markov_basis
from toricperm.algebra.closedness import infeasible_face
from toricperm.algebra.likelihood.rational_mle import find_rational_mle
from toricperm.combinatorics.partitions import ProductPartition
from toricperm.errors import CouldNotFinish
from toricperm.models.dismantling import core
from toricperm.models.hierarchical import HierarchicalModel
from toricperm_backends.budget import Budget
from toricperm_backends.errors import INTERRUPTED

Entry = dict[str, Any]
Pairs = tuple[tuple[str, str], ...]

QUESTIONS: dict[str, Callable[[HierarchicalModel, Budget], Any]] = {
    "degrees": lambda model, budget: dict(find_markov_basis(model, budget).degrees),
    "closed": lambda model, budget: infeasible_face(model, budget)[0] is None,
    "rational_mle": lambda model, budget: find_rational_mle(model, budget).is_rational,
}
"""Those that may take long. The answer is None where one is given up."""


class _Share(Budget):
    """The limits of `outer`, and a time limit of its own on top."""

    def __init__(self, seconds: float | None, outer: Budget, status: str) -> None:
        super().__init__(seconds, outer.memory, threads=outer.threads)
        self._outer, self._status = outer, status

    def check(self, status: str | None = None, *, used: int | None = None) -> None:
        self._outer.check(self._status)
        super().check(used=used)


def as_pairs(generators: Sequence[ProductPartition]) -> Pairs:
    return tuple((str(each.places), str(each.items)) for each in generators)


def is_finished(entry: Entry) -> bool:
    return all(entry.get(question) is not None for question in QUESTIONS)


def completed(entry: Entry, seconds: float | None, status: str, budget: Budget) -> Entry:
    """Answer the questions that an entry leaves open, each within so many seconds."""
    generators = tuple(ProductPartition(*pair) for pair in entry["generators"])
    model = HierarchicalModel(generators[0].n, generators)
    entry = entry | {"rank": model.rank, "dismantlable": not core(model.design, _Share(None, budget, status)).any()}
    for question, answer in QUESTIONS.items():
        if entry.get(question) is None:
            try:
                entry[question] = answer(model, _Share(seconds, budget, status))
            except CouldNotFinish as error:
                if str(error) == INTERRUPTED:  # The engine reports Ctrl-C as a stop.
                    raise
                budget.check()
                entry[question] = None
    return entry
