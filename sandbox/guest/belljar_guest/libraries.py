"""Imports numpy and its like into a template, and keeps its forks from sharing what they should not."""

from __future__ import annotations

import os
import sys
import time

from belljar_guest import confine, kernel
from belljar_guest.wire import GuestError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

HOME_OPTIONS = "size=64m,nr_inodes=4096"
THREAD_PATIENCE_SECONDS = 1.0
# pandas imports pyarrow, whose allocator would start a thread that cannot be stopped.
ARROW_ALLOCATOR = "JE_ARROW_MALLOC_CONF"


def load(libraries: list[list[str]], passed: Callable[[], None]) -> None:
    """Calls `passed` after each library. After an error the host starts another template, without that library."""
    home = os.environ["HOME"]
    # matplotlib refuses to load without a folder to write to. It is gone again before the first sandbox is forked.
    confine.mount("tmpfs", home, "tmpfs", kernel.MS_NOSUID | kernel.MS_NODEV, HOME_OPTIONS)
    os.environ[ARROW_ALLOCATOR] = "background_thread:false"
    before = _shared_with_forks()
    for modules in libraries:
        for name in modules:
            __import__(name)
        _await_one_thread()
        if shared := _shared_with_forks() - before:
            raise GuestError(f"after importing {modules[0]}, every sandbox would share {sorted(shared)}")
        passed()
    del os.environ[ARROW_ALLOCATOR]
    kernel.detach(home)


def reseed() -> None:
    """In a worker. Python's own generator reseeds itself after a fork; numpy's does not."""
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed()


def _await_one_thread() -> None:
    # OpenBLAS ends its threads before a fork, and starts them again when it is next used.
    child = os.fork() or os._exit(0)
    os.waitpid(child, 0)
    deadline = time.monotonic() + THREAD_PATIENCE_SECONDS
    while len(os.listdir("/proc/self/task")) > 1:
        if time.monotonic() > deadline:
            raise GuestError("a library has left a thread, whose locks a fork would inherit")
        time.sleep(0.01)


def _shared_with_forks() -> set[str]:
    """Descriptors, writable shared memory and other processes."""
    mappings = [line.split() for line in kernel.read_file("/proc/self/maps").decode(errors="replace").splitlines()]
    return {
        *(f"descriptor {number}" for number in os.listdir("/proc/self/fd")),
        *(f"memory at {place}" for place, access, *_ in mappings if "w" in access and "s" in access),
        *(f"process {pid}" for pid in os.listdir("/proc") if pid.isdigit()),
    }
