"""Models of rankings that have a name, by which `fit`, `compare` and the command line find them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

from toricperm.data.ballots import Ballots
from toricperm.models.ranking_model import ModelOfRankings

CLASSES: dict[str, type[NamedModel]] = {}


@dataclass(frozen=True, repr=False)
class NamedModel(ModelOfRankings):
    """A subclass that sets `name` to a text is registered under it."""

    larger: ClassVar[tuple[str, ...]] = ()
    """The names of the next larger models, within which `compare` tests this one."""
    position: ClassVar[int] = 100
    """Where the model stands in a list of them all."""

    def __init_subclass__(cls) -> None:
        if isinstance(name := vars(cls).get("name"), str):
            CLASSES[name] = cls

    @classmethod
    def _is_compared(cls, ballots: Ballots) -> bool:
        """Say whether `compare` fits the model to these ballots unasked."""
        return True

    def _require_room(self, method: str | None = None) -> None:
        """Refuse a fit that memory cannot hold, before anything is built."""

    def _seconds_to_fit(self, ballots: Ballots) -> float:
        """Return the rough time of a fit. It comes from sizes and no clock, so every machine decides alike."""
        return 0.0

    def _stored(self) -> tuple[str, dict[str, Any]]:
        return "named model", {"name": self.name, "n": self.n, "predecessors": self.predecessors}
