"""Reads the sandbox's own cgroup and processes, for a back end that cannot do that from outside."""

from __future__ import annotations

import os
from itertools import islice

from belljar_guest import kernel, processes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from belljar_guest.wire import Message


def usage(setup: Message) -> Message | None:
    """Each figure is sought where cgroups v2 keep it, then where v1 do, and is None where neither does."""
    if "meter" not in setup["duties"]:
        return None
    microseconds = _number("cpu.stat", b"usage_usec")
    return {
        "cpu_nanos": _number("cpuacct/cpuacct.usage") if microseconds is None else microseconds * 1000,
        "peak_memory_bytes": _number("memory.peak") or _number("memory/memory.max_usage_in_bytes"),
        "memory_kills": _number("memory.events", b"oom_kill") or _number("memory/memory.oom_control", b"oom_kill") or 0,
    }


def load(setup: Message) -> Message:
    pids = processes.others()
    nanos = (usage(setup) or {}).get("cpu_nanos")
    if nanos is None:  # With no cgroup: each process's own time, and that of the children which it has waited for.
        ticks = sum(int(field) for pid in (1, *pids) for field in processes.stat(f"/proc/{pid}")[11:15])
        nanos = ticks * 10**9 // os.sysconf("SC_CLK_TCK")
    runnable = (state for pid in pids for state in processes.states(pid) if state == b"R")
    return {"cpu_nanos": nanos, "runnable": len(list(islice(runnable, os.cpu_count())))}


def _number(file: str, key: bytes | None = None) -> int | None:
    try:
        words = kernel.read_file("/sys/fs/cgroup/" + file).split()
        return int(words[0 if key is None else words.index(key) + 1])
    except (OSError, ValueError, IndexError):
        return None
