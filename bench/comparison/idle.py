"""What a server costs while nobody calls it."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from harness import POOL_FALLS_BACK_SECONDS, descendants, megabytes

from .belljar import Server
from .programs import BASH, NODE, PANDAS, PRINT

USES = 20
SETTLE_SECONDS = 5


@dataclass(frozen=True)
class Idle:
    processes: int
    megabytes: float
    jvm_megabytes: float
    percent_of_a_core: float
    megabytes_after_calls: float


def weigh(server: Server, seconds: float) -> Idle:
    """Nothing else may be using the image, since it would take a share of the pages off the server's count."""
    for program in (PRINT, NODE, BASH, PANDAS):
        with server.caller(program) as caller:
            caller(USES)
    time.sleep(SETTLE_SECONDS)
    jvm = server.service.process.pid
    after_calls = megabytes([jvm, *descendants(jvm)])
    time.sleep(POOL_FALLS_BACK_SECONDS - SETTLE_SECONDS)
    family = [jvm, *descendants(jvm)]
    size, jvm_size = megabytes(family), megabytes([jvm])
    before = _cpu_seconds(jvm)
    time.sleep(seconds)
    return Idle(len(family), size, jvm_size, (_cpu_seconds(jvm) - before) / seconds * 100, after_calls)


def _cpu_seconds(jvm: int) -> float:
    """Of every process, with its ended threads and the children that it has waited for."""
    total = 0.0
    for pid in [jvm, *descendants(jvm)]:
        with suppress(OSError):
            children = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b") ")[2].split()[13:15]
            clock = (~pid << 3) | 2  # What clock_getcpuclockid(3) gives, which Python lacks.
            total += time.clock_gettime(clock) + sum(map(int, children)) / os.sysconf("SC_CLK_TCK")
    return total
