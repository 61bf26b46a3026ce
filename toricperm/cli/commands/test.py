"""`toricperm test`."""

import json
import time
from pathlib import Path
from typing import Annotated, Any

import typer

from toricperm.cli import fit_arguments as given
from toricperm.cli.options import Json, Threads, Timeout, time_left
from toricperm.cli.saving import Output, check_output
from toricperm.errors import InputError

Statistic = Annotated[
    str | None,
    typer.Option(
        "--statistic",
        metavar="NAME",
        help="deviance, pearson, probability or kernel; by default kernel if ballots are few, else deviance. "
        "With --by: score (the default), deviance, pearson or probability.",
    ),
]
Against = Annotated[
    str | None,
    typer.Option(
        "--against",
        metavar="MODEL",
        help="Use the likelihood ratio against this larger model; with --matrix, a matrix file.",
    ),
]
Samples = Annotated[
    int | None,
    typer.Option("--samples", metavar="K", help="Tables to draw; by default enough for an error under 0.005."),
]
Seed = Annotated[int | None, typer.Option("--seed", metavar="S", help="Repeat the test that has this seed.")]
Method = Annotated[
    str | None,
    typer.Option(
        "--method",
        metavar="NAME",
        help="enumeration, network, independent-draws, markov-chain, besag-clifford or parametric-bootstrap.",
    ),
]
Moves = Annotated[Path | None, typer.Option("--moves", metavar="MOVES_FILE", help="Run the chains on these moves.")]


@given.with_shared_options
def command(
    fitting: given.Fitting,
    rankings: given.Rankings,
    statistic: Statistic = None,
    against: Against = None,
    samples: Samples = None,
    seed: Seed = None,
    method: Method = None,
    moves: Moves = None,
    threads: Threads = None,
    timeout: Timeout = None,
    output: Output = None,
    as_json: Json = False,
) -> None:
    """Test the fit of a model exactly, at any sample size; or with --by, whether groups differ."""
    from toricperm.data.readers.matrices import read_labelled_matrix
    from toricperm.inference.fit import Fit

    if rankings.by and (against or moves):
        raise InputError("--by tests whether the groups differ, which takes neither --against nor --moves")
    check_output(output, *fitting.inputs(rankings), moves, Path(against) if against else None)
    started = time.monotonic()
    fitted = fitting.fit(rankings, None, timeout, threads=threads)
    shared: dict[str, Any] = {"statistic": statistic, "samples": samples, "rng": seed, "method": method}
    shared |= {"threads": threads, "timeout": time_left(timeout, started)}
    if isinstance(fitted, Fit):
        if rankings.by:
            raise InputError(f"all the ballots have the same {rankings.by}, so there are no groups to compare")
        larger = read_labelled_matrix(against) if fitting.matrix and against else against
        test = fitted.exact_test(against=larger, moves=moves, **shared)
    else:
        test = fitted.exact_test(**shared)
    print(json.dumps(test.to_dict(), allow_nan=False) if as_json else test)
    if output:
        test.save(output)
