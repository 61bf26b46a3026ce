"""docs/cli.md names every command, option and JSON key, and no option that is gone."""

import json
import re
from pathlib import Path

import pytest
from typer.main import get_command

from toricperm.cli.app import build_app

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "cli.md").read_text(encoding="utf-8")
SECTIONS = dict(section.split("\n", 1) for section in PAGE.split("\n## ")[1:])
PROGRAM = get_command(build_app())
ELECTION, GENOTYPES = (ROOT / "examples" / f"simulated_{name}.csv" for name in ("election", "genotypes"))
NAMED_BY_THE_DATA = ("degrees", "parameters", "standard_errors")


def options_of(command):
    names = {name for option in command.params for name in (*option.opts, *option.secondary_opts)}
    return {name for name in names if name.startswith("-")}


def keys_in(value):
    if isinstance(value, dict):
        inner = [each for key, each in value.items() if key not in NAMED_BY_THE_DATA]
        return set(value) | keys_in(inner)
    return set().union(*map(keys_in, value)) if isinstance(value, list) else set()


@pytest.mark.parametrize("name", PROGRAM.commands)
def test_the_table_of_a_command_lists_exactly_its_options(name):
    text = SECTIONS[name] + SECTIONS["Reading rankings"] * ("(#reading-rankings)" in SECTIONS[name])
    first_cells = " ".join(re.findall(r"^\| ([^|]*)", text, re.MULTILINE))
    assert set(re.findall(r"`(--?[\w-]+)", first_cells)) == options_of(PROGRAM.commands[name])


def test_the_options_of_the_program_itself_are_named():
    assert [option for option in options_of(PROGRAM) if option not in PAGE] == []


@pytest.mark.parametrize(
    "arguments",
    [
        ("basis", "bi-S", 4, "--max-degree", 2, "--classes"),
        ("verify", "line.mat", "line.mar"),
        ("backends",),
        ("degree", "birkhoff", 3),
        ("atlas", 2),
        ("reproduce", "-s", "3.9"),
        ("fit", ELECTION, "--model", "S"),
        ("compare", ELECTION, "--models", "L,S"),
        ("test", ELECTION, "--model", "L", "--samples", 100),
        ("table", ROOT / "examples" / "simulated_trial.csv", "--columns", "arm,outcome", "--count-tables"),
        ("cbn", GENOTYPES, "--error-rate", 0),
    ],
    ids=lambda arguments: arguments[0],
)
def test_every_json_key_is_described(arguments, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("line.mat").write_text("1 2\n1 1\n")
    Path("line.mar").write_text("1 2\n1 -1\n")
    text = SECTIONS[arguments[0]] + SECTIONS["fit"] * (arguments[0] == "compare") + SECTIONS["Reading rankings"]
    keys = keys_in(json.loads(cli(*arguments, "--json").out))
    assert keys
    assert [key for key in sorted(keys) if f"`{key}`" not in text] == []
