import tempfile

import pytest


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """The folder for temporary files. Its name has a space, which 4ti2's launcher cannot take."""
    folder = tmp_path / "scratch files"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", None)
    return folder


@pytest.fixture
def fake_4ti2(tmp_path, monkeypatch):
    """Install a shell script as 4ti2's markov."""

    def install(body, name="markov"):
        script = tmp_path / name
        script.write_text(f'#!/bin/sh\n[ "$1" = --version ] && echo "4ti2 version 9.9" && exit\n{body}\n')
        script.chmod(0o755)
        monkeypatch.setenv("TORICPERM_4TI2", str(tmp_path))

    return install
