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


def cut_short(content):
    return content[: len(content) // 2]


def one_bit_flipped(content):
    middle = len(content) // 2
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


def test_a_damaged_cache_is_compiled_again_and_mended(tmp_path):
    (tmp_path / "whole.py").write_text(KERNEL.replace("from toricperm_step import step", "").replace("step()", "7"))
    environment = os.environ | {"NUMBA_DEBUG_CACHE": "1", "NUMBA_CACHE_DIR": str(tmp_path / "cache")}

    def run():
        printed = subprocess.check_output([sys.executable, "whole.py"], cwd=tmp_path, env=environment, text=True)
        return "data loaded" in printed, printed.split()[-1]

    run()
    for pattern, damage in (
        ("*.nbi", cut_short),
        ("*.nbi", lambda _: b""),
        ("*.nbc", cut_short),
        ("*.nbc", one_bit_flipped),
    ):
        (file,) = tmp_path.rglob(pattern)
        file.write_bytes(damage(file.read_bytes()))
        assert run() == (False, "7")
    assert run() == (True, "7")
