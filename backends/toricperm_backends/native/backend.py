"""The embedded engine behind the backend interface. Its kernels load only when it is asked to compute."""

from toricperm_backends.blas import one_blas_thread
from toricperm_backends.box import Box
from toricperm_backends.budget import Budget
from toricperm_backends.interface import Backend, Ceiling, Generators
from toricperm_backends.sparse_rows import SparseRows

VERSION = "0.1.0"


class NativeBackend(Backend):
    name = "native"
    install_hint = "it comes with toricperm"

    def version(self) -> str:
        return VERSION

    def markov(self, matrix: SparseRows, budget: Budget) -> Generators:
        return self.resume(matrix, SparseRows.empty(matrix.width), budget)

    @one_blas_thread()
    def resume(self, matrix: SparseRows, start: SparseRows, budget: Budget) -> Generators:
        from toricperm_backends.native.routes.choice import markov

        return markov(matrix, start, budget, chain=int(budget.second_opinion))

    @one_blas_thread()
    def markov_up_to(self, matrix: SparseRows, max_degree: int, budget: Budget) -> Generators:
        from toricperm_backends.native.routes.choice import markov_up_to

        return markov_up_to(matrix, max_degree, budget)

    @one_blas_thread()
    def groebner(self, matrix: SparseRows, generators: SparseRows, order: SparseRows, budget: Budget) -> SparseRows:
        from toricperm_backends.native.groebner import reduced_groebner

        return reduced_groebner(matrix, generators, order, budget)

    @one_blas_thread()
    def groebner_up_to(
        self, matrix: SparseRows, generators: SparseRows, order: SparseRows, ceiling: Ceiling, budget: Budget
    ) -> SparseRows:
        from toricperm_backends.native.groebner import reduced_groebner

        return reduced_groebner(matrix, generators, order, budget, ceiling)

    @one_blas_thread()
    def minimal_vectors(self, basis: SparseRows, box: Box, budget: Budget) -> SparseRows:
        from toricperm_backends.native.graver.completion import minimal_vectors

        return minimal_vectors(basis, box, budget)
