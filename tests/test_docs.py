"""Runs the examples in the manual and in the docstrings.

A `pycon` block is a doctest, and the blocks of a page share their names. In a `console` block, each line that
begins `$ toricperm` is run, and must print the lines below it. In both, `...` stands for any text.

tests/released holds the examples of the released manual, which must keep working. What they print may change, so a
`pycon` block there shows only the errors that it raises, and a `console` block the exit status of each command.
"""

import doctest
import re
import shlex
import shutil
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RELEASED = sorted((ROOT / "tests" / "released").glob("*.md"))
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ (toricperm\b(?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
NEEDS = {
    "fourti2": re.compile(r"""(--backend |["'])4ti2"""),
    "macaulay2": re.compile(r"""(--backend |["'])macaulay2|betti_table"""),
}


def blocks(page, language):
    """Yield the first line's number, from 0, and the text of each block in this language."""
    text = page.read_text(encoding="utf-8")
    for block in BLOCK.finditer(text):
        if block[1] == language:
            yield text.count("\n", 0, block.start(2)), block[2]


def marks_for(code):
    return [getattr(pytest.mark, name) for name, pattern in NEEDS.items() if pattern.search(code)]


def python_cases(pages):
    """A block that needs another program runs apart, after the blocks above it that need none."""
    for page in pages:
        plain = []
        for line, text in blocks(page, "pycon"):
            examples = doctest.DocTestParser().get_examples(text)
            for example in examples:
                example.lineno += line
            if marks := marks_for("".join(example.source for example in examples)):
                yield pytest.param(page, plain + examples, id=f"{page.name}:{line}", marks=marks)
            else:
                plain += examples
        if plain:
            yield pytest.param(page, plain, id=page.name)


def console_cases(pages):
    """Commands of one block run in one folder, so that one can read what another wrote."""
    for page in pages:
        for line, text in blocks(page, "console"):
            if commands := COMMAND.findall(text):
                marks = marks_for(" ".join(command for command, _ in commands))
                yield pytest.param(commands, id=f"{page.name}:{line}", marks=marks)


def docstring_cases():
    """An example that imports toricperm must stand alone, as it does for a user who copies it."""
    for top, package in ((ROOT, "toricperm"), (ROOT / "backends", "toricperm_backends")):
        for path in sorted((top / package).rglob("*.py")):
            if ">>> " in path.read_text(encoding="utf-8"):
                module = ".".join(path.relative_to(top).with_suffix("").parts).removesuffix(".__init__")
                for test in doctest.DocTestFinder().find(import_module(module)):
                    if code := "".join(example.source for example in test.examples):
                        if re.search(r"^(import|from) toricperm", code, re.MULTILINE):
                            test.globs = {"__name__": "__main__"}
                        yield pytest.param(test, id=test.name, marks=marks_for(code))


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")


def check(test, flags=FLAGS):
    report = []
    failed = doctest.DocTestRunner(optionflags=flags, verbose=False).run(test, out=report.append).failed
    assert not failed, "".join(report)


def run_command(cli, command):
    """Return the exit status, what a terminal would show of the results, and the messages."""
    words = shlex.split(command.replace("\\\n", " "), comments=True)[1:]
    redirected = words[-2:-1] == [">"]
    run = cli(*(words[:-2] if redirected else words))
    if redirected:
        Path(words[-1]).write_text(run.out, encoding="utf-8")
    return run.status, "" if redirected else run.out, run.err


@pytest.mark.parametrize(("page", "examples"), list(python_cases(PAGES)))
def test_python_examples_print_what_the_page_shows(page, examples):
    check(doctest.DocTest(examples, {}, page.name, str(page), 0, None))


@pytest.mark.parametrize("commands", list(console_cases(PAGES)))
def test_commands_print_what_the_page_shows(commands, cli):
    for command, shown in commands:
        status, out, err = run_command(cli, command)
        # Status 2 or 3 comes with a message, which the page must then show, and not hide behind dots.
        printed = out + (err if status > 1 else "")
        assert status <= 1 or "toricperm: " in shown, f"$ {command}\n{err}"
        assert doctest.OutputChecker().check_output(shown, printed, FLAGS), f"$ {command}\n{printed}"


@pytest.mark.parametrize("test", list(docstring_cases()))
def test_docstring_examples_print_what_they_show(test):
    check(test)


@pytest.mark.parametrize(("page", "examples"), list(python_cases(RELEASED)))
def test_released_python_examples_still_run(page, examples):
    lenient = [doctest.Example(example.source, "...", example.exc_msg, example.lineno) for example in examples]
    check(doctest.DocTest(lenient, {}, page.name, str(page), 0, None), FLAGS | doctest.IGNORE_EXCEPTION_DETAIL)


@pytest.mark.parametrize("commands", list(console_cases(RELEASED)))
def test_released_commands_keep_their_exit_status(commands, cli):
    for command, shown in commands:
        status, _, err = run_command(cli, command)
        assert f"exit status {status}" == shown.strip(), f"$ {command}\n{err}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_example_stands_in_a_block_that_is_not_run(page):
    for block in BLOCK.finditer(page.read_text(encoding="utf-8")):
        assert block[1] == "pycon" or not re.search(r"^ *>>> ", block[2], re.MULTILINE), block[0]
        assert block[1] == "console" or not re.search(r"^\$ toricperm", block[2], re.MULTILINE), block[0]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings_that_exist(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text(encoding="utf-8")))
    for file, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
