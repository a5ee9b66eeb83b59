"""What a server holds of the machine, counted from outside it."""

from __future__ import annotations

import os
import re
import time
from contextlib import suppress
from pathlib import Path

from harness import POOL_FALLS_BACK_SECONDS, descendants, output_of

Census = dict[str, int]

HEAP = "live heap, KiB"
# Pools that grow under load to a fixed size, and stay: Jetty's threads and buffers, and SQLite's connections.
ALLOWANCES = {"server's threads": 4, "its database files": 8, HEAP: 4096}
# Idle threads end after a minute.
SETTLING_SECONDS = 90


def parent_cgroups(pid: int) -> list[Path]:
    """The folders of the cgroup that has all of the server's sandboxes: one for each hierarchy."""
    names = set()
    for child in descendants(pid):
        with suppress(OSError):
            names.update(re.findall(r"belljar-[0-9a-f]{32}", Path(f"/proc/{child}/cgroup").read_text()))
    return [Path(folder) for folder, _, _ in os.walk("/sys/fs/cgroup") if Path(folder).name in names]


def entries(folder: str) -> list[str]:
    """Nothing of a process that has gone, nor of a supervisor unless this is root."""
    try:
        return os.listdir(folder)
    except OSError:
        return []


def open_files(pid: int) -> list[str]:
    found = []
    for number in entries(f"/proc/{pid}/fd"):
        with suppress(FileNotFoundError):
            found.append(os.readlink(f"/proc/{pid}/fd/{number}"))
    return found


def mounts(tasks: list[str]) -> int:
    """In all of their namespaces. A mount's id is unique on the machine."""
    found: set[str] = set()
    for task in tasks:
        with suppress(OSError):
            found.update(line.split()[0] for line in Path(task, "mountinfo").read_text().splitlines())
    return len(found)


def live_heap(pid: int) -> int:
    """The histogram begins with a full collection."""
    jcmd = Path(f"/proc/{pid}/exe").resolve().with_name("jcmd")
    return int(output_of(str(jcmd), str(pid), "GC.class_histogram").split()[-1]) // 1024


def count(pid: int, cgroups: list[Path]) -> Census:
    family = [f"/proc/{child}" for child in descendants(pid)]
    threads = [f"/proc/{pid}/task/{task}" for task in entries(f"/proc/{pid}/task")]
    files = open_files(pid)
    database = sum("/belljar.db" in file for file in files)
    return {
        "processes": len(family),
        "their descriptors": sum(len(entries(f"{each}/fd")) for each in family),
        "server's descriptors": len(files) - database,
        "its database files": database,
        "server's threads": len(threads),
        "mounts": mounts(threads + family),
        "cgroups": sum(1 for parent in cgroups for _ in os.walk(parent)),
    }


def excess(before: Census, after: Census) -> list[str]:
    return [name for name in after if after[name] > before[name] + ALLOWANCES.get(name, 0)]


def at_rest(pid: int, cgroups: list[Path]) -> Census:
    """Once the pool is full and nothing changes."""
    time.sleep(POOL_FALLS_BACK_SECONDS)
    # First, since it leaves a thread and a socket in the server.
    heap = live_heap(pid)
    last: Census = {}
    while (now := count(pid, cgroups)) != last:
        last = now
        time.sleep(2)
    return {**now, HEAP: heap}


def once_back_to(before: Census, pid: int, cgroups: list[Path], load_ended: float) -> Census:
    while excess(before, now := count(pid, cgroups)) and time.monotonic() - load_ended < SETTLING_SECONDS:
        time.sleep(2)
    return {**now, HEAP: live_heap(pid)}
