"""Every public name explains itself to help(), to an editor and to a type checker."""

import inspect
import re
from collections import defaultdict
from functools import cached_property
from importlib import import_module
from pathlib import Path
from types import UnionType
from typing import Any, Union, get_args, get_origin

import pytest

import toricperm
from docs.public_api import public_objects

ROOT = Path(__file__).parents[1]
PUBLIC = {name.removeprefix("toricperm."): value for name, value in public_objects().items()}
each_name = pytest.mark.parametrize("name", PUBLIC)

# Arguments that may be of any type, as `function(argument)`, each with its reason.
UNTYPED = {}
# Arguments whose default differs from that of their namesakes.
OWN_DEFAULT = {
    "learn_cbn(rng)": "The manual promises the seed 0, so that one file always gives one poset.",
    "inversion_model(order)": "It is McCullagh's word for the length of an inversion, and not a term order.",
    "Ballots.tally(partial)": "Arrays that a program built need no question about what they mean.",
    "read_matrix(moves)": "It says that the rows are moves, and does not give any.",
    "Fit.most_likely(count)": "It is a number of orderings, as released, and not a column of counts.",
    "Poset(relations)": "They are pairs of elements, and not the relations of the rows of a linear system.",
    "compare(search_order)": "A comparison searches where that is quick, and a single fit keeps the order given.",
}
# Classes that are returned without being exported.
UNEXPORTED = {
    "Summary": "It is only printed.",
    "KnownResults": "Only the author of a model makes one, and only the engine reads it.",
    "SparseRows": "It belongs to toricperm_backends, and a model's `matrix` is its public form.",
}


