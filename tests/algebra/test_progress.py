import sys

import nbformat
from nbclient import NotebookClient

from toricperm._core import progress


def report_once(asked):
    with progress.shown_progress(asked) as report:
        if report:
            report("[red]degree 3")


def test_a_terminal_gets_a_line_that_is_erased_at_the_end(monkeypatch, capsys):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    report_once(None)
    assert capsys.readouterr() == ("", ""), "a short run shows nothing"
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setenv("TERM", "xterm")
    report_once(None)
    shown, _, afterwards = capsys.readouterr().err.rpartition("[red]degree 3")
    assert shown.endswith("s] ")
    assert afterwards.endswith("\x1b[2K")
    assert "\x1b[?25h" in afterwards, "the cursor is shown again"


def test_a_log_file_gets_progress_only_on_request(monkeypatch, capsys):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    report_once(None)
    assert capsys.readouterr().err == ""
    report_once(True)
    assert capsys.readouterr().err.endswith("s] [red]degree 3\n")


def test_a_notebook_gets_a_display_that_is_updated():
    cells = [
        "from toricperm._core import progress; progress.QUIET_SECONDS = 0",
        "shown = progress.shown_progress(None); shown.__enter__()('degree 3')",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    NotebookClient(notebook, extra_arguments=["--HistoryManager.enabled=False"]).execute()
    (output,) = notebook.cells[1].outputs
    assert output.data["text/plain"].endswith("degree 3")
