"""Keeps a frozen sandbox's processes stopped. The code can have arranged its own SIGCONT, as by a timer."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import time

from belljar_guest import processes
from belljar_guest.processes import Processes

# The kernel tells us at once when a child of ours wakes, but nothing of the code's children.
LOOK_SECONDS = 1.0
# What all of them together may use while frozen, before those that have run are killed.
ALLOWED_CPU_SECONDS = 0.05
STOP_SECONDS = 0.5
_NOISE_SECONDS = 0.001


class Frozen:
    def __init__(self, family: Processes, own: set[int], children: set[int]) -> None:
        self.family = family
        self.own = own
        self.cpu = {pid: processes.cpu_seconds(pid) for pid in own | children}
        self.killed: set[int] = set()
        # A helper that the host has started meanwhile, to store the files. The host bounds its time.
        self.spared = 0
        # When it must look again, even if no child of ours has woken.
        self.due = None if self.cpu.keys() <= own else time.monotonic() + LOOK_SECONDS

    def look(self) -> None:
        self.due = self.due and time.monotonic() + LOOK_SECONDS
        if self.family.statuses.get(self.spared, 0) is None:
            return
        stopped = self.family.stop_all(STOP_SECONDS, self.own)
        present = processes.others() - self.family.dying if stopped is None else stopped
        # A new process counts in full, or forks could each stay under the allowance.
        used = {pid: processes.cpu_seconds(pid) - self.cpu.get(pid, -ALLOWED_CPU_SECONDS) for pid in present}
        if stopped is None or sum(used.values()) >= ALLOWED_CPU_SECONDS:
            restless = {pid for pid, seconds in used.items() if seconds > _NOISE_SECONDS}
            # Those that were killed and still lead to this are beyond killing one by one.
            for pid in restless if stopped is not None or not self.killed else [-1]:
                processes.signal(pid, _signal.SIGKILL)
            self.killed |= restless
            self.cpu = {pid: processes.cpu_seconds(pid) for pid in present}
