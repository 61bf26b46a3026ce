"""One short summary of a result, shown as text in a terminal and as HTML in a notebook."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

ROWS_SHOWN = 20

_LATEX_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}"}
)


def latex_text(text: str) -> str:
    """Return LaTeX, for mathematics mode, that shows `text` as it is."""
    return rf"\text{{{text.translate(_LATEX_ESCAPES)}}}"


def html_text(text: str) -> str:
    """Return HTML that shows `text` as it is. MathJax does not match a dollar sign across elements."""
    return escape(text).replace("$", "<span>$</span>").replace("\\", "<span>\\</span>")


def plain_text(text: str) -> str:
    """Return `text` with its control characters spelled out, so that a terminal does not obey them."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


@dataclass(frozen=True)
class Summary:
    """A title, labelled facts, a table and notes, all given as unescaped text.

    Pass at most a screenful of `rows` (see `ROWS_SHOWN`); `omitted` counts the rest.
    """

    title: str
    facts: Sequence[tuple[str, str]] = ()
    header: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    omitted: int = 0
    notes: Sequence[str] = ()

    def _footer(self) -> list[str]:
        return ([f"... and {self.omitted:,} more"] if self.omitted else []) + list(self.notes)

    def text(self) -> str:
        """Return the summary as lines for a terminal."""
        table = [self.header, *self.rows] if self.header else self.rows
        lines = [plain_text(self.title), *_aligned([(f"{name}:", value) for name, value in self.facts])]
        return "\n".join([*lines, *_aligned(table), *map(plain_text, self._footer())])

    def html(self) -> str:
        """Return the summary as HTML for a notebook."""
        parts = [f"<p><strong>{html_text(self.title)}</strong></p>"]
        if self.facts:
            parts.append(_html_table((), self.facts))
        if self.rows:
            parts.append(_html_table(self.header, self.rows))
        parts += [f"<p>{html_text(note)}</p>" for note in self._footer()]
        return f"<div>{''.join(parts)}</div>"


def _is_number(cell: str) -> bool:
    return all(character in "0123456789+-.,e%< " for character in cell)


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """Pad cells into columns; a column of numbers under its header goes to the right."""
    columns = []
    for column in zip(*rows, strict=True):
        cells = [plain_text(cell) for cell in column]
        pad = str.rjust if len(cells) > 1 and all(map(_is_number, cells[1:])) else str.ljust
        columns.append([pad(cell, max(map(len, cells))) for cell in cells])
    return [("  " + "  ".join(row)).rstrip() for row in zip(*columns, strict=True)]


def _html_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    def line(cells: Sequence[str], tag: str) -> str:
        sides = ["right" if header and _is_number(cell) else "left" for cell in cells]
        boxes = [
            f'<{tag} style="text-align:{side}">{html_text(cell)}</{tag}>'
            for cell, side in zip(cells, sides, strict=True)
        ]
        return f"<tr>{''.join(boxes)}</tr>"

    head = f"<thead>{line(header, 'th')}</thead>" if header else ""
    return f"<table>{head}<tbody>{''.join(line(row, 'td') for row in rows)}</tbody></table>"


class Summarised:
    """Shows an object through its `summary`. Declare a dataclass that inherits this with `repr=False`."""

    def summary(self) -> Summary:
        """Return the short description that `print` and a notebook show."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return self.summary().text()

    def _repr_html_(self) -> str:
        return self.summary().html()
