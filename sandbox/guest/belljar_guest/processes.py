"""How PID 1 stops, watches and kills the other processes of its sandbox. All that it knows comes from the kernel."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import os
import select
import time
from contextlib import suppress

from belljar_guest import kernel

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterator

    from belljar_guest.wire import Message

ALL_CHILDREN = 0x40000000  # __WALL: also those cloned to send no SIGCHLD.
# A parent in vfork cannot stop until its child goes on. One that has been blocked for this long is taken for such.
BLOCKED_SECONDS = 0.05
_IS_STOPPED = os.WSTOPPED | os.WNOHANG | os.WNOWAIT
_SCHEDULER_CLOCK = 2


def watch_only_for_children() -> int:
    """Returns a descriptor that is readable once a child has ended or stopped.

    The kernel keeps from PID 1 every signal sent from inside that it has no handler for, so Python's own goes.
    """
    _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
    source, sink = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    _signal.set_wakeup_fd(sink, warn_on_full_buffer=False)
    _signal.signal(_signal.SIGCHLD, lambda *_: None)
    return source


def stop_watching() -> None:
    _signal.set_wakeup_fd(-1)
    _signal.signal(_signal.SIGCHLD, _signal.SIG_DFL)


def others() -> set[int]:
    return {int(name) for name in os.listdir("/proc") if name.isdigit()} - {1}


def signal(pid: int, number: int) -> bool:
    """False if there is no such process. The id -1 stands for every other one, and no fork can slip past that."""
    with suppress(ProcessLookupError):
        os.kill(pid, number)
        return True
    return False


def describe_exit(status: int) -> Message:
    number = os.WTERMSIG(status) if os.WIFSIGNALED(status) else 0
    return {"status": 0 if number else os.WEXITSTATUS(status), "signal": number}


def has_one_thread(pid: int) -> bool:
    try:
        return len(os.listdir(f"/proc/{pid}/task")) == 1
    except OSError:
        return False


def cpu_seconds(pid: int) -> float:
    try:
        return time.clock_gettime(~pid << 3 | _SCHEDULER_CLOCK)
    except OSError:
        return 0.0


class Processes:
    def __init__(self, child_signals: int) -> None:
        self.child_signals = child_signals
        # The wait status of each process that is followed, or None while it lives.
        self.statuses: dict[int, int | None] = {}
        # Killed, so they run no more, but still giving back their memory. Nobody need wait for that.
        self.dying: set[int] = set()
        # Every process of a sandbox descends from its PID 1, so this holds while that has no child.
        self.is_empty = True

    def follow(self, pid: int) -> None:
        self.statuses[pid], self.is_empty = None, False

    def kill(self, pid: int) -> None:
        signal(pid, _signal.SIGKILL)
        with suppress(ChildProcessError):  # We would not learn of the end of another's child.
            os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
            self.dying.add(pid)

    def reap(self) -> None:
        with suppress(BlockingIOError):
            os.read(self.child_signals, 1 << 16)
        try:
            while (ended := os.waitpid(-1, os.WNOHANG | ALL_CHILDREN))[0]:
                self.dying.discard(ended[0])
                # A later process may be given the same number.
                if self.statuses.get(ended[0], 0) is None:
                    self.statuses[ended[0]] = ended[1]
        except ChildProcessError:
            self.is_empty = True

    def stop_all(self, patience: float, own: Collection[int]) -> set[int] | None:
        """Returns the processes once every thread of each is stopped, or None if they keep waking."""
        start = time.monotonic()
        confirmed = None
        signal(-1, _signal.SIGSTOP)
        while (waited := time.monotonic() - start) < patience:
            self.reap()
            late = waited > BLOCKED_SECONDS
            # It is cheaper to wait for our own children than to list all again and again.
            if not late and any(self.statuses.get(pid, 0) is None and not _is_stopped(pid, late) for pid in own):
                self._pause()
                continue
            present = others() - self.dying
            if all(_is_stopped(pid, late) for pid in present if late or pid not in own):
                # As its last act, one of them may have woken another that had been looked at already.
                if present == confirmed or present.issubset(own):
                    return present
                confirmed = present
            else:
                confirmed = None
                self._pause()
                signal(-1, _signal.SIGSTOP)
        return None

    def kill_all_but(self, spared: Collection[int], patience: float) -> bool:
        deadline = time.monotonic() + patience
        while time.monotonic() < deadline:
            # A stopped process cannot fork while we go through the list.
            signal(-1, _signal.SIGSTOP if spared else _signal.SIGKILL)
            self.reap()
            doomed = others().difference(spared)
            if not doomed:
                return True
            for pid in doomed:
                signal(pid, _signal.SIGKILL)
            self._pause()
        return False

    def await_the_dying(self, patience: float) -> None:
        deadline = time.monotonic() + patience
        self.reap()
        while self.dying and time.monotonic() < deadline:
            self._pause()
            self.reap()

    def _pause(self) -> None:
        select.select([self.child_signals], [], [], 0.001)


def _is_stopped(pid: int, or_blocked: bool) -> bool:
    with suppress(ChildProcessError):
        if os.waitid(os.P_PID, pid, _IS_STOPPED):
            return True
        if not or_blocked:
            return False
    return all(state in (b"TZXD" if or_blocked else b"TZX") for state in states(pid))


def states(pid: int) -> Iterator[bytes]:
    """The letter for each of its threads. There is none once it has ended."""
    with suppress(OSError):
        for task in os.listdir(f"/proc/{pid}/task"):
            yield from stat(f"/proc/{pid}/task/{task}")[:1]


def stat(folder: str) -> list[bytes]:
    """The fields that follow the name, which is the program's to choose."""
    try:
        return kernel.read_file(f"{folder}/stat").rpartition(b") ")[2].split()
    except OSError:
        return []
