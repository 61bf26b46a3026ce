import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from toricperm.cli.app import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")

PUBLIC_DATA = Path(os.environ.get("TORICPERM_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))


def pytest_runtest_setup(item):
    """Skip a test whose program is absent, unless the caller requires every program, as CI does."""
    for marker, name in (("fourti2", "4ti2"), ("macaulay2", "macaulay2")):
        if item.get_closest_marker(marker):
            from toricperm_backends.selection import backend_named

            if backend_named(name).version() is None:
                stop = pytest.fail if os.environ.get("TORICPERM_REQUIRE_BACKENDS") else pytest.skip
                stop(f"{name} is not installed")


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets, which are not part of the project."""
    if not PUBLIC_DATA.is_dir():
        pytest.skip("the public data sets are absent; set TORICPERM_TEST_DATA to their folder")
    return PUBLIC_DATA


@dataclass
class Run:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Run the command line in this process."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Run(stop.value.code or 0, *capsys.readouterr())

    return run
