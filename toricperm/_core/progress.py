"""One line of progress, on a terminal or in a notebook, that appears only once a run has become long."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from toricperm._core.display import plain_text

Progress = Callable[[str], None]
QUIET_SECONDS = 1.0


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


class _TerminalLine:
    pause = 0.1

    def __init__(self) -> None:
        from rich.console import Console
        from rich.live import Live

        console = Console(stderr=True)
        self.live = Live("", console=console, auto_refresh=False, transient=True, redirect_stdout=False)
        self.live.start()

    def show(self, text: str) -> None:
        from rich.text import Text

        self.live.update(Text(text, no_wrap=True, overflow="ellipsis"), refresh=True)

    def close(self) -> None:
        self.live.stop()


class _LoggedLines:
    """Where standard error is a file, a line is added now and then."""

    pause = 5.0

    def show(self, text: str) -> None:
        print(text, file=sys.stderr, flush=True)

    def close(self) -> None:
        pass


class _NotebookLine:
    """rich would need ipywidgets here, which a notebook may lack."""

    pause = 0.5

    def __init__(self) -> None:
        from IPython.display import display

        self.handle: Any = display({"text/plain": ""}, raw=True, display_id=True)

    def show(self, text: str) -> None:
        self.handle.update({"text/plain": text}, raw=True)

    def close(self) -> None:
        self.show("")


@contextmanager
def shown_progress(progress: bool | Progress | None) -> Iterator[Progress | None]:
    """Yield the callback for a `Budget`. None shows progress if someone is watching, and True in any case."""
    if callable(progress):
        yield progress
        return
    if progress is None:
        progress = _in_notebook() or (sys.stderr is not None and sys.stderr.isatty())
    if not progress:
        yield None
        return
    started = time.monotonic()
    due = started + QUIET_SECONDS
    line: _TerminalLine | _LoggedLines | _NotebookLine | None = None
    lock = threading.Lock()

    def report(status: str) -> None:
        nonlocal due, line
        with lock:
            if (now := time.monotonic()) >= due:
                line = (
                    line
                    or (_NotebookLine if _in_notebook() else _TerminalLine if sys.stderr.isatty() else _LoggedLines)()
                )
                line.show(f"[{now - started:.0f} s] {plain_text(status)}")
                due = now + line.pause

    try:
        yield report
    finally:
        if line is not None:
            line.close()
