"""The figure on which each plot of a result is drawn."""

from matplotlib import pyplot
from matplotlib.figure import Figure

from toricperm._core.display import plain_text


def titled_figure(title: str, width: float, height: float) -> Figure:
    figure = pyplot.figure(figsize=(width, height), layout="constrained")
    # A notebook would otherwise show it twice: as an open figure, and as the value returned.
    pyplot.close(figure)
    figure.suptitle(plain_text(title), parse_math=False)
    return figure
