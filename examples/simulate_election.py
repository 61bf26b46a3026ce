"""Writes the ballots of an imaginary society with two camps. No real voter is in them.

simulated_election.csv has complete ballots. simulated_members.csv is another vote, in which the members of two branches
could stop where they liked.
"""

import csv
from collections import Counter
from pathlib import Path

import numpy as np

CANDIDATES = ["Ada", "Ben", "Cleo", "Dev", "Eva"]
POSITIONS = np.array([-1.0, 1.0, -0.5, 0.0, 0.6])
APPEAL = np.array([0.2, 0.0, 0.3, -0.2, 0.1])
VOTERS = 3000
PLACES = ["first", "second", "third", "fourth", "fifth"]
BRANCHES = {"North": (2400, 0.75), "South": (1600, 0.35)}  # The members, and the share of them in Ada's camp.


def ranked(leanings: np.ndarray, rng: np.random.Generator) -> list[tuple[str, ...]]:
    """Each voter leans to one side, and ranks by appeal, agreement and Gumbel noise."""
    utilities = APPEAL + leanings[:, None] * POSITIONS + rng.gumbel(size=(len(leanings), len(CANDIDATES)))
    return [tuple(CANDIDATES[item] for item in row) for row in np.argsort(-utilities, axis=1)]


def write(name: str, header: list[str], rows: list[tuple[str, ...]]) -> None:
    with Path(__file__).with_name(name).open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow([*header, "count"])
        writer.writerows([*row, count] for row, count in sorted(Counter(rows).items()))


def main() -> None:
    rng = np.random.default_rng(1980)
    write("simulated_election.csv", PLACES, ranked(rng.choice([-0.7, 0.7], VOTERS), rng))
    rows = []
    for branch, (members, share) in BRANCHES.items():
        ballots = ranked(np.where(rng.random(members) < share, -0.9, 0.9), rng)
        lengths = rng.choice([1, 2, 3, 5], members, p=[0.1, 0.15, 0.2, 0.55])
        rows += [(branch, *ballot[:k], *[""] * (5 - k)) for ballot, k in zip(ballots, lengths, strict=True)]
    write("simulated_members.csv", ["branch", *PLACES], rows)


if __name__ == "__main__":
    main()
