"""R as an oracle for contingency tables."""

import os
import shutil
import subprocess

import numpy as np
import pytest

needs_r = pytest.mark.skipif(
    not (shutil.which("Rscript") or os.environ.get("TORICPERM_REQUIRE_BACKENDS")), reason="R is not installed"
)


def r_array(table):
    return f"array(c({','.join(map(str, np.ravel(table, order='F')))}), c({','.join(map(str, np.shape(table)))}))"


def r_values(expressions):
    """Return the vector of numbers that each expression gives."""
    script = "".join(f'cat(sprintf("%.17g", {expression}), "\\n")\n' for expression in expressions)
    done = subprocess.run(["Rscript", "-"], input=script, capture_output=True, text=True, check=True, timeout=300)
    return [np.array(line.split(), float) for line in done.stdout.splitlines()]
