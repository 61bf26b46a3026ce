"""Writes simulated_trial.csv: 150 patients of an imaginary trial, with three arms at two centres."""

import csv
from pathlib import Path

import numpy as np

ARMS, OUTCOMES = ("placebo", "low", "high"), ("worse", "same", "better")
# The log-odds of each step up the outcomes: the dose helps, and patients do better in the north.
DOSE, CENTRES = 0.45, {"north": 0.4, "south": -0.6}

rng = np.random.default_rng(0)
with Path(__file__).with_name("simulated_trial.csv").open("w", newline="") as file:
    rows = csv.writer(file, lineterminator="\n")
    rows.writerow(["centre", "arm", "outcome", "count"])
    for centre, effect in CENTRES.items():
        for dose, arm in enumerate(ARMS):
            odds = np.exp((effect + DOSE * (dose - 1)) * np.arange(len(OUTCOMES)))
            counts = rng.multinomial(25, odds / odds.sum())
            rows.writerows([centre, arm, outcome, count] for outcome, count in zip(OUTCOMES, counts, strict=True))
