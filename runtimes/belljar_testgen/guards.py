"""Stops a call that does what no test should. This keeps tests harmless and repeatable; the sandbox is the wall."""

from __future__ import annotations

import io
import os
import resource
import signal
import sys
from typing import Any, NoReturn

from belljar_testgen.probes import Exhausted
from belljar_testgen.source import DEEP_TREES

HANGS = "hangs, or does not finish in time"
WANTS_FOLDER = "uses files in the working directory"
READS_STDIN = "reads standard input"
SPARE_MEMORY = 256 << 20
_SECONDS_TO_IMPORT = 20
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_REFUSED = {
    **dict.fromkeys(
        ("subprocess.Popen", "os.system", "os.exec", "os.fork", "os.forkpty", "os.posix_spawn", "webbrowser.open"),
        "starts another process",
    ),
    **dict.fromkeys(
        ("socket.connect", "socket.bind", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"),
        "uses the network",
    ),
    **dict.fromkeys(("os.kill", "os.killpg", "signal.pthread_kill"), "sends a signal"),
    **dict.fromkeys(("os.putenv", "os.unsetenv"), "changes the environment"),
    "os.chdir": "changes the working directory",
    "socket.gethostname": "depends on the machine's name",
    "builtins.breakpoint": "starts the debugger",
}
# How many of the event's first arguments are paths.
_CHANGING = {
    **dict.fromkeys(("os.remove", "os.rmdir", "os.mkdir", "os.chmod", "os.chown", "os.truncate", "os.utime"), 1),
    **dict.fromkeys(("os.rename", "os.link", "os.symlink", "shutil.move"), 2),
    "shutil.rmtree": 1,
    "sqlite3.connect": 1,
}


class Stopped(BaseException):
    pass


class Guards:
    """`fault` says why the call was stopped, even if the code caught the exception."""

    def __init__(self, root: str, scratch: str, temporary: str) -> None:
        self.fault = ""
        self._watching = self._has_imported = False
        self._sought: set[str] = set()
        self._waits = 0
        self._usual_depth = sys.getrecursionlimit()
        sys.setrecursionlimit(max(DEEP_TREES, self._usual_depth))
        self._root = root
        self._writable = (scratch + "/", temporary + "/", "/dev/null/")
        folders = (root, sys.prefix, sys.base_prefix, "/usr", "/etc/localtime", "/dev/urandom", *sys.path)
        self._readable = (*self._writable, *(os.path.join(folder, "") for folder in folders if folder))
        self.stdin = _Stdin(self)
        sys.argv = _Arguments(self, sys.argv)
        sys.addaudithook(self._audit)
        for name in ("_exit", "abort"):
            setattr(os, name, lambda *_, name=name: self.stop(f"exits the process with os.{name}"))
        for number in (signal.SIGVTALRM, signal.SIGALRM):
            signal.signal(number, self._interrupt)
        signal.signal(signal.SIGPROF, signal.SIG_DFL)

    def watch(self, seconds: float) -> None:
        self.fault = ""
        self._watching = True
        self._waits = _waits()
        sys.setrecursionlimit(self._usual_depth)
        _set_timers(seconds)

    def rest(self) -> None:
        self._watching = False
        _set_timers(0)
        sys.setrecursionlimit(max(DEEP_TREES, self._usual_depth))
        if self._has_imported:
            self._has_imported = False
            limit_memory()

    def stop(self, fault: str) -> NoReturn:
        self.fault = self.fault or fault
        raise Stopped

    def stop_if_watching(self, fault: str) -> None:
        if self._watching:
            self.stop(fault)

    def _interrupt(self, number: int, _: object) -> None:
        if self._watching and number == signal.SIGALRM and _waits() == self._waits:
            # The call has waited for nothing but its turn on a busy machine.
            signal.setitimer(signal.ITIMER_REAL, 1)
        elif self._watching:
            self.fault = self.fault or HANGS
            raise Exhausted

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if not self._watching:
            return
        if event == "import" and arguments[0] not in self._sought:
            # A library that loads late needs time and memory which the call itself does not get.
            self._has_imported = True
            self._sought.add(arguments[0])
            resource.setrlimit(resource.RLIMIT_AS, (resource.getrlimit(resource.RLIMIT_AS)[1],) * 2)
            _set_timers(_SECONDS_TO_IMPORT)
        elif event == "open":
            if arguments[0] == 0:
                self.stop(READS_STDIN)
            self._check(arguments[0], changing=bool(arguments[2] & _WRITING))
        elif event in ("os.listdir", "os.scandir"):
            self._check(arguments[0] or ".", changing=False)
        elif event in _CHANGING:
            for path in arguments[: _CHANGING[event]]:
                self._check(path, changing=path != ":memory:")
        elif event in _REFUSED and not _is_importing() and arguments[:1] != (b"PYTEST_CURRENT_TEST",):
            self.stop(_REFUSED[event])

    def _check(self, path: Any, changing: bool) -> None:
        if not isinstance(path, (str, bytes, os.PathLike)):
            return
        name = os.fsdecode(path)
        whole = os.path.join(os.path.abspath(name), "")
        # What the root holds changes as soon as the tests are saved there.
        is_root = whole == os.path.join(self._root, "")
        if (whole.startswith(self._writable if changing else self._readable) and not is_root) or _is_importing():
            return
        if not os.path.isabs(name) and os.getcwd() == self._root:
            self.stop(WANTS_FOLDER)
        self.stop(f"{'changes' if changing else 'reads'} files outside a temporary folder")


def limit_memory() -> None:
    """A call that eats memory gets MemoryError, well before the sandbox would be killed."""
    with open("/proc/self/statm") as file:
        limit = int(file.read().split()[0]) * resource.getpagesize() + SPARE_MEMORY
    if "numpy" in sys.modules:
        limit += 2 * SPARE_MEMORY  # Its linear algebra maps large buffers on first use.
    hard = resource.getrlimit(resource.RLIMIT_AS)[1]
    resource.setrlimit(resource.RLIMIT_AS, (limit if hard == resource.RLIM_INFINITY else min(limit, hard), hard))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (16 << 20, resource.getrlimit(resource.RLIMIT_FSIZE)[1]))


def _set_timers(seconds: float) -> None:
    """For code that computes, code that waits, and C code that no handler can interrupt, which the kernel ends."""
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds, seconds)
    signal.setitimer(signal.ITIMER_REAL, seconds and 1 + 2 * seconds)
    signal.setitimer(signal.ITIMER_PROF, seconds and 0.4 + 1.5 * seconds)


def _waits() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_nvcsw


def _is_importing() -> bool:
    frame: Any = sys._getframe()
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        frame = frame.f_back
    return frame is not None


class _Stdin(io.StringIO):
    def __init__(self, guards: Guards) -> None:
        super().__init__()
        self._guards = guards

    def read(self, *_: object) -> NoReturn:
        self._guards.stop(READS_STDIN)

    readline = readlines = __next__ = fileno = read

    @property
    def buffer(self) -> Any:
        return self


class _Arguments(list[str]):
    """Under pytest these would be pytest's own, and differ from one run to the next."""

    def __init__(self, guards: Guards, arguments: list[str]) -> None:
        super().__init__(arguments)
        self._guards = guards

    def __len__(self) -> int:
        self._guards.stop_if_watching("reads the command line")
        return super().__len__()

    def __getitem__(self, index: Any) -> Any:
        if index != 0:
            self._guards.stop_if_watching("reads the command line")
        return super().__getitem__(index)

    def __contains__(self, item: object) -> bool:
        return bool(len(self)) and super().__contains__(item)
