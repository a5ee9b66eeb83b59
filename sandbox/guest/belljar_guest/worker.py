"""The process that will run the code. It is started before the call arrives, and waits at a gate.

The gate is its descriptor 3. The runtime writes a byte there when it is ready, reads the code after a length of four
bytes, and closes it. From then on nothing that this process says is believed.

Freeing a Python's memory takes longer than a short program, so it may announce its exit. It sets the time of its stdout
to the set-up's exit token, in seconds, plus its status, in nanoseconds, and closes its output. It is killed for that,
so it gains nothing over an exit, and no program that it has started knows the token.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import os
import resource
import sys
from contextlib import suppress

from belljar_guest import Unwind, confine, kernel, libraries, processes, wire

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import ModuleType
    from typing import NoReturn

    from belljar_guest.wire import Message

GATE = 3
CANNOT_START = 126

# It may take itself out of sys.modules.
_runtimes: list[ModuleType] = []


def prepare(runtime: str) -> None:
    """Once, before any worker is forked, and after all that is imported beforehand."""
    if runtime and not _runtimes:
        _runtimes.append(sys.modules[runtime])
        _runtimes[0].prepare()


def open_streams(stdin_is_file: bool) -> tuple[tuple[int, int, int], tuple[int, int, int]]:
    """Stdin, stdout and stderr: first the ends that stay outside the process, then its own."""
    if stdin_is_file:
        feed = os.memfd_create("stdin")
        stdin = os.open(f"/proc/self/fd/{feed}", os.O_RDONLY)
    else:
        stdin, feed = os.pipe()
    stdout, stderr = os.pipe(), os.pipe()
    os.set_blocking(stdout[0], False)
    os.set_blocking(stderr[0], False)
    return (feed, stdout[0], stderr[0]), (stdin, stdout[1], stderr[1])


def fork(descriptors: tuple[int, ...], start: Callable[[], object]) -> int:
    """In the supervisor, which closes the descriptors. The child has only those, numbered from 0, and calls `start`."""
    pid = os.fork()
    if pid == 0:
        try:
            processes.stop_watching()
            adopt(descriptors)
            start()
        except Unwind:
            raise
        except BaseException as error:
            with suppress(OSError):  # Nobody listens, and this process must not return to the supervisor's loop.
                os.write(2, f"{error}\n".encode(errors="replace"))
                if len(descriptors) > GATE:
                    wire.Link(GATE, GATE).fail(error)
        os._exit(CANNOT_START)
    for descriptor in set(descriptors):
        os.close(descriptor)
    return pid


def adopt(descriptors: tuple[int, ...]) -> None:
    for number, descriptor in enumerate(descriptors):
        os.dup2(descriptor, number)
        os.set_inheritable(number, True)
    # A supervisor's connection above all: only it may speak to the host.
    kernel.close_all_but(*range(GATE, len(descriptors)))


def become(setup: Message) -> NoReturn:
    """Hands this process, which is confined, to the runtime."""
    enter(setup)
    libraries.reseed()
    # Else /proc/self, and with it /dev/stdin, would be closed to the program.
    kernel.prctl(kernel.PR_SET_DUMPABLE, 1)
    _runtimes[0].start(setup)
    raise wire.GuestError("the runtime returned")


def furnish(setup: Message) -> None:
    """In the supervisor of a lasting sandbox, once it is confined and before any code has run."""
    __import__("hashlib")  # The supervisor must import nothing later, when the code may have replaced it.
    _runtimes[0].furnish(setup)


def help_with(arguments: list[str]) -> NoReturn:
    """Hands a lasting sandbox's new process to the runtime, in place of a program."""
    libraries.reseed()
    _runtimes[0].serve(*arguments)
    os._exit(0)


def enter(setup: Message) -> None:
    os.chdir(setup["workdir"])
    os.environ["PWD"] = setup["workdir"]
    if setup["tunnel"]:
        os.environ.update(setup["tunnel"]["environment"])
    # Node would size its heap by the host's memory, and be killed before it collected any garbage.
    os.environ["NODE_OPTIONS"] = f"--max-old-space-size={setup['memory'] >> 20}"
    if "rlimits" in setup["duties"]:
        # Not RLIMIT_AS: Node reserves far more address space than it ever uses.
        confine.lower_limit(resource.RLIMIT_DATA, setup["memory"])
        confine.lower_limit(resource.RLIMIT_NPROC, setup["processes"])


def find(name: str) -> str:
    if "/" in name:
        return name
    for folder in os.environ["PATH"].split(":"):
        if os.access(f"{folder}/{name}", os.X_OK):
            return f"{folder}/{name}"
    raise wire.GuestError(f"there is no {name} in {os.environ['PATH']}", "interpreter_missing")


def execute(arguments: list[str]) -> NoReturn:
    # Python ignores these, and an exec would pass that on.
    for number in (_signal.SIGPIPE, _signal.SIGXFSZ):
        _signal.signal(number, _signal.SIG_DFL)
    os.execv(arguments[0], arguments)
