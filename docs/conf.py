"""Sphinx's settings. The table of contents and the reference are made while the pages are read, so no file holds them.

./run --group docs sphinx-build -W docs build/docs
"""

import inspect
import re
import sys
from collections import defaultdict
from pathlib import Path

import toricperm

sys.path.insert(0, str(Path(__file__).parent))
from public_api import public_objects

project = "toricperm"
release = toricperm.__version__
author = "The toricperm developers"
extensions = ["myst_parser", "numpydoc", "sphinx.ext.autodoc", "sphinx.ext.autosummary"]
html_theme = "furo"
html_show_copyright = False
myst_heading_anchors = 4
default_role = "py:obj"
autodoc_member_order = "bysource"
# The docstrings give the types in words, and help() shows the annotations.
autodoc_typehints = "none"
autosummary_generate = False
numpydoc_show_class_members = False
toc_object_entries_show_parents = "hide"

# The sections of the reference, by the layer that defines a name.
SECTIONS = {
    "data": "Data",
    "models": "Models",
    "inference": "Fits and tests",
    "algebra": "Bases and ideals",
    "combinatorics": "Orderings, partitions and posets",
    "theorems": "Checking the theory",
}
# Members that a class takes from these are Python's own.
LIBRARY_BASES = "object, BaseException, Mapping, Sequence, tuple"


def table_of_contents(index: str) -> str:
    """List the pages to which the index links, in that order. Sphinx complains of any page that is left out."""
    pages = dict.fromkeys(re.findall(r"\]\(([\w-]+)\.(?:md|rst)\)", index))
    return "\n".join(["", "```{toctree}", ":hidden:", "", *pages, "```", ""])


def section_of(name: str, value: object) -> str:
    if (module := name.rpartition(".")[0]) != "toricperm":
        return module
    if inspect.isclass(value) and issubclass(value, Exception):
        return "Errors"
    return SECTIONS.get(value.__module__.split(".")[1], "Other names")


def reference() -> str:
    sections = defaultdict(dict, {title: {} for title in (*SECTIONS.values(), "Other names", "Errors")})
    for name, value in public_objects().items():
        sections[section_of(name, value)][name] = value
    lines = [""]
    for title, objects in sections.items():
        if objects:
            lines += [title, "-" * len(title), "", ".. autosummary::", "   :signatures: none", ""]
            lines += [*(f"   ~{name}" for name in objects), ""]
        for name, value in objects.items():
            if inspect.isclass(value):
                lines += [f".. autoclass:: {name}", "   :members:", f"   :inherited-members: {LIBRARY_BASES}", ""]
            else:
                lines += [f".. autofunction:: {name}", ""]
    return "\n".join(lines)


def complete_page(app: object, page: str, source: list[str]) -> None:
    if page == "index":
        source[0] += table_of_contents(source[0])
    elif page == "reference":
        source[0] += reference()


def setup(app):
    app.connect("source-read", complete_page)
