"""The layers of docs/architecture.md, checked on every import statement, also those inside functions."""

import ast
from pathlib import Path

import networkx
import pytest

ROOT = Path(__file__).parents[1]
FOLDERS = {"toricperm": ROOT / "toricperm", "toricperm_backends": ROOT / "backends" / "toricperm_backends"}
LAYERS = ["cli", "theorems", "inference", "models", "estimation", "algebra", "data", "combinatorics", "_io", "_core"]
LAYERS += ["base", "backends"]
PROGRAM_MODULES = {"subprocess", "multiprocessing", "pty", "webbrowser"}
PROGRAM_CALLS = ("system", "popen", "exec", "spawn", "posix_spawn", "fork", "startfile")

TREES = {
    ".".join((package, *path.relative_to(folder).with_suffix("").parts)): ast.parse(path.read_bytes())
    for package, folder in FOLDERS.items()
    for path in sorted(folder.rglob("*.py"))
}


def imported(tree):
    """Yield the full dotted name of everything that a module imports."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "imports are absolute"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def depth(name):
    """Return the position of a module's layer, or None for another project's module."""
    package, part, *_ = (*name.split("."), "")
    if package == "toricperm_backends":
        return LAYERS.index("backends")
    if package != "toricperm":
        return None
    if part in LAYERS:
        return LAYERS.index(part)
    # The package's own names lead to every layer but the command line.
    return LAYERS.index("base" if f"toricperm.{part}" in TREES or part == "__version__" else "theorems")


def upward_imports(module, tree):
    return [name for name in imported(tree) if depth(name) is not None and depth(name) < depth(module)]


def circles(trees):
    """Return the groups of modules that import each other, counting imports in functions and for annotations."""
    graph = networkx.DiGraph(
        (module, target)
        for module, tree in trees.items()
        for name in imported(tree)
        for target in (name, name.rpartition(".")[0])
        if target in trees
    )
    return sorted(sorted(group) for group in networkx.strongly_connected_components(graph) if len(group) > 1)


def starts_programs(tree):
    names = [*imported(tree)]
    names += [ast.unparse(node) for node in ast.walk(tree) if isinstance(node, ast.Attribute)]
    return any(
        name.split(".")[0] in PROGRAM_MODULES
        or name.startswith(tuple(f"os.{call}" for call in PROGRAM_CALLS))
        or name.endswith(("ProcessPoolExecutor", "psutil.Popen"))
        for name in names
    )


def test_every_package_is_a_layer():
    assert {path.parent.name for path in FOLDERS["toricperm"].glob("*/__init__.py")} == set(LAYERS[:-2])


def test_imports_point_down_the_layers():
    assert {module: up for module, tree in TREES.items() if (up := upward_imports(module, tree))} == {}


def test_no_modules_import_each_other():
    assert circles(TREES) == []


def test_a_circle_is_noticed_even_through_a_function():
    sources = {
        "p.a": "from p.b import f",
        "p.b": "from p import c",
        "p.c": "def g():\n    import p.a",
        "p.d": "import p.a",
    }
    assert circles({name: ast.parse(source) for name, source in sources.items()}) == [["p.a", "p.b", "p.c"]]


def test_the_backends_name_no_module_of_toricperm_even_in_text():
    texts = [
        (module, node.value)
        for module, tree in TREES.items()
        for node in ast.walk(tree)
        if module.startswith("toricperm_backends") and isinstance(node, ast.Constant)
    ]
    assert [(module, text) for module, text in texts if str(text).startswith("toricperm.")] == []


def test_only_one_module_starts_programs():
    assert [module for module, tree in TREES.items() if starts_programs(tree)] == [
        "toricperm_backends.external.process"
    ]


def test_only_one_module_makes_kernels():
    makers = [module for module, tree in TREES.items() if "njit" in ast.unparse(tree)]
    assert makers == ["toricperm_backends.jit"]


def test_a_sub_package_holds_only_its_docstring():
    packages = {name: tree for name, tree in TREES.items() if name.endswith(".__init__")}
    filled = [name for name, tree in packages.items() if len(tree.body) != 1 or not ast.get_docstring(tree)]
    assert filled == ["toricperm.__init__"]


@pytest.mark.parametrize(
    ("module", "source"),
    [
        ("toricperm.algebra.fibres.fibre", "def f():\n    from toricperm.models.rankings.registry import model"),
        ("toricperm.data.ballots", "from toricperm import inference"),
        ("toricperm.models.rankings.registry", "from toricperm import fit"),
        ("toricperm._core.display", "import toricperm.combinatorics.posets.poset"),
        ("toricperm_backends.budget", "from toricperm.errors import InputError"),
        ("toricperm_backends.budget", "import toricperm"),
    ],
)
def test_an_upward_import_is_noticed(module, source):
    assert upward_imports(module, ast.parse(source))


@pytest.mark.parametrize("source", ["import subprocess", "os.system('M2')", "from os import execv"])
def test_the_start_of_a_program_is_noticed(source):
    assert starts_programs(ast.parse(source))
