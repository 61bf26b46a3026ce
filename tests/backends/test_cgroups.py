"""Limits are read from stand-ins for /proc and /sys, laid out as the kernel's documentation describes."""

import pytest

from toricperm_backends import budget, cgroups

NO_LIMIT_IN_VERSION_1 = 2**63 - 4096


@pytest.fixture
def system(tmp_path, monkeypatch):
    def lay_out(groups, mounts, files):
        lines = [f"30 25 0:26 {root} {tmp_path / at} rw shared:4 - {kind}" for root, at, kind in mounts]
        files = {"cgroup": groups, "mountinfo": "\n".join(["22 1 8:1 / / rw - ext4 /dev/sda1 rw", *lines]), **files}
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")

    monkeypatch.setattr(cgroups, "_PROCESS", tmp_path)
    return lay_out


def test_a_limit_on_a_group_above_counts_in_version_2(system):
    files = {"v2/job/step/memory.max": "max", "v2/job/memory.max": 10**9, "v2/other/memory.max": 5}
    files |= {"v2/job/step/cpu.max": "max 100000", "v2/job/cpu.max": "250000 100000"}
    system("0::/job/step", [("/", "v2", "cgroup2 cgroup2 rw")], files)
    assert (cgroups.memory_limits(), cgroups.core_limits()) == ([10**9], [3])
    assert budget.default_memory.__wrapped__() == 6 * 10**8


def test_each_controller_has_its_own_hierarchy_in_version_1(system):
    mounts = [("/", "memory", "cgroup cgroup rw,memory"), ("/", "cpu", "cgroup cgroup rw,cpu,cpuacct")]
    files = {"memory/slurm/job/memory.limit_in_bytes": 2 * 10**9, "memory/memory.limit_in_bytes": NO_LIMIT_IN_VERSION_1}
    files |= {"cpu/a/cpu.cfs_quota_us": 50_000, "cpu/a/cpu.cfs_period_us": 100_000}
    files |= {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100_000}
    system("4:memory:/slurm/job/step\n3:cpu,cpuacct:/a\n1:name=systemd:/x\n0::/", mounts, files)
    assert (min(cgroups.memory_limits()), cgroups.core_limits()) == (2 * 10**9, [1])


def test_a_container_sees_only_its_own_part_of_the_hierarchy(system):
    files = {"memory/memory.limit_in_bytes": 3 * 10**9, "memory/inner/memory.limit_in_bytes": 10**9}
    system("4:memory:/docker/abc/inner", [("/docker/abc", "memory", "cgroup cgroup rw,memory")], files)
    assert cgroups.memory_limits() == [10**9, 3 * 10**9]


def test_a_system_without_control_groups_has_no_such_limits(system):
    assert (cgroups.memory_limits(), cgroups.core_limits()) == ([], [])


def test_a_quota_caps_the_threads(monkeypatch):
    monkeypatch.setattr(budget, "_core_limits", lambda: [4, 1])
    assert budget.Budget().threads == 1
