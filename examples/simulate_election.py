"""Writes simulated_election.csv: ballots of an imaginary society with two camps. No real voter is in it."""

import csv
from collections import Counter
from pathlib import Path

import numpy as np

CANDIDATES = ["Ada", "Ben", "Cleo", "Dev", "Eva"]
POSITIONS = np.array([-1.0, 1.0, -0.5, 0.0, 0.6])
APPEAL = np.array([0.2, 0.0, 0.3, -0.2, 0.1])
VOTERS = 3000


def main() -> None:
    """Each voter leans to one side, and ranks by appeal, agreement and Gumbel noise."""
    rng = np.random.default_rng(1980)
    leanings = rng.choice([-0.7, 0.7], VOTERS)
    utilities = APPEAL + leanings[:, None] * POSITIONS + rng.gumbel(size=(VOTERS, len(CANDIDATES)))
    ballots = Counter(tuple(CANDIDATES[item] for item in row) for row in np.argsort(-utilities, axis=1))
    with Path(__file__).with_name("simulated_election.csv").open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["first", "second", "third", "fourth", "fifth", "count"])
        writer.writerows([*ballot, count] for ballot, count in sorted(ballots.items()))


if __name__ == "__main__":
    main()
