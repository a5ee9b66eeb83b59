"""Reports the sandbox's processes and the ports that they listen on, from /proc."""

from __future__ import annotations

import contextlib
import os

from belljar_lasting.replies import say

# With these, the answer is within the 64 KiB that the host reads, even if every character needs an escape.
_MOST_PROCESSES = 50
_MOST_PORTS = 100
_LONGEST_COMMAND = 150

_LISTENING = "0A"


def report() -> None:
    own = _lineage(os.getpid())
    listeners = _listeners()
    processes: list[tuple[int, int, str]] = []
    ports: dict[int, int] = {}
    for pid in sorted(int(name) for name in os.listdir("/proc") if name.isdigit()):
        if pid in own:
            continue
        # It may end at any moment, and may hide its descriptors.
        with contextlib.suppress(OSError):
            memory = int(_read(f"{pid}/statm").split()[1]) * os.sysconf("SC_PAGE_SIZE")
            command = _read(f"{pid}/cmdline").replace("\0", " ").strip() or f"[{_read(f'{pid}/comm').strip()}]"
            processes.append((memory, pid, command[:_LONGEST_COMMAND]))
            for target in _open_files(pid) & listeners.keys():
                ports.setdefault(listeners[target], pid)
    largest = sorted(processes, reverse=True)[:_MOST_PROCESSES]
    say(
        {
            "process_count": len(processes),
            "processes": [{"pid": pid, "command": command, "memory_bytes": size} for size, pid, command in largest],
            "ports": [{"port": port, "pid": pid} for port, pid in sorted(ports.items())[:_MOST_PORTS]],
        }
    )


def _lineage(pid: int) -> set[int]:
    """This process and those above it, which are Belljar's own."""
    return {pid} | _lineage(int(_read(f"{pid}/stat").rpartition(")")[2].split()[1])) if pid else set()


def _listeners() -> dict[str, int]:
    """Each listening socket's port, by the name that a descriptor of it has."""
    found = {}
    for table in "net/tcp", "net/tcp6":
        with contextlib.suppress(FileNotFoundError):
            for fields in map(str.split, _read(table).splitlines()[1:]):
                if fields[3] == _LISTENING:
                    found[f"socket:[{fields[9]}]"] = int(fields[1].rpartition(":")[2], 16)
    return found


def _open_files(pid: int) -> set[str]:
    targets = set()
    for descriptor in os.listdir(f"/proc/{pid}/fd"):
        with contextlib.suppress(FileNotFoundError):
            targets.add(os.readlink(f"/proc/{pid}/fd/{descriptor}"))
    return targets


def _read(name: str) -> str:
    with open(f"/proc/{name}", encoding="utf-8", errors="replace") as file:
        return file.read()
