"""The Betti numbers of a minimal free resolution."""

from collections.abc import Mapping
from dataclasses import dataclass

from toricperm._core.display import ROWS_SHOWN, Summarised, Summary


@dataclass(frozen=True, repr=False)
class BettiTable(Summarised):
    """`numbers[step, degree]` counts a step's generators of that degree; step 1 is the Markov basis."""

    numbers: Mapping[tuple[int, int], int]
    backend: str
    version: str | None

    @property
    def totals(self) -> tuple[int, ...]:
        steps = range(1 + max(step for step, _ in self.numbers))
        return tuple(sum(count for (at, _), count in self.numbers.items() if at == step) for step in steps)

    def summary(self) -> Summary:
        steps = range(len(self.totals))
        shifts = sorted({degree - step for step, degree in self.numbers})
        rows = [
            [f"{shift}:", *(str(self.numbers.get((step, step + shift), ".")) for step in steps)]
            for shift in shifts[:ROWS_SHOWN]
        ]
        return Summary(
            f"Betti table over the rationals, from {self.backend} {self.version}",
            header=["", *map(str, steps)],
            rows=[["total:", *map(str, self.totals)], *rows],
            omitted=len(shifts) - len(rows),
        )
