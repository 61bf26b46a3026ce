"""A toric model restricted to a face of its cone."""

from collections.abc import Iterable

import numpy as np

from toricperm._core.checks import as_list
from toricperm._core.limits import limited
from toricperm._core.progress import Progress
from toricperm._core.wording import listing
from toricperm.algebra.design import MatrixOrModel, columns_at, design_of
from toricperm.algebra.polyhedra.faces import facial_set
from toricperm.data.labels import label_positions
from toricperm.errors import InputError
from toricperm.models.matrix_model import MatrixModel


def restrict_to_face(
    source: MatrixOrModel,
    outcomes: Iterable[object] | None = None,
    *,
    zero: Iterable[object] | None = None,
    timeout: float | None = None,
    memory: int | str | None = None,
    progress: bool | Progress | None = None,
) -> MatrixModel:
    """Return the model on the outcomes of one face.

    A fibre that meets a face lies in it. So each minimal generator of the face is one of the whole model, and an
    indispensable move stays indispensable.

    Parameters
    ----------
    source : matrix or model
        As for `markov_basis`.
    outcomes : list, optional
        Take the smallest face that holds these. The columns of a bare matrix are called 1, 2 and so on.
    zero : list, optional
        Or else take the face on which these statistics are 0. Each must be a row of one sign.
    timeout, memory, progress
        Limits on the run; see `markov_basis`.

    Returns
    -------
    MatrixModel
        It has the face's columns and all the rows, with their names.

    Examples
    --------
    >>> import toricperm as tp
    >>> face = tp.restrict_to_face(tp.model("L", 4), ["1234", "2143"])
    >>> list(face.markov_basis())
    [x[1234]*x[2143] - x[1243]*x[2134]]
    >>> tp.restrict_to_face(tp.model("inversion", 4), zero=["2 before 1", "4 before 3"]).outcome_count
    6
    """
    if (outcomes is None) == (zero is None):
        raise InputError("name a face by some of its outcomes or by the statistics that are zero, and not by both")
    model, given = design_of(source), outcomes if zero is None else zero
    names = [given] if isinstance(given, str) else as_list(given, "the outcomes" if zero is None else "the statistics")
    matrix, face = model.design, np.zeros(model.design.width, bool)
    with limited(timeout=timeout, memory=memory, progress=progress) as budget:
        if zero is None:
            face[label_positions(names, model.outcomes, "a place on the face")] = True
            face = facial_set(matrix, face, budget) if face.any() else face
        else:
            face[:] = True
            for name, row in zip(names, _rows_named(names, model.statistics), strict=True):
                columns, values = matrix.row(row)
                if (values > 0).any() and (values < 0).any():
                    raise InputError(f'the statistic "{name}" has entries of both signs, so its zeros are no face')
                face[columns] = False
    if not len(columns := np.flatnonzero(face)):
        raise InputError("that face has no outcome")
    labels, name = tuple(model.outcomes[column] for column in columns.tolist()), getattr(model, "name", "a matrix")
    return MatrixModel(columns_at(matrix, columns), labels, tuple(map(str, model.statistics)), f"face of {name}")


def _rows_named(names: list[object], statistics: Iterable[object]) -> list[int]:
    known = list(map(str, statistics))
    for name in map(str, names):
        if known.count(name) != 1:
            raise InputError(f'"{name}" must name one of the statistics {listing(known)}')
    return [known.index(str(name)) for name in names]
