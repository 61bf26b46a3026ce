"""`toricperm cbn`."""

from __future__ import annotations

import io
import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from toricperm.cli.fit_arguments import COUNT_HELP, names_in
from toricperm.cli.options import Json, Threads, Timeout
from toricperm.cli.saving import Output, check_output, save_finished, save_stopped
from toricperm.errors import InputError, Stopped

if TYPE_CHECKING:
    from toricperm.inference.cbn.result import CbnFit

_PICTURES = (".png", ".svg", ".pdf")


def command(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A table of 0 and 1 with named columns, or a .pat file.")
    ],
    columns: Annotated[
        str | None, typer.Option(metavar="NAME,...", help="The events to read, by name, number or pattern.")
    ] = None,
    count: Annotated[str | None, typer.Option(metavar="COLUMN", help=COUNT_HELP)] = None,
    poset: Annotated[
        Path | None, typer.Option(metavar="POSET_FILE", help="Fit this poset instead of searching.")
    ] = None,
    error_rate: Annotated[
        float | None,
        typer.Option(
            metavar="RATE", help="The chance of misreading an event; by default estimated. 0 gives the closed-form MLE."
        ),
    ] = None,
    penalty: Annotated[
        float | None, typer.Option(metavar="COST", help="The log-likelihood that a cover relation must gain.")
    ] = None,
    patience: Annotated[
        int, typer.Option(metavar="K", help="End the search after K restarts in a row gain nothing.")
    ] = 30,
    bootstrap: Annotated[int, typer.Option(metavar="K", help="Give each relation's support in K resamples.")] = 0,
    plot: Annotated[Path | None, typer.Option(metavar="PICTURE", help="Draw the poset: .png, .svg or .pdf.")] = None,
    seed: Annotated[int, typer.Option(metavar="S", help="The seed of the search and the bootstrap.")] = 0,
    threads: Threads = None,
    timeout: Timeout = None,
    output: Output = None,
    as_json: Json = False,
) -> None:
    """Learn the order of events, such as mutations, from genotypes."""
    from toricperm._io.output import require_writable
    from toricperm.data.readers.genotypes import read_genotypes
    from toricperm.data.readers.posets import read_poset
    from toricperm.inference.cbn.learning import learn_cbn

    check_output(output, file, poset)
    if plot is not None:
        if plot.suffix.lower() not in _PICTURES:
            raise InputError(f"the picture {plot} must end in one of {', '.join(_PICTURES)}")
        require_writable(plot)
    genotypes = read_genotypes(file, columns=names_in(columns), count=count)
    stopped = None
    try:
        fit = learn_cbn(
            genotypes,
            None if poset is None else read_poset(poset, genotypes.events),
            error_rate=error_rate,
            penalty=penalty,
            patience=patience,
            bootstrap=bootstrap,
            rng=seed,
            threads=threads,
            timeout=timeout,
        )
    except Stopped as stop:
        if stop.partial is None:
            raise
        fit = stop.partial
        stopped = Stopped(f"{stop}, after {fit.replicates:,} of {bootstrap:,} bootstrap replicates")
    print(json.dumps(fit.to_dict(), allow_nan=False) if as_json else fit)
    if fit.relations and not (bootstrap or as_json):
        print("To see how well the data support each relation, add --bootstrap 100.")
    if stopped:
        save_stopped(fit.save, output, stopped)
    else:
        save_finished(fit.save, output)
    if plot is not None:
        _save_picture(fit, plot)
    if stopped:
        raise stopped


def _save_picture(fit: CbnFit, path: Path) -> None:
    import matplotlib.pyplot as plt

    from toricperm._io.output import write_atomically

    plt.switch_backend("agg")
    picture = io.BytesIO()
    plt.sca(fit.draw())
    plt.savefig(picture, format=path.suffix.lower()[1:], dpi=150)
    plt.close()
    write_atomically(path, [picture.getvalue()])
