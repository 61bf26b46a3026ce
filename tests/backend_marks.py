"""The backends as test parameters, each with the mark that skips it where its program is absent."""

import pytest

FOURTI2 = pytest.param("4ti2", marks=pytest.mark.fourti2)
MACAULAY2 = pytest.param("macaulay2", marks=pytest.mark.macaulay2)
EXTERNAL = [FOURTI2, MACAULAY2, "sympy"]
EVERY = ["native", *EXTERNAL]
