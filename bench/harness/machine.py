"""What the kernel says of the machine and its processes."""

from __future__ import annotations

import ctypes
import os
import platform
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

LIBC = ctypes.CDLL(None)
KCMP = {"x86_64": 312, "aarch64": 272}
KCMP_VM = 1


def descendants(pid: int) -> list[int]:
    parents = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            parents[int(stat.parent.name)] = int(stat.read_bytes().rpartition(b") ")[2].split()[1])
    found = [pid]
    for parent in found:
        found += [child for child in parents if parents[child] == parent]
    return found[1:]


def megabytes(pids: Iterable[int]) -> float:
    """Their proportional set size. The kernel gives all of an address space to each process in it, so one counts."""
    distinct: list[int] = []
    for pid in pids:
        if not any(_same_address_space(pid, other) for other in distinct):
            distinct.append(pid)
    rollups = [Path(f"/proc/{pid}/smaps_rollup").read_text().split() for pid in distinct]
    return sum(int(words[words.index("Pss:") + 1]) for words in rollups) * 1024 / 1e6


def _same_address_space(first: int, second: int) -> bool:
    return bool(LIBC.syscall(KCMP[platform.machine()], first, second, KCMP_VM, 0, 0) == 0)


def hardware() -> str:
    lines = [line for name in ("cpuinfo", "meminfo") for line in Path("/proc", name).read_text().splitlines()]
    facts = {name.strip(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
    memory = int(facts["MemTotal"].split()[0]) / 2**20
    return (
        f"{facts.get('model name', platform.machine())}, {len(os.sched_getaffinity(0))} cores, {memory:.0f} GiB,"
        f" Linux {platform.release()}"
    )
