import subprocess
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from toricperm import InputError, Unsupported, implicitize
from toricperm.models.bayesian_network import bayesian_network

s, t, x, y, z = sympy.symbols("s t x y z")
ELIMINATORS = ["sympy", pytest.param("macaulay2", marks=pytest.mark.macaulay2)]


@pytest.mark.parametrize("backend", ELIMINATORS)
@pytest.mark.parametrize(
    ("parametrisation", "generators"),
    [
        ({x: t**2 - 1, y: t**3 - t}, [x**3 + x**2 - y**2]),
        ({x: s + t, y: s * t, z: s**2 + t**2}, [x**2 - 2 * y - z]),
        ({x: 0.1 * t + 1, y: t}, [x - y / 10 - 1]),
        ({x: s + t, y: s - t}, []),
        ({x: 0, y: 3}, [x, y - 3]),
        ({x: y + 1, y: y}, [x - y - 1]),
        ({x: 3 * t / (1 + t**3), y: 3 * t**2 / (1 + t**3)}, [x**3 + y**3 - 3 * x * y]),
        ({x: s**2 / t, y: t**2 / s, z: s}, [x**2 * y - z**3]),
        ({x: (t**2 - 1) / (t - 1), y: 1 / (1 + 1 / t)}, [x * y - x + 1]),
    ],
)
def test_elimination_gives_the_known_equations(backend, parametrisation, generators):
    ideal = implicitize(parametrisation, backend)
    assert set(ideal) == set(generators) and backend in ideal.method


def test_a_monomial_map_goes_to_the_toric_engine():
    ideal = implicitize({x: t, y: t**2, z: t**3})
    assert set(ideal) == {x**2 - y, x * y - z, y**2 - x * z} and ideal.method.startswith("toric")


@settings(max_examples=5)
@given(st.lists(st.tuples(st.integers(-2, 3), st.integers(-1, 2), st.integers(0, 2)), min_size=3, max_size=4))
def test_the_toric_engine_agrees_with_elimination_on_scaled_monomials(terms):
    monomials = [scale * s**a * t**b for scale, a, b in terms]
    assert set(implicitize(monomials)) == set(implicitize(monomials, "sympy"))


def test_membership_and_generation_are_decided():
    ideal = implicitize({x: t, y: t**2, z: t**3}, "sympy")
    assert x**3 - z in ideal and x**3 - y not in ideal
    assert ideal.is_generated_by([y - x**2, z - x**3])
    assert not ideal.is_generated_by([y - x**2]) and not ideal.is_generated_by([x, y, z])
    assert ideal.vanishes_on({x: s + 1, y: (s + 1) ** 2, z: (s + 1) ** 3})
    assert not ideal.vanishes_on({x: s, y: s**2, z: s**4})


@pytest.mark.parametrize(
    "value",
    [1 / (t * (t + 1) - t**2 - t), t**s, sympy.sqrt(t), sympy.sin(t), sympy.sqrt(2) * t, "t + 1", float("nan"), None],
)
def test_what_is_not_a_rational_function_is_refused(value):
    with pytest.raises(InputError, match="is not a"):
        implicitize([t, value])


def test_a_backend_that_cannot_eliminate_is_not_swapped():
    with pytest.raises(Unsupported, match="native"):
        implicitize([t, t + 1], "native")


def test_a_bayesian_network_multiplies_its_conditional_tables():
    network = bayesian_network(nx.DiGraph(["ab", "bc", "ac"]), {"a": 2, "b": 3, "c": 2})
    p = network.parametrisation()
    a, b0, b1, c = map(sympy.Symbol, ["theta_1_0", "theta_2_0|1", "theta_2_1|1", "theta_3_0|12"])
    assert p[sympy.Symbol("p_120")] == (1 - a) * (1 - b0 - b1) * c
    assert len(p) == 12 and sympy.expand(sum(p.values())) == 1
    assert len(set().union(*(value.free_symbols for value in p.values()))) == 11


@pytest.mark.macaulay2
def test_a_collider_says_only_that_its_parents_are_independent():
    ideal = bayesian_network([("a", "c"), ("b", "c")], nodes="abc").ideal()
    p = ideal.variables
    m = [p[i] + p[i + 1] for i in range(0, 8, 2)]
    assert ideal.is_generated_by([sum(p) - 1, m[0] * m[3] - m[1] * m[2]])


def test_a_cycle_in_a_network_is_named():
    with pytest.raises(InputError, match="cycle: a < b < a"):
        bayesian_network([("a", "b"), ("b", "a")])


@pytest.mark.parametrize(
    ("parametrisation", "toric"),
    [
        ([t**2, 2 * t * (1 - t), (1 - t) ** 2], True),
        ([2 * t * (1 - t), 0, t**2, (1 - t) ** 2], True),
        ([s / (s + t + 1), t / (s + t + 1), 1 / (s + t + 1)], True),
        ([(s + t) / (s - t), s**2 - t**2, (s + t) ** 2], True),
        ([t, t * (1 - t), (1 - t) ** 2], False),
        ([t**2, t * (1 - t), (1 - t) ** 2], False),
        (bayesian_network([("a", "b")], {"a": 2, "b": 2, "c": 2}, nodes="acb"), True),
    ],
)
def test_factors_show_a_toric_image_only_where_there_is_one(parametrisation, toric):
    ideal = implicitize(parametrisation)
    assert ideal.method.startswith("toric") == toric
    assert ideal == implicitize(parametrisation, "sympy")


@pytest.mark.parametrize("nodes", ["abc", "acb", "bca"])
def test_a_ternary_chain_has_the_minors_of_its_slices(nodes):
    network = bayesian_network([("a", "b"), ("b", "c")], 3, nodes=nodes)
    ideal = network.ideal()
    p = np.array(ideal.variables).reshape(3, 3, 3).transpose([nodes.index(node) for node in "bac"])
    pairs = list(combinations(range(3), 2))
    minors = [m[i, k] * m[j, n] - m[i, n] * m[j, k] for m in p for i, j in pairs for k, n in pairs]
    assert ideal.method.startswith("toric") and ideal.vanishes_on(network.parametrisation())
    expected = sympy.groebner([*minors, p.sum() - 1], *ideal.variables, order="grevlex", domain="QQ")
    assert set(ideal) == set(expected.exprs)


def test_a_rational_map_can_be_substituted():
    circle = implicitize({x: (1 - t**2) / (1 + t**2), y: 2 * t / (1 + t**2)}, "sympy")
    assert circle.vanishes_on({x: 2 * s * t / (s**2 + t**2), y: (s**2 - t**2) / (s**2 + t**2)})
    assert not circle.vanishes_on({x: 1 / t, y: t})


@pytest.mark.macaulay2
def test_macaulay2_reads_the_saved_ideal_whatever_the_names(tmp_path):
    ideal = implicitize({"a\nexit 1": t / 3 - 1, 'b"; exit 1': t**2 / 2})
    script = ideal.save(tmp_path / "ideal.m2").read_text() + "assert(I == ideal(9*(x_1 + 1)^2 - 2*x_2));\n"
    script += implicitize([s, t]).to_macaulay2() + "assert(I == 0);\n"
    (tmp_path / "check.m2").write_text(script)
    subprocess.run(["M2", "--script", "check.m2"], cwd=tmp_path, check=True)
    with pytest.raises(InputError, match=r"in \.m2"):
        ideal.save(tmp_path / "ideal.csv")
