"""How many CPUs this process may really use."""

import math
import os
from contextlib import suppress
from pathlib import Path


def usable_cpus(
    cgroups: Path = Path("/sys/fs/cgroup"), own: Path = Path("/proc/self/cgroup")
) -> int:
    """The least of the affinity mask and the quotas of this cgroup and its parents."""
    limits = [
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    ]
    for line in own.read_text().splitlines() if own.exists() else []:
        _, controllers, path = line.split(":", 2)
        if controllers and "cpu" not in controllers.split(","):
            continue
        group = Path(path.lstrip("/"))
        for folder in (group, *group.parents):
            # No file, or "max" or -1 in it, means no quota at this level.
            with suppress(OSError, ValueError):
                quota, period = _quota_and_period(
                    cgroups / controllers / folder, version_1=bool(controllers)
                )
                if quota > 0:
                    limits.append(math.ceil(quota / period))
    return min(limits)


def _quota_and_period(folder: Path, *, version_1: bool) -> list[int]:
    names = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if version_1 else ("cpu.max",)
    return [int(word) for name in names for word in (folder / name).read_text().split()]
