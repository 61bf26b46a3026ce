"""The default test of each of the six models on public rankings.

./run --group benchmarks python -m benchmarks.exact_data --data FOLDER [--only NAME]

FOLDER holds classic/*.csv and apa1980/complete_orderings.csv, which are not part of the project.
"""

import argparse
import time
from pathlib import Path

import toricperm as tp
from toricperm.models.rankings.registry import toric_names


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--only", default="", help="Only the files whose names hold this.")
    arguments = parser.parse_args()
    files = [*sorted(arguments.data.glob("classic/*.csv")), arguments.data / "apa1980" / "complete_orderings.csv"]
    print("| Data | Model | Method | Statistic | p | Error | Effective samples | Seconds | CPU seconds |")
    for file in (file for file in files if arguments.only in file.name):
        ballots = tp.read_rankings(file)
        for name in toric_names():
            started, spent = time.perf_counter(), time.process_time()
            test = tp.fit(name, ballots).exact_test(rng=0)
            cells = [file.stem, name, test.method, test.statistic, f"{test.p_value:.3g}", f"{test.standard_error:.4f}"]
            cells.append(f"{test.effective_samples:,.0f}" if test.effective_samples else "")
            cells += [f"{time.perf_counter() - started:.2f}", f"{time.process_time() - spent:.2f}"]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
