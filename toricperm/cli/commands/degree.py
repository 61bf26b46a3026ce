"""toricperm degree"""

from __future__ import annotations

import json
from typing import Annotated

import typer

from toricperm.cli.options import Json, Memory, PosetFile, Threads
from toricperm.cli.saving import Output, check_output, save_finished, save_stopped
from toricperm.cli.sources import Items, Source, model_or_project, show_notes
from toricperm.errors import Stopped

Timeout = Annotated[float | None, typer.Option("--timeout", metavar="SECONDS", help="Search for this long.")]
Faces = Annotated[
    int | None, typer.Option("--faces", metavar="K", help="Search this many faces; without --timeout, 1,000.")
]
Seed = Annotated[int | None, typer.Option("--seed", metavar="S", help="With --faces, it repeats a search.")]


def command(
    source: Source,
    n: Items = None,
    timeout: Timeout = None,
    faces: Faces = None,
    seed: Seed = None,
    output: Output = None,
    threads: Threads = None,
    memory: Memory = None,
    poset: PosetFile = None,
    as_json: Json = False,
) -> None:
    """Find a lower bound on the degree of a Markov basis, by a search over faces."""
    from toricperm.algebra.bases.projects import Question
    from toricperm.algebra.degrees.search import degree_bound
    from toricperm.algebra.design import MatrixOrModel
    from toricperm.data.readers.projects import Project

    given, stopped = model_or_project(source, n, poset, "degree"), None
    matrix: MatrixOrModel
    if isinstance(given, Project):
        question = Question.of(given, "the Markov degree", (), (".cost", ".feas"))
        matrix = question.source
        show_notes(question.notes)
        check_output(output, *given.files.values())
    else:
        matrix = given
        check_output(output, poset)
    try:
        found = degree_bound(matrix, faces=faces, rng=seed, threads=threads, timeout=timeout, memory=memory)
    except Stopped as stop:
        if (found := stop.partial) is None:
            raise
        stopped = stop
    print(json.dumps(found.to_dict()) if as_json else found)
    if stopped:
        save_stopped(found.save, output, stopped)
        raise stopped
    save_finished(found.save, output)
