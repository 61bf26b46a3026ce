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


class _Line:
    """Rewrites one line of the terminal, or, where standard error is a file, adds a line now and then."""

    def __init__(self) -> None:
        self.terminal = sys.stderr.isatty()
        self.pause = 0.1 if self.terminal else 5.0

    def show(self, text: str) -> None:
        if self.terminal:
            # Wrapping is off while the line is written, so that a long one is cut and can still be erased.
            text = f"\r\x1b[K\x1b[?7l{text}\x1b[?7h"
        print(text, end="\r" if self.terminal else "\n", file=sys.stderr, flush=True)

    def close(self) -> None:
        if self.terminal:
            self.show("")


class _NotebookLine:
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
    line: _Line | _NotebookLine | None = None
    lock = threading.Lock()

    def report(status: str) -> None:
        nonlocal due, line
        with lock:
            if (now := time.monotonic()) >= due:
                line = line or (_NotebookLine() if _in_notebook() else _Line())
                line.show(f"[{now - started:.0f} s] {plain_text(status)}")
                due = now + line.pause

    try:
        yield report
    finally:
        if line is not None:
            line.close()
