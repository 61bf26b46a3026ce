"""A fixed list of binomials as rewriting rules."""

import numpy as np

from toricperm_backends.budget import Budget
from toricperm_backends.errors import Unsupported
from toricperm_backends.jit import short_loop_kernel
from toricperm_backends.native.buchberger.store import (
    COUNT,
    TOO_LARGE,
    Rows,
    Store,
    as_rows,
    blank_rows,
    enlarged,
    new_store,
    written_rows,
)
from toricperm_backends.native.buchberger.workspace import (
    EFFORT,
    Workspace,
    add_row,
    append,
    catch_up,
    clear,
    has_overflowed,
    new_workspace,
    next_divisor,
    overflowed,
    rewrite,
    set_query,
    write_side,
)
from toricperm_backends.native.tuning import NORMAL_FORMS_A_CALL, REDUCTION_WORK_A_CALL
from toricperm_backends.sparse_rows import SparseRows


@short_loop_kernel
def _load(store: Store, work: Workspace, rules: Rows, copies: int) -> None:
    for rule in range(store.sizes[COUNT], copies * (len(rules.starts) - 1)):
        add_row(work, rules, rule // copies, 1)
        stored = append(store, work, 1 - 2 * (rule % copies))
        clear(work)
        if not stored:
            break


def filled(store: Store, rules: SparseRows, budget: Budget, copies: int = 1) -> Store:
    """Put the rules in an empty store, with their positive sides as leads; a second copy of each is its reverse."""
    work, rows = new_workspace(store, rules.width), as_rows(rules)
    while True:
        _load(store, work, rows, copies)
        if store.sizes[COUNT] == copies * len(rules):
            return store
        store = enlarged(store, rules.width, budget)


def indexed(rules: SparseRows, budget: Budget, *, both_ways: bool = False) -> Store:
    """Store the rules with their positive sides as leads; `both_ways` follows each by its reverse."""
    copies = 1 + both_ways
    store = new_store(rules.width, rules.width, copies * len(rules), copies * len(rules.values), budget)
    return filled(store, rules, budget, copies)


@short_loop_kernel
def _reduce(store: Store, work: Workspace, monomials: Rows, first: int, out: Rows) -> int:
    """Write normal forms until `out` is full or the effort is spent, and return how many.

    A monomial that is cut short stays in the workspace for the next call.
    """
    catch_up(store, work)
    work.state[EFFORT] = 0
    for count in range(min(len(monomials.starts) - 1 - first, len(out.starts) - 1)):
        if out.starts[count] + len(work.vector) > len(out.values):
            return count
        if not set_query(store, work, 1):
            add_row(work, monomials, first + count, 1)
        while True:
            if work.state[EFFORT] > REDUCTION_WORK_A_CALL or overflowed(work):
                return count
            set_query(store, work, 1)
            rule = next_divisor(store, work, 1, 0, store.sizes[COUNT])
            if rule < 0:
                break
            rewrite(store, work, rule, 1)
        out.starts[count + 1] = write_side(work, 1, out.variables, out.values, out.starts[count], 0)
        clear(work)
    return min(len(monomials.starts) - 1 - first, len(out.starts) - 1)


def reduced_by(store: Store, monomials: SparseRows, budget: Budget) -> SparseRows:
    work, rows = new_workspace(store, monomials.width), as_rows(monomials)
    out = blank_rows(NORMAL_FORMS_A_CALL, 8 * NORMAL_FORMS_A_CALL + monomials.width)
    parts, done = [monomials.take(np.arange(0))], 0
    while done < len(monomials):
        budget.check()
        parts.append(written_rows(out, _reduce(store, work, rows, done, out), monomials.width))
        budget.spend(work.state[EFFORT])
        if has_overflowed(work):
            raise Unsupported(TOO_LARGE)
        done += len(parts[-1])
    return SparseRows.stack(parts)


def normal_forms(groebner: SparseRows, monomials: SparseRows, budget: Budget) -> SparseRows:
    """Rewrite each monomial until no leading term, the positive side of a row of `groebner`, divides it."""
    return reduced_by(indexed(groebner, budget), monomials, budget)
