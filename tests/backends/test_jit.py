import os
import subprocess
import sys

KERNEL = """
from toricperm_step import step
from toricperm_backends.jit import bare_kernel

@bare_kernel
def answer():
    return step()

print(answer())
"""


def test_a_cached_kernel_notices_a_change_to_a_step_in_another_file(tmp_path):
    (tmp_path / "whole.py").write_text(KERNEL)
    environment = os.environ | {"NUMBA_DEBUG_CACHE": "1", "PYTHONDONTWRITEBYTECODE": "1"}

    def run(value):
        step = f"from toricperm_backends.jit import inlined\n\n@inlined\ndef step():\n    return {value}\n"
        (tmp_path / "toricperm_step.py").write_text(step)
        command = [sys.executable, "whole.py"]
        printed = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True).stdout
        return "data loaded" in printed, printed.split()[-1]

    assert [run(1), run(1), run(2)] == [(False, "1"), (True, "1"), (False, "2")]
