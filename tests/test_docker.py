"""The image's parts that need no container engine. docker/build.sh checks the image itself."""

import os
import pkgutil
import re
import runpy
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

import pytest
from numba.core.dispatcher import Dispatcher

ROOT = Path(__file__).parents[1]


def every_kernel():
    names = [
        module.name
        for package in ("toricperm", "toricperm_backends")
        for module in pkgutil.walk_packages(import_module(package).__path__, f"{package}.")
    ]
    values = (value for name in names for value in vars(import_module(name)).values())
    return {value for value in values if isinstance(value, Dispatcher)}


def called_by(kernel):
    """Return what the kernel's code names, in its own module or in one that it names."""
    names = kernel.py_func.__code__.co_names
    own = [kernel.py_func.__globals__.get(name) for name in names]
    return own + [vars(module).get(name) for module in own if isinstance(module, ModuleType) for name in names]


def kernels_never_run():
    runpy.run_path(str(ROOT / "docker" / "compile_kernels.py"), run_name="__main__")
    missed = every_kernel()
    # A kernel from the cache holds its callees, which then have no signature of their own.
    reached = [kernel for kernel in missed if kernel.signatures]
    while reached:
        if isinstance(kernel := reached.pop(), Dispatcher) and kernel in missed:
            missed.remove(kernel)
            reached += called_by(kernel)
    return sorted(f"{kernel.py_func.__module__}.{kernel.__name__}" for kernel in missed)


def test_the_build_compiles_every_kernel():
    # In this process, other tests have run kernels already.
    script = "from tests.test_docker import kernels_never_run; print(kernels_never_run())"
    run = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)
    assert run.stdout == "[]\n", run.stdout + run.stderr


def engine(folder, name, info_status):
    """Write a stand-in for an engine, which logs its calls and fails to build."""
    script = f'#!/bin/sh\necho "{name} $*" >> "{folder}/calls"\n[ "$1" = info ] && exit {info_status}\nexit 7\n'
    (folder / name).write_text(script)
    (folder / name).chmod(0o755)


@pytest.mark.skipif(os.name != "posix", reason="the script needs a POSIX shell")
@pytest.mark.parametrize("working", ["docker", "podman", "buildah", None])
def test_the_script_takes_the_engine_that_works_and_fails_with_the_build(working, tmp_path):
    for name in ("docker", "podman", "buildah"):
        engine(tmp_path, name, int(name != working))
    variables = {"PATH": f"{tmp_path}:{os.defpath}"}
    run = subprocess.run([ROOT / "docker" / "build.sh", "--quiet"], env=variables, capture_output=True, text=True)
    builds = [call for call in (tmp_path / "calls").read_text().splitlines() if " build " in call]
    if working:
        assert builds == [f"{working} build --file docker/Dockerfile --tag toricperm --quiet ."]
        assert run.returncode == 7
    else:
        assert (builds, run.returncode) == ([], 1)
        assert "No working container engine" in run.stderr


def test_the_script_and_the_image_pin_one_version_of_uv():
    (version,) = re.findall(r"^uv=([\d.]+)$", (ROOT / "run").read_text(), re.MULTILINE)
    assert f" uv=={version} " in (ROOT / "docker" / "Dockerfile").read_text()


@pytest.mark.parametrize(
    "platform", ["macosx.*x86_64", "macosx.*arm64", "win_amd64", "linux.*x86_64", "linux.*aarch64"]
)
def test_the_lock_has_numba_for_each_common_platform(platform):
    lock = (ROOT / "uv.lock").read_text(encoding="utf-8")
    assert all(re.search(rf"/{name}-[\d.]+-cp311-[^/\s]*{platform}", lock) for name in ("numba", "llvmlite"))
