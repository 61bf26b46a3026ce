"""Whether Plackett-Luce has a maximum likelihood estimate, and if not, because of which items."""

import numpy as np

from toricperm._core.wording import listing
from toricperm.data.ballots import BLANK, Ballots
from toricperm.errors import InputError
from toricperm_backends.budget import require_memory
from toricperm_backends.sparse_rows import Array


class NoEstimate(InputError):
    """Plackett-Luce has no maximum likelihood estimate on these ballots.

    Parameters
    ----------
    message : str
        The cause, in words.
    items : tuple of str
        The items that cause it, such as one that is only ever last. They are kept as ``items``.

    Examples
    --------
    >>> import toricperm as tp
    >>> try:
    ...     tp.fit("plackett-luce", [["A", "B", "C"], ["B", "A", "C"]])
    ... except tp.NoEstimate as error:
    ...     print(error.items)
    ('C',)
    """

    def __init__(self, message: str, items: tuple[str, ...] | None = None) -> None:
        super().__init__(message)
        self.items = items or ()


def require_estimate(ballots: Ballots) -> None:
    """The MLE exists if, however the items are split in two, each side beats the other somewhere (Hunter)."""
    winners, losers = _victories(ballots)
    if _connected_at_once(winners, losers, ballots.n):
        return
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    beats = coo_array((np.ones(len(winners)), (winners, losers)), shape=(ballots.n, ballots.n))
    parts, labels = connected_components(beats, connection="strong")
    if parts == 1:
        return
    across = labels[winners] != labels[losers]
    wins, loses = (np.isin(labels, labels[side[across]]) for side in (winners, losers))
    outside = labels != np.bincount(labels).argmax() if parts < ballots.n else np.ones(ballots.n, bool)
    kinds = {
        "never ranked above the other items": loses & ~wins,
        "never ranked below the other items": wins & ~loses,
        "never compared with the other items": ~wins & ~loses,
        "never ranked both above and below the same items": wins & loses,
    }
    names = np.array(ballots.items, dtype=object)
    causes = [f"{kind}: {listing(names[m & outside].tolist())}" for kind, m in kinds.items() if (m & outside).any()]
    advice = " For a finite, penalised estimate, give --prior 0.5 (in Python, prior=0.5)."
    advice += " Or leave them out with --drop (in Python, ballots.without)." * bool(ballots.n - outside.sum() > 1)
    message = f"Plackett-Luce has no maximum likelihood estimate for these ballots; {'; '.join(causes)}.{advice}"
    raise NoEstimate(message, tuple(names[outside]))


def _connected_at_once(winners: Array, losers: Array, n: int) -> bool:
    """Most data pass here, at less cost than that of importing a graph library."""
    for tails, heads in ((winners, losers), (losers, winners)):
        reached = np.arange(n) == 0
        for _ in range(3):
            reached[heads[reached[tails]]] = True
        if not reached.all():
            return False
    return True


def _victories(ballots: Ballots) -> tuple[Array, Array]:
    """List enough pairs (winner, loser) that all others follow: those in neighbouring groups of a ballot."""
    n, orderings = ballots.n, ballots.orderings
    listed = orderings != BLANK
    groups = np.cumsum(~ballots.tied, axis=1, dtype=np.int32)
    winners, losers = [np.zeros(0, int)], [np.zeros(0, int)]
    for gap in range(1, orderings.shape[1] if ballots.has_ties else 2):
        beats = (groups[:, gap:] == groups[:, :-gap] + 1) & listed[:, gap:]
        winners.append(orderings[:, :-gap][beats])
        losers.append(orderings[:, gap:][beats])
    short = np.flatnonzero((ballots.lengths < n) & (ballots.partial == "top-k"))
    if len(short):
        # The last group beats each item that one of its ballots leaves out.
        last = listed[short] & (groups[short] == groups[short, ballots.lengths[short] - 1, None])
        rows, columns = np.nonzero(last)
        enders = orderings[short[rows], columns].astype(int)
        require_memory(40 * n * (n + 1), f"the comparisons among {n:,} items")
        together = np.bincount((enders[:, None] * (n + 1) + orderings[short[rows]] + 1).ravel(), None, n * (n + 1))
        pairs = np.nonzero(together.reshape(n, n + 1)[:, 1:] < np.bincount(enders, None, n)[:, None])
        winners.append(pairs[0])
        losers.append(pairs[1])
    tails, heads = np.concatenate(winners), np.concatenate(losers)
    if len(tails) > n * n:
        return np.divmod(np.flatnonzero(np.bincount(tails * n + heads)), n)
    return tails, heads
