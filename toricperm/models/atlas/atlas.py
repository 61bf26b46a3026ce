"""The atlas of the hierarchical models on n items."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, Future
from math import inf
from numbers import Real
from typing import TYPE_CHECKING

from toricperm._core.checks import whole_number
from toricperm._core.limits import limited
from toricperm._core.progress import Progress
from toricperm._core.types import FilePath
from toricperm._core.wording import counted
from toricperm.errors import InputError, Stopped
from toricperm.models.atlas.entries import Entry, as_pairs, completed, is_finished
from toricperm.models.atlas.journal import Journal
from toricperm.models.atlas.listing import Generators, spans
from toricperm_backends.blas import one_blas_thread
from toricperm_backends.budget import Budget
from toricperm_backends.errors import reason_for
from toricperm_backends.jobs import jobs_within

if TYPE_CHECKING:
    from pandas import DataFrame

COLUMNS = {
    "generators": object,
    "fewest_generators": object,
    "generator_count": "int64",
    "copies": "int64",
    "rank": "int64",
    "degrees": object,
    "max_degree": "Int64",
    "closed": "boolean",
    "rational_mle": "boolean",
    "dismantlable": "bool",
}
# Up to so many items the atlas is whole by default. Beyond, it goes this far, with so many seconds for a question.
_WHOLE_UP_TO, _DEFAULT_GENERATORS, _DEFAULT_SECONDS = 4, 2, 5.0
_MODELS_AHEAD = 256


def generator_limit(n: int, max_generators: int | None) -> int | None:
    if max_generators is None:
        return None if n <= _WHOLE_UP_TO else _DEFAULT_GENERATORS
    return whole_number(max_generators, "the largest number of generators")


def _entries(
    n: int, max_generators: int | None, seconds: float | None, checkpoint: FilePath | None, budget: Budget
) -> Iterator[Entry]:
    generators, most = Generators(n), generator_limit(n, max_generators)
    if seconds is None:
        seconds = inf if n <= _WHOLE_UP_TO else _DEFAULT_SECONDS
    elif not (isinstance(seconds, Real) and seconds > 0):
        raise InputError(f"the time limit for a model must be a positive number of seconds, not {seconds!r}")
    journal = None if checkpoint is None else Journal(checkpoint, generators.n)
    waiting = deque[tuple[Entry | Future[Entry], bool]]()

    def finished(most_waiting: int) -> Iterator[Entry]:
        while waiting:
            entry, is_new = waiting[0]
            if isinstance(entry, Future):
                if len(waiting) <= most_waiting and not entry.done():
                    return
                entry = jobs.result(entry)
            if journal and is_new:
                journal.add(entry, seconds)
            waiting.popleft()
            yield entry | {"max_degree": None if entry["degrees"] is None else max(entry["degrees"], default=0)}

    with jobs_within(budget) as jobs:
        for number, span in enumerate(spans(generators, most, budget), 1):
            entry: Entry = {
                "generators": as_pairs(generators.named(span.maximal)),
                "fewest_generators": as_pairs(generators.named(span.fewest)),
                "generator_count": len(span.fewest),
                "copies": span.copies,
            }
            earlier, had = journal.earlier.get(entry["generators"], ({}, 0)) if journal else ({}, 0)
            entry |= earlier
            if is_finished(entry) or had >= seconds:
                waiting.append((entry, False))
            else:
                # Small models are mostly Python, so on several threads they only slow each other down.
                task = entry, seconds, f"model {number:,}, with {counted(len(span.fewest), 'generator')}"
                waiting.append((jobs.submit(completed, *task) if budget.executor else completed(*task, budget), True))
            yield from finished(_MODELS_AHEAD)
        yield from finished(0)


def find_atlas(
    n: int, max_generators: int | None, seconds: float | None, checkpoint: FilePath | None, budget: Budget
) -> list[Entry]:
    """Do what `atlas` does, within a budget, and return the rows. A stop has those that are done as its `partial`."""
    rows, stopped = [], None
    try:
        with one_blas_thread():
            for entry in _entries(n, max_generators, seconds, checkpoint, budget):
                rows.append({column: entry[column] for column in COLUMNS})
    except (Stopped, KeyboardInterrupt) as stop:
        stopped = reason_for(stop)
    rows.sort(key=lambda row: (row["generator_count"], row["rank"], row["generators"]))
    if stopped:
        raise Stopped(stopped, rows)
    return rows


def _frame(rows: Sequence[Entry]) -> DataFrame:
    import pandas

    return pandas.DataFrame(
        {name: pandas.Series([row[name] for row in rows], dtype=kind) for name, kind in COLUMNS.items()}
    )


def atlas(
    n: int,
    *,
    max_generators: int | None = None,
    model_timeout: float | None = None,
    checkpoint: FilePath | None = None,
    threads: int | None = None,
    timeout: float | None = None,
    memory: int | str | None = None,
    executor: Executor | None = None,
    progress: bool | Progress | None = None,
) -> DataFrame:
    """List the hierarchical models on n items: one for each row space, up to relabelling and inverting.

    Places and items are relabelled independently, and inverting exchanges them. All the arithmetic is exact.

    Parameters
    ----------
    n : int
        The number of items, from 2 to 5.
    max_generators : int, optional
        List only the models that so many generators span. By default there is no limit up to 4 items, and it is 2
        for 5 items.
    model_timeout : float, optional
        The seconds that each of a model's ``degrees``, ``closed`` and ``rational_mle`` may take, after which it is
        left missing. By default there is no limit up to 4 items, and it is 5 for 5 items.
    checkpoint : str or Path, optional
        A file to which each model is added once it is done. A later call takes these from it, and with a longer
        `model_timeout` tries again for what is missing. The file stays.
    threads, timeout, memory, executor, progress
        Limits on the run; see `markov_basis`.

    Returns
    -------
    pandas.DataFrame
        A row for each model. ``generators`` are all its maximal ones, as `hierarchical_model` takes them, and
        ``fewest_generators`` a shortest list of ``generator_count`` that spans it. ``copies`` counts the row spaces
        that it stands for. The rest are its ``rank``, the ``degrees`` of a minimal Markov basis and their
        ``max_degree``, and whether it is ``closed``, has a ``rational_mle``, and is ``dismantlable``.

    Raises
    ------
    Stopped
        At a limit, or on Ctrl-C. Its `partial` is the frame of the models that are done.

    Examples
    --------
    >>> import toricperm as tp
    >>> models = tp.atlas(3)
    >>> models["rank"].tolist(), int(models["rational_mle"].sum())
    ([1, 2, 3, 6, 3, 4, 5, 4], 5)
    """
    with limited(threads=threads, timeout=timeout, memory=memory, executor=executor, progress=progress) as budget:
        try:
            return _frame(find_atlas(n, max_generators, model_timeout, checkpoint, budget))
        except Stopped as stop:
            raise Stopped(str(stop), _frame(stop.partial)) from None
