"""Held-out likelihood and time of conjunctive networks, beside the mutual hazard networks of mhn.

python -m venv ENV && ENV/bin/pip install mhn
./run --group benchmarks python -m benchmarks.cbn_mhn --mhn ENV/bin/python [--data FOLDER] [SET ...]

mhn needs numpy 1, so it has an environment of its own. FOLDER holds ct-cbn's example sets. Both programs get the same
five folds, and learn everything afresh in each. A time is that of one fit to the whole set, in a warm process, without
toricperm's checks. mhn has its default model and penalty, or with --tune the best of five penalties.
"""

import argparse
import json
import subprocess
import time
from pathlib import Path

import numpy as np

import toricperm as tp
from benchmarks.cbn import PUBLIC_SETS, panel, simulated, sparse_panel
from toricperm.inference.cbn.error_model import COMMON, SEPARATE
from toricperm.inference.cbn.estimation import Learner
from toricperm.inference.cbn.validation import fold_scores, split
from toricperm_backends.budget import Budget

FOLDS = 5
SIMULATED = {
    "conjunctive-10": lambda options: simulated(10, 500, 0.25, 1)[1],
    "hazard-10": lambda options: np.array(peer(options, "sample", 10, 500)),
    "sparse-20": lambda options: sparse_panel(20, 500, 1)[1],
    "panel-60": lambda options: panel(60, 50, 3000, 1)[1],
}


def peer(options, *request):
    """Return mhn's answer, or a word that says why there is none."""
    program = [options.mhn, Path(__file__).with_name("mhn_peer.py")]
    try:
        run = subprocess.run(program, input=json.dumps(request), capture_output=True, text=True, timeout=options.limit)
    except subprocess.TimeoutExpired:
        return f"over {options.limit} s"
    if run.returncode:
        print("  mhn:", (run.stderr.strip() or f"exit status {run.returncode}").splitlines()[-1])
    return "failed" if run.returncode else json.loads(run.stdout.splitlines()[-1])


def compare(name, genotypes, options):
    def rows(counts):
        return np.repeat(genotypes.patterns, counts, axis=0).tolist()

    started = time.perf_counter()
    fit = tp.learn_cbn(genotypes, check=0, folds=0, progress=False)
    seconds = time.perf_counter() - started
    folds = split(genotypes, FOLDS, np.random.default_rng(0))
    learner, seed = Learner(None, (COMMON, SEPARATE), fit.penalty, patience=30), np.random.SeedSequence(0)
    scores = np.sum([fold_scores(genotypes, counts, learner, seed, Budget()) for counts in folds], axis=0)
    ours, independent = scores / len(genotypes)
    line = f"{name:15} independent {independent:.3f} | toricperm {ours:.3f}, {seconds:.2f} s"
    if isinstance(seconds := peer(options, "seconds", rows(genotypes.counts), options.tune), str):
        print(f"{line} | mhn {seconds}", flush=True)
        return
    total = peer(options, "held_out", [(rows(genotypes.counts - held), rows(held)) for held in folds], options.tune)
    print(
        f"{line} | mhn {total if isinstance(total, str) else f'{total / len(genotypes):.3f}'}, {seconds:.2f} s",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", nargs="*", metavar="SET", help=", ".join([*PUBLIC_SETS, *SIMULATED]))
    parser.add_argument("--mhn", required=True, metavar="PYTHON", help="a Python that has mhn")
    parser.add_argument("--tune", action="store_true", help="let mhn choose its penalty by cross-validation")
    parser.add_argument("--data", type=Path)
    parser.add_argument("--limit", type=int, default=120, help="the seconds after which a call of mhn is stopped")
    options = parser.parse_args()
    if unknown := set(options.sets) - {*PUBLIC_SETS, *SIMULATED}:
        parser.error(f"there is no set {unknown.pop()}")
    tp.learn_cbn(simulated(3, 100, 1, 0)[1])  # Loads the kernels.
    for name in options.sets or [*PUBLIC_SETS, *SIMULATED]:
        if name in SIMULATED:
            compare(name, tp.Genotypes.from_table(SIMULATED[name](options)), options)
        elif options.data is None:
            print(f"{name} was not run; give --data.")
        else:
            compare(name, tp.read_genotypes(options.data / f"{name}.pat"), options)


if __name__ == "__main__":
    main()
