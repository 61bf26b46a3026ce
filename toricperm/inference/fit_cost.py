"""What a fit of one of the six models will cost, from sizes alone and before anything is built."""

from toricperm.combinatorics.posets.ideal_lattice import MAX_ITEMS, count_ideals
from toricperm.data.ballots import Ballots
from toricperm.models.rankings.path_model import PathModel
from toricperm.models.rankings.path_statistics import DEFINITIONS
from toricperm_backends.budget import require_memory

_BYTES_AN_EDGE = 160
_BYTES_AN_ENTRY = 36
_STEPS = 10
_STEPS_FROM_SEVERAL_STARTS = 300


def _edges(model: PathModel) -> int:
    counted = model.predecessors is not None and model.n <= MAX_ITEMS
    return (count_ideals(model.predecessors or ()) if counted else 2 ** min(model.n, 100)) * model.n // 2


def _entries_an_edge(model: PathModel) -> float:
    return DEFINITIONS[model.kind].entries(model.n) / model.n


def require_fit_memory(model: PathModel) -> None:
    size = _edges(model) * (_BYTES_AN_EDGE + _BYTES_AN_ENTRY * _entries_an_edge(model))
    require_memory(size, f"a fit of {model.name} to {model.n} items")


def nominal_seconds(model: PathModel, ballots: Ballots) -> float:
    """Return the rough time of a fit. It is no reading of a clock, so every machine decides alike."""
    if model.kind in ("L", "S"):
        return _edges(model) * (6000 if ballots.has_ties else 600) / 1e9
    step = _edges(model) * (400 + _entries_an_edge(model) * DEFINITIONS[model.kind].rank(model.n) / 10) / 1e9
    return step * (_STEPS if ballots.is_complete else _STEPS_FROM_SEVERAL_STARTS)
