"""How events are misread: at one common rate, or at one rate for false positives and another for false negatives."""

import math
from typing import Literal, NamedTuple

import numpy as np

from toricperm.errors import InputError
from toricperm.models.conjunctive.network import given_rates
from toricperm_backends.sparse_rows import Array

ErrorModelName = Literal["auto", "common", "separate"]
FIXED = -1


class ErrorModel(NamedTuple):
    """A rate that is None is to be estimated."""

    name: str
    false_positive: float | None = None
    false_negative: float | None = None

    @property
    def links(self) -> Array:
        """For each rate, `FIXED`, or else a number that it shares with the other if they are one parameter."""
        free = (0, 0) if self.name == "common" else (0, 1)
        return np.array([number if rate is None else FIXED for number, rate in zip(free, self[1:], strict=True)])

    @property
    def is_exact(self) -> bool:
        return self.false_positive == 0 == self.false_negative

    def cost(self, samples: int) -> float:
        """Return BIC's cost of estimating a second rate, if this model does."""
        return math.log(samples) / 2 if self == SEPARATE else 0.0

    def starts(self, common: tuple[float, ...], unequal: tuple[tuple[float, float], ...]) -> list[tuple[float, float]]:
        """Return the distinct pairs of rates that this model makes of these."""
        pairs = [(rate, rate) for rate in common] + list(unequal) * (self.name != "common")
        return list(dict.fromkeys(map(self.nearest, pairs)))

    def nearest(self, rates: tuple[float, float]) -> tuple[float, float]:
        """Return the rates that this model allows in place of these."""
        first, second = (sum(rates) / 2,) * 2 if self.name == "common" else rates
        return (
            first if self.false_positive is None else self.false_positive,
            second if self.false_negative is None else self.false_negative,
        )


COMMON, SEPARATE = ErrorModel("common"), ErrorModel("separate")


def error_models(
    name: str, error_rate: float | None, false_positive_rate: float | None, false_negative_rate: float | None
) -> tuple[ErrorModel, ...]:
    """Return the models among which a user's arguments leave the choice, the simplest first."""
    if name not in ("auto", "common", "separate"):
        raise InputError(f'the error model must be "auto", "common" or "separate", not {name!r:.40}')
    rates = given_rates(error_rate, false_positive_rate, false_negative_rate)
    if rates == (None, None):
        return {"auto": (COMMON, SEPARATE), "common": (COMMON,), "separate": (SEPARATE,)}[name]
    implied = "separate" if error_rate is None else "common"
    if name not in ("auto", implied):
        given = "a rate of false positives or false negatives" if error_rate is None else "one error rate for both"
        raise InputError(f'the error model "{name}" does not go with {given}')
    return (ErrorModel(implied, *rates),)
