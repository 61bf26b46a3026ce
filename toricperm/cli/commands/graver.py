from __future__ import annotations

from functools import partial

from toricperm.cli.minimal_vectors import Output, require_output, run_and_show
from toricperm.cli.options import Backend, Json, Memory, PosetFile, Threads, Timeout
from toricperm.cli.sources import Items, Source, model_or_project


def command(
    source: Source,
    n: Items = None,
    backend: Backend = "auto",
    output: Output = None,
    threads: Threads = None,
    timeout: Timeout = None,
    memory: Memory = None,
    poset: PosetFile = None,
    as_json: Json = False,
) -> None:
    """Compute the Graver basis of a ranking model, a matrix or a lattice."""
    from toricperm.algebra.polyhedra.graver_basis import graver_basis

    matrix = model_or_project(source, n, poset, "graver")
    require_output(output, matrix, poset)
    compute = partial(graver_basis, matrix, backend, threads=threads, timeout=timeout, memory=memory)
    run_and_show(compute, output, backend, as_json)