def sections(docstring):
    """Return the text of each numpydoc section, by its title."""
    parts = re.split(r"^(\w[\w ]*)\n-{3,}\n", inspect.cleandoc(docstring or ""), flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def entries(section):
    """Return the names that a section such as Parameters describes. Each entry must have an indented description."""
    heads = re.findall(r"^(\S.*?)(?: : .*)?\n +\S", section, re.MULTILINE)
    return {name.strip(" *\\") for head in heads for name in head.split(",")}


def arguments(function):
    try:
        parameters = inspect.signature(function).parameters
    except ValueError:  # An error class with Python's own constructor.
        return {}
    return {name: each for name, each in parameters.items() if name not in ("self", "cls") and name[0] != "_"}


def members(cls):
    """Yield each public method and property that toricperm gives a class: its name, itself and its docstring."""
    ours = [base for base in cls.__mro__ if base.__module__.startswith("toricperm")]
    for name in dict.fromkeys(name for base in ours for name in vars(base) if not name.startswith("_")):
        versions = [getattr(base, name) for base in ours if name in vars(base)]
        if inspect.isroutine(versions[0]) or isinstance(versions[0], property | cached_property):
            yield name, versions[0], next(filter(None, (version.__doc__ for version in versions)), None)


def methods(cls):
    return [(name, member, text) for name, member, text in members(cls) if callable(member)]


def callables(name):
    """Return what a user calls under this name. A result's constructor, which documents no Parameters, is left out."""
    if not inspect.isclass(value := PUBLIC[name]):
        return {name: value}
    constructor = {name: value.__init__} if "Parameters" in sections(value.__doc__) else {}
    return constructor | {f"{name}.{method}": function for method, function, _ in methods(value)}


def admits_anything(annotation, namespace):
    """Say whether an annotation is missing, `Any`, an alias of `Any`, or a union with one of those."""
    if isinstance(annotation, str):
        while (outer := re.sub(r"\[[^][]*\]", "", annotation)) != annotation:
            annotation = outer
        return any(admits_anything(namespace.get(part.strip()), {}) for part in annotation.split("|"))
    if get_origin(annotation) in (Union, UnionType):
        return Any in get_args(annotation)
    return annotation is Any or annotation is inspect.Parameter.empty


def defaults():
    """Return, for each argument's name, the functions that give it each default."""
    found = defaultdict(lambda: defaultdict(list))
    for name in PUBLIC:
        for title, function in callables(name).items():
            for argument, parameter in arguments(function).items():
                if parameter.default is not parameter.empty and f"{title}({argument})" not in OWN_DEFAULT:
                    found[argument][repr(parameter.default)].append(title)
    return found


DEFAULTS = defaults()
CLASSES = {
    name
    for folder in (ROOT / "toricperm", ROOT / "backends")
    for path in folder.rglob("*.py")
    for name in re.findall(r"^class (\w+)", path.read_text(encoding="utf-8"), re.MULTILINE)
}


def test_every_name_of_the_package_is_checked():
    assert {getattr(toricperm, name) for name in toricperm.__all__} <= set(PUBLIC.values())


def test_every_name_that_a_guide_or_a_notebook_imports_is_checked():
    """The page on the architecture is for those who change toricperm, and shows its insides."""
    pages = {ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("notebooks/*.ipynb")}
    text = "".join(page.read_text(encoding="utf-8") for page in pages if page.name != "architecture.md")
    imports = re.findall(r"from (toricperm[\w.]*) import ([\w, ]+)", text)
    shown = [getattr(import_module(module), name, None) for module, names in imports for name in names.split(", ")]
    routines = [value for value in shown if callable(value)]
    assert routines and [value for value in routines if value not in PUBLIC.values()] == []


@each_name
def test_the_docstring_describes_just_the_arguments(name):
    value = PUBLIC[name]
    found, given = sections(value.__doc__), set(arguments(value))
    if inspect.isclass(value) and "Parameters" not in found:
        described = {each for base in value.__mro__ for each in entries(sections(base.__doc__).get("Attributes", ""))}
        assert given - described == set()
    else:
        assert entries(found.get("Parameters", "")) == given
        assert inspect.isclass(value) or {"Returns", "Yields"} & set(found)


@each_name
def test_the_docstring_has_an_example_that_imports_what_it_needs(name):
    """tests/test_docs.py runs it."""
    assert re.search(
        r"^>>> (import|from) toricperm\b", sections(PUBLIC[name].__doc__).get("Examples", ""), re.MULTILINE
    )


@each_name
def test_no_paragraph_begins_with_an_initial(name):
    """Sphinx would take the N. of an author for the 14th item of a list, without a warning."""
    assert not re.search(r"(-{3}|\n)\n[A-Z]\. ", inspect.cleandoc(PUBLIC[name].__doc__ or ""))


@pytest.mark.parametrize("name", [name for name, value in PUBLIC.items() if inspect.isclass(value)])
def test_every_member_has_a_docstring_that_names_its_arguments(name):
    assert [member for member, _, text in members(PUBLIC[name]) if not text] == []
    for method, function, text in methods(PUBLIC[name]):
        if listed := sections(text).get("Parameters"):
            assert entries(listed) == set(arguments(function)), method
        else:
            assert set(arguments(function)) <= set(re.findall(r"`(\w+)`", text)), method


@each_name
def test_every_argument_has_a_name_and_a_type(name):
    faults = []
    for title, function in callables(name).items():
        namespace = inspect.unwrap(function).__globals__
        for argument, parameter in arguments(function).items():
            untyped = parameter.kind is parameter.VAR_KEYWORD or admits_anything(parameter.annotation, namespace)
            faults += [f"{title}({argument})"] * untyped
        faults += [f"{title} -> ?"] * (inspect.signature(function).return_annotation is inspect.Signature.empty)
    assert [fault for fault in faults if fault not in UNTYPED] == []


@each_name
def test_the_classes_that_are_returned_are_exported(name):
    returned = set()
    for function in callables(name).values():
        namespace = inspect.unwrap(function).__globals__
        words = CLASSES.intersection(re.findall(r"\w+", str(inspect.signature(function).return_annotation)))
        # A name that is imported only for annotations is missing here, and an alias may share a class's name.
        returned |= {
            word for word in words if word not in namespace or getattr(namespace[word], "__name__", "") == word
        }
    assert returned - {title.rpartition(".")[2] for title in PUBLIC} - set(UNEXPORTED) == set()


@pytest.mark.parametrize("argument", [name for name, users in DEFAULTS.items() if sum(map(len, users.values())) > 1])
def test_an_argument_that_functions_share_has_one_default(argument):
    assert len(DEFAULTS[argument]) == 1, dict(DEFAULTS[argument])


def test_every_exception_is_for_an_argument_that_exists():
    functions = {title: function for name in PUBLIC for title, function in callables(name).items()}
    existing = {f"{title}({argument})" for title, function in functions.items() for argument in arguments(function)}
    assert {*UNTYPED, *OWN_DEFAULT} <= existing


@pytest.mark.parametrize(
    ("annotation", "expected"),
    [(Any, True), (int | Any, True), ("Alias | None", True), ("list[Any | int] | int", False), (list[Any], False)],
)
def test_an_untyped_argument_is_noticed_through_a_union_or_an_alias(annotation, expected):
    assert admits_anything(annotation, {"Any": Any, "Alias": Any}) == expected
