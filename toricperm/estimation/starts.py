"""Climbs from several starts, for a likelihood that may have several maxima."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from typing import Generic, TypeVar

from toricperm.errors import CouldNotFinish, Stopped, TooLarge

Result = TypeVar("Result")

MAX_STARTS = 100
# Once two starts have disagreed, the likelihood is known to have several maxima, and one success says little.
_STARTS_AFTER_DISAGREEMENT, _MEETINGS_AFTER_DISAGREEMENT = 20, 3
SAME_MAXIMUM = 1e-3  # Log-likelihoods that differ by less are one maximum.
PATIENCE = 20  # A further start is given up once the pace of so many steps could not bring it near the best.


def unless_given_up(value: float, rival: float) -> float:
    """Return minus infinity for a climb that ended so far below its rival that it may not have reached a maximum."""
    return -inf if value + 1 < rival else value


@dataclass(frozen=True)
class Starts(Generic[Result]):
    """The results of the starts that reached the best maximum, the value of each distinct one, and any doubts."""

    best: list[Result]
    maxima: tuple[float, ...]
    notes: tuple[str, ...]
    tried: int


def until_best_recurs(
    climb: Callable[[float], tuple[float, Result]], least: int, exhausted: Callable[[], bool] = lambda: False
) -> Starts[Result]:
    """Climb from the centre, and then from random points until the best maximum has been met again.

    `climb` takes how far from the centre to start, and returns the value that it reached with its result, or
    minus infinity if it gave up. Once the work allowed is `exhausted`, a maximum that was met only once is refused.
    """
    found: list[tuple[float, Result]] = []
    best: list[tuple[float, Result]] = []
    for tried in range(1, max(MAX_STARTS, least) + 1):
        try:
            found.append(climb(float(tried > 1)))
        except Stopped:
            raise
        except CouldNotFinish as error:
            if not found and tried >= max(least, 2):
                raise CouldNotFinish(f"{error}, from any of {tried} starts; the ballots may be too short") from None
            continue
        top = max(value for value, _ in found)
        best = sorted((each for each in found if each[0] > top - SAME_MAXIMUM), key=lambda each: each[0] < top - 1e-5)
        starts, meetings = (
            (2, 2) if len(best) == len(found) else (_STARTS_AFTER_DISAGREEMENT, _MEETINGS_AFTER_DISAGREEMENT)
        )
        if tried >= max(least, starts) and len(best) >= meetings:
            break
        if tried >= least and exhausted():
            if len(best) < 2:
                raise TooLarge(f"No two of {tried} starts reached the best maximum; to try more, name it in --models.")
            break
    values = sorted((value for value, _ in found if value > -inf), reverse=True)
    maxima = tuple(value for i, value in enumerate(values) if not i or values[i - 1] - value > SAME_MAXIMUM)
    notes = []
    if len(best) < max(len(found), 2):
        doubt = ", so a higher one may well exist" * (len(best) < 2)
        notes.append(f"The likelihood has several maxima. Of {tried} starts, {len(best)} reached the best one{doubt}.")
    if len(found) < tried:
        notes.append(f"{tried - len(found)} of {tried} starts did not converge, and may have led higher.")
    return Starts([result for _, result in best], maxima, tuple(notes), tried)
