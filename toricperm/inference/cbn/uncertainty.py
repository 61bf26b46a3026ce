"""The parameters as they are reported: fitted closely, with their standard errors, and blank where undetermined."""

from typing import NamedTuple

import numpy as np

from toricperm.data.genotypes import Genotypes
from toricperm.inference.cbn.em import HIGHEST_RATE, converge
from toricperm.inference.cbn.error_model import FIXED
from toricperm.inference.cbn.estimation import Choice, Estimate, best_of, closed_form, has_closed_form, starting_points
from toricperm.inference.cbn.likelihood import Sums, e_step, sums_over
from toricperm_backends.budget import Budget
from toricperm_backends.sparse_rows import Array

# A fit has converged when a step gains less than this for each sample, which is near the rounding of the sum, or less
# than this in all.
_GAIN_A_SAMPLE = 1e-13
_LEAST_GAIN = 1e-10
# The data do not determine a parameter if they hold less than this many samples' worth of evidence on it ...
_LEAST_EVIDENCE = 1e-3
# ... or if it differs by this much between two fits whose log-likelihoods tie. Its standard error would be above 3.
_DIFFERENT = 0.005
_TIE = 1e-6
# A step of this length towards the middle of a range shows a flat direction, and seldom leads to another maximum.
_DISPLACEMENT = 0.1
# EM only approaches a bound. A parameter is there if one of its outcomes is expected in fewer samples than this.
_AT_A_BOUND = 0.01
# The step of a difference, as a share of the distance to the nearer bound.
_STEP = 1e-4
# A direction is flat if it has less than this share of the information that the true genotypes would give.
_FLAT = 1e-6
_ALONG_A_FLAT = 0.01


class Reported(NamedTuple):
    """`values` is the estimate's point, with NaN where the data do not determine it."""

    estimate: Estimate
    values: Array
    standard_errors: Array
    method: str


def reported_estimate(genotypes: Genotypes, choice: Choice, budget: Budget) -> Reported:
    links = choice.errors.links
    if has_closed_form(genotypes, choice.poset, choice.errors):
        estimate, trials = closed_form(genotypes, choice.poset)
        values = np.where(np.append(trials == 0, links != FIXED), np.nan, estimate.point)
        variances = np.append(values[:-2] * (1 - values[:-2]) / np.maximum(trials, 1), [0, 0])
        return Reported(estimate, values, np.sqrt(np.where(variances > 0, variances, np.nan)), "closed form")
    sums, tolerance = sums_over(genotypes, choice.poset), max(_GAIN_A_SAMPLE * len(genotypes), _LEAST_GAIN)
    is_free = np.append(np.ones(len(choice.poset), bool), links != FIXED)

    def fitted(point: Array) -> Estimate:
        return Estimate(point, converge(sums, point, links, tolerance, budget))

    hints = [] if choice.hint is None else [choice.hint.copy()]
    fits = [fitted(point) for point in starting_points(genotypes, choice) + hints]
    best = best_of(fits)
    if not genotypes.complete or choice.errors.name == "separate":
        # There may then be a ridge of maxima, on which EM does not come back to the point that it left.
        middle = np.append(np.full(len(choice.poset), 0.5), [HIGHEST_RATE / 2] * 2)
        fits.append(fitted(best.point + is_free * np.where(best.point < middle, _DISPLACEMENT, -_DISPLACEMENT)))
        best = best_of(fits)
    trials = e_step(sums, best.point)[2]
    # Theta is seen only where its event could occur, and through errors that leave nothing of it at rates of 1/2.
    undetermined = np.append(trials[:-2] * (1 - best.point[-2:].sum()) ** 2 < _LEAST_EVIDENCE, [False, False])
    for point, value in fits:
        if abs(value - best.log_likelihood) < _TIE:
            undetermined |= abs(point - best.point) > _DIFFERENT
    errors = _standard_errors(sums, best.point, links, budget)
    return Reported(best, np.where(undetermined, np.nan, best.point), np.where(undetermined, np.nan, errors), "EM")


def _standard_errors(sums: Sums, point: Array, links: Array, budget: Budget) -> Array:
    """Invert the observed information, which differences of the exact gradient give.

    A parameter that is fixed, at a bound or on a ridge gets NaN.
    """
    n = len(point) - 2
    groups = np.append(np.arange(n), np.where(links == FIXED, FIXED, n + links))
    # A row for each free parameter, which marks the entries of the point that it moves.
    entries = (np.unique(groups[groups != FIXED])[:, None] == groups).astype(float)
    _, hits, trials = e_step(sums, point)
    values, tosses = entries @ point / entries.sum(axis=1), entries @ trials
    inside = np.minimum(entries @ hits, entries @ (trials - hits)) > _AT_A_BOUND
    inside &= ~entries[:, n:].any(axis=1) | (values < HIGHEST_RATE * (1 - _STEP))
    entries, values, tosses = entries[inside], values[inside], tosses[inside]
    moving = entries.any(axis=0)

    def gradient(at: Array) -> Array:
        budget.check("finding the standard errors")
        _, hits, trials = e_step(sums, at)
        return entries[:, moving] @ ((hits - trials * at)[moving] / (at * (1 - at))[moving])

    information = np.empty((len(entries), len(entries)))
    for row, step in enumerate(_STEP * np.minimum(values, 1 - values)):
        information[row] = (gradient(point - step * entries[row]) - gradient(point + step * entries[row])) / (2 * step)
    scale = np.sqrt(values * (1 - values) / tosses)
    shares, directions = np.linalg.eigh((information + information.T) / 2 * np.outer(scale, scale))
    flat = shares < _FLAT
    errors = scale * np.sqrt(directions[:, ~flat] ** 2 @ (1 / shares[~flat]))
    errors[(abs(directions[:, flat]) > _ALONG_A_FLAT).any(axis=1)] = np.nan
    found = np.full(len(point), np.nan)
    parameter, entry = np.nonzero(entries)
    found[entry] = errors[parameter]
    return found
