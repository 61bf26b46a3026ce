"""How a fitted network is worded."""

from __future__ import annotations

from math import isinf, isnan
from typing import Any

from toricperm._core.display import Summary
from toricperm._core.wording import counted, listing
from toricperm.inference.cbn.em import HIGHEST_RATE

# A p-value up to this rejects the network.
LEVEL = 0.05
_EVENTS_SHOWN = 30
_PAIRS_SHOWN = ("worst pair", "second worst", "third worst")
_KINDS = ("false positives", "false negatives")


def network_summary(fit: Any) -> Summary:
    """Summarise a `CbnFit`, whose module imports this one."""
    facts = [
        ("poset", f"{counted(len(fit.relations), 'cover relation')}, {fit.poset_method}"),
        ("parameters", fit.method),
        *_rates(fit),
        ("log-likelihood", f"{fit.log_likelihood:.3f}"),
    ]
    if fit.penalty:
        facts.append(("penalised", f"{fit.penalised_log_likelihood:.3f} ({fit.penalty:.2f} a cover relation)"))
    facts += _checks(fit)
    if fit.replicates:
        facts.append(("bootstrap", f"{fit.replicates:,} replicates, seed {fit.seed}"))
    frequency = dict(zip(fit.poset, fit.genotypes.frequencies, strict=True))
    theta, errors, support = fit.parameters, fit.standard_errors, fit.support
    events = sorted(fit.poset, key=lambda event: fit.poset.below[fit.poset.index(event)].bit_count())
    # A long table keeps the events that come after others, since they hold the order.
    later = {upper for _, upper in fit.relations}
    shown = set(sorted(events, key=lambda event: event not in later)[:_EVENTS_SHOWN])

    def row(event: Any) -> tuple[str, ...]:
        after = (f"{a} ({support[a, b]:.0%})" if fit.replicates else str(a) for a, b in fit.relations if b == event)
        numbers = ("" if isnan(value) else f"{value:.3f}" for value in (theta[event], errors[event]))
        return str(event), f"{frequency[event]:.1%}", *numbers, "; ".join(after)

    return Summary(
        f"Conjunctive Bayesian network of {counted(len(events), 'event')}, "
        f"from {counted(len(fit.genotypes), 'genotype')}",
        facts,
        ("event", "seen", "theta", "s.e.", "comes after (support)" if fit.replicates else "comes after"),
        [row(event) for event in events if event in shown],
        len(events) - len(shown),
        network_notes(fit),
    )


def _rates(fit: Any) -> list[tuple[str, str]]:
    def worded(rate: float | None, given: bool, error: float) -> str:
        if rate is None:
            return "not determined by the data" if fit.relations else "cannot be estimated, as no events are related"
        return f"{rate:.4f} ({'given' if given else 'estimated' if isnan(error) else f'estimated, s.e. {error:.4f}'})"

    if fit.error_model == "common":
        return [("error rate", worded(fit.error_rate, fit.error_rate_given, fit.rate_errors[0]))]
    rates = fit.false_positive_rate, fit.false_negative_rate
    return list(zip(_KINDS, map(worded, rates, fit.rates_given, fit.rate_errors), strict=True))


def _checks(fit: Any) -> list[tuple[str, str]]:
    facts = [("fit", "not checked")]
    if fit.fit_p_value is not None:
        verdict = "rejected" if fit.fit_p_value <= LEVEL else "not rejected"
        if 1 / (fit.check_replicates + 1) > LEVEL:
            verdict = "too few replicates to tell"
        facts = [
            ("fit", f"{verdict}, p = {fit.fit_p_value:.3g} ({counted(fit.check_replicates, 'simulated data set')})")
        ]
    for label, pair in zip(_PAIRS_SHOWN, fit.worst_pairs, strict=False):
        counts = f"together in {pair.observed:,}, expected {pair.expected:,.1f}"
        facts.append((label, f"{pair.first} and {pair.second}: {counts} (p = {pair.p_value:.2g})"))
    if fit.folds:
        own = fit.held_out_log_likelihood
        score = "some genotype is impossible" if isinf(own) else f"{own:.3f} a genotype"
        against = f"against {fit.independent_log_likelihood:.3f} for independent events"
        facts.append(("held out", f"{score}, {against} ({fit.folds:,} folds)"))
    return facts


def network_notes(fit: Any) -> list[str]:
    notes = fit.genotypes.provenance.notes()
    if unobserved := int(fit.genotypes.counts @ (fit.genotypes.patterns < 0).sum(axis=1)):
        notes.append(f"Unobserved cells, which were summed over: {unobserved:,}.")
    for group in fit.together[:_EVENTS_SHOWN]:
        notes.append(f"Always occur together, and were fitted as one event: {listing(group)}.")
    if fit.constant:
        notes.append(f"The same in every sample, and left out of the fit: {listing(fit.constant)}.")
    if undetermined := [event for event, theta in fit.parameters.items() if isnan(theta)]:
        notes.append(f"The data do not determine theta of: {listing(undetermined)}.")
    elif fit.error_rate is None:
        notes.append("Without an error rate, theta is the chance that an event is seen, errors included.")
    for kind, rate, given in zip(_KINDS, fit.separate_rates, fit.rates_given, strict=False):
        if rate > HIGHEST_RATE - 1e-4 and not given:
            notes.append(f"The rate of {kind} is at its limit of 0.5, and likely stands for more than misreading.")
    if fit.fit_p_value is not None and fit.fit_p_value <= LEVEL:
        notes.append("The network does not fit: its order, standard errors and predictions are only a rough guide.")
    return [*notes, *fit.approximations]
