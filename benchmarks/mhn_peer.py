"""Runs mhn for `benchmarks.cbn_mhn`, in an environment of its own. It reads a JSON request and prints the answer."""

import json
import sys
import time
import warnings

import mhn
import numpy as np


def trained(rows, tuned):
    """Fit mhn's default model, with its default penalty or with the one that its cross-validation scores best."""
    optimizer = mhn.optimizers.Optimizer()
    optimizer.load_data_matrix(np.array(rows, np.int32))
    return optimizer.train(lam=optimizer.lambda_from_cv(steps=5, nfolds=3, pick_1se=False) if tuned else None)


def held_out(folds, tuned):
    total = 0.0
    for training, test in folds:
        model = trained(training, tuned)
        total += sum(np.log(model.compute_marginal_likelihood(np.array(row, np.int32))) for row in test)
    return total


def seconds(rows, tuned):
    started = time.perf_counter()
    trained(rows, tuned)
    return time.perf_counter() - started


def sample(events, size):
    """Simulate from a hazard network in which one event in five promotes or inhibits another."""
    effects = np.random.choice([-1.5, 0, 1.5], (events, events), p=[0.08, 0.8, 0.12])
    np.fill_diagonal(effects, np.random.uniform(-2.5, -0.5, events))
    return mhn.model.cMHN(effects).sample_artificial_data(size).tolist()


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    mhn.set_seed(0)
    task, *arguments = json.load(sys.stdin)
    print(json.dumps({"held_out": held_out, "seconds": seconds, "sample": sample}[task](*arguments)))
