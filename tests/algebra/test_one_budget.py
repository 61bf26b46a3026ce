"""One time limit covers a whole public call, however many steps it takes."""

import pytest
import sympy

import toricperm as tp
from toricperm_backends.budget import Budget

T = sympy.Symbol("t")
CALLS = {
    "verify": lambda **limits: tp.verify(tp.table_model((10, 10)), [], **limits),
    "minimal_bases": lambda **limits: tp.minimal_bases(tp.model("bi-L", 4), **limits),
    "hilbert_series": lambda **limits: tp.ToricIdeal(tp.model("bi-L", 4), **limits).hilbert_series(),
    "normal_form": lambda **limits: tp.ToricIdeal([[1, 2, 3]], **limits).normal_form([3, 3, 3]),
    "implicitize": lambda **limits: tp.implicitize([T**2, T**3], **limits),
    "closedness": lambda **limits: tp.closedness(tp.model("S", 4), **limits),
    "graph": lambda **limits: tp.fibre([[1, 1, 1]], statistic=[150]).graph([[1, -1, 0]], **limits),
}


@pytest.mark.parametrize("name", CALLS)
def test_every_step_looks_at_one_budget(name, monkeypatch):
    seen = []
    monkeypatch.setattr(Budget, "check", lambda self, *status, **used: seen.append(self))
    CALLS[name](timeout=1000)
    assert seen
    assert all(budget is seen[0] and budget.timeout == 1000 for budget in seen)
