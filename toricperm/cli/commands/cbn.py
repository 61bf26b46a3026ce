"""`toricperm cbn`."""

from __future__ import annotations

import io
import json
import re
from collections.abc import Sequence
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
    error_model: Annotated[
        str,
        typer.Option(
            metavar="auto|common|separate",
            help="One rate for false positives and false negatives, or two. By default the better score decides.",
        ),
    ] = "auto",
    error_rate: Annotated[
        float | None,
        typer.Option(
            metavar="RATE", help="The chance of misreading an event; by default estimated. 0 gives the closed-form MLE."
        ),
    ] = None,
    false_positive_rate: Annotated[
        float | None, typer.Option(metavar="RATE", help="Fix the chance that an absent event is read as present.")
    ] = None,
    false_negative_rate: Annotated[
        float | None, typer.Option(metavar="RATE", help="Fix the chance that a present event is read as absent.")
    ] = None,
    penalty: Annotated[
        float | None, typer.Option(metavar="COST", help="The log-likelihood that a cover relation must gain.")
    ] = None,
    patience: Annotated[
        int, typer.Option(metavar="K", help="End the search after K restarts in a row gain nothing.")
    ] = 30,
    check: Annotated[int, typer.Option(metavar="K", help="Test the fit on K simulated data sets, or 0.")] = 199,
    folds: Annotated[int, typer.Option(metavar="K", help="Cross-validate the likelihood in K folds, or 0.")] = 5,
    patient: Annotated[
        list[str] | None,
        typer.Option(
            metavar="EVENT=0|1|NA,...",
            help="Predict for these readings. Other events are unobserved, or as *=0 says. May be repeated.",
        ),
    ] = None,
    bootstrap: Annotated[int, typer.Option(metavar="K", help="Give each relation's support in K resamples.")] = 0,
    plot: Annotated[Path | None, typer.Option(metavar="PICTURE", help="Draw the poset: .png, .svg or .pdf.")] = None,
    seed: Annotated[int, typer.Option(metavar="S", help="The seed of all that is random.")] = 0,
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
    patients = [_readings(text, genotypes.events) for text in patient or ()]
    stopped = None
    try:
        fit = learn_cbn(
            genotypes,
            None if poset is None else read_poset(poset, genotypes.events),
            error_model=error_model,  # type: ignore[arg-type]
            error_rate=error_rate,
            false_positive_rate=false_positive_rate,
            false_negative_rate=false_negative_rate,
            check=check,
            folds=folds,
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
        where = f"after {fit.replicates:,} of {bootstrap:,} bootstrap replicates"
        stopped = Stopped(f"{stop}, {where if bootstrap else 'while the fit was being checked'}")
    predictions, refusal = [], None
    try:
        predictions = [fit.predict(readings) for readings in patients]
    except InputError as error:  # The fit is still shown and saved.
        refusal = error
    if as_json:
        extra = {"predictions": [each.to_dict() for each in predictions]} if predictions else {}
        print(json.dumps(fit.to_dict() | extra, allow_nan=False))
    else:
        print(fit)
        if fit.relations and not bootstrap:
            print("To see how well the data support each relation, add --bootstrap 100.")
        for prediction in predictions:
            print(f"\n{prediction}")
    if stopped:
        save_stopped(fit.save, output, stopped)
    else:
        save_finished(fit.save, output)
    if plot is not None:
        _save_picture(fit, plot)
    if failure := stopped or refusal:
        raise failure


def _readings(text: str, events: Sequence[str]) -> list[int]:
    """Read A=1,B=0,*=NA. A name ends at its equals sign, so it may hold commas."""
    from toricperm.inference.cbn.prediction import patient_readings

    entries = re.findall(r"([^=]+)=([^,=]*)(,|$)", text)
    if not entries or "".join(f"{name}={value}{comma}" for name, value, comma in entries) != text:
        raise InputError(f'--patient takes readings such as A=1,B=0,C=NA, and not "{text:.60}"')
    given = {name.strip(): value for name, value, _ in entries}
    if len(given) < len(entries):
        raise InputError(f'--patient names an event twice in "{text:.60}"')
    rest = given.pop("*", "NA") if "*" not in events else "NA"
    return patient_readings(dict.fromkeys(events, rest) | given, events)


def _save_picture(fit: CbnFit, path: Path) -> None:
    import matplotlib.pyplot as plt

    from toricperm._io.output import write_atomically

    plt.switch_backend("agg")
    picture = io.BytesIO()
    plt.sca(fit.draw())
    plt.savefig(picture, format=path.suffix.lower()[1:], dpi=150)
    plt.close()
    write_atomically(path, [picture.getvalue()])
