"""Starts the processes in which the user's code runs, and ends them on time."""

from __future__ import annotations

import contextlib
import os
import pickle
import select
import signal
import sys
import traceback
from collections.abc import Callable
from time import monotonic
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")
# The user's code is given stand-ins for these.
_exit, _kill = os._exit, os.kill
# Byte code is kept for this package alone, since it is imported several times over.
_START = """import sys
sys.path[0] = sys.argv[1]
sys.dont_write_bytecode = False
from belljar_testgen.{} import main
from belljar_testgen.children import serve
sys.dont_write_bytecode = True
del sys.path[0]
serve(main, sys.argv[2])"""


class Death(NamedTuple):
    """A fork gave no answer."""

    status: int  # Negative for a signal.
    error: str = ""

    @property
    def is_hang(self) -> bool:
        return self.status in (-signal.SIGKILL, -signal.SIGPROF)


def in_fork(work: Callable[[], T], seconds: float) -> T | Death:
    reading, writing = os.pipe()
    pid = os.fork()
    if pid == 0:
        try:
            answer = _answer(work)
            with open(writing, "wb") as pipe:
                pipe.write(len(answer).to_bytes(8, "big") + answer)
        finally:
            _exit(1)
    os.close(writing)
    received = bytearray()
    deadline = monotonic() + seconds
    complete = False
    while not complete and select.select([reading], [], [], max(deadline - monotonic(), 0))[0]:
        chunk = os.read(reading, 1 << 16)
        if not chunk:
            break
        received += chunk
        complete = len(received) == 8 + int.from_bytes(received[:8], "big")
    os.close(reading)
    _kill(pid, signal.SIGKILL)
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    result: T | Death = pickle.loads(received[8:]) if complete else Death(status)
    return result


def _answer(work: Callable[[], object]) -> bytes:
    try:
        return pickle.dumps(work())
    except BaseException as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        return pickle.dumps(Death(1, f"{error!r} at {os.path.basename(place.filename)}:{place.lineno}"))


def in_new_python(module: str, order: object, folder: str, deadline: float, variables: dict[str, str]) -> list[Any]:
    """Calls the module's `main(order, send)`, and returns what it had sent by its end or by the deadline."""
    import subprocess

    path = os.path.join(folder, "messages")
    with open(path + ".order", "wb") as file:
        pickle.dump(order, file)
    home = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    with open(path, "w+b") as answers:
        child = subprocess.Popen(
            [sys.executable, "-c", _START.format(module), home, path],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={**os.environ, **variables},
            start_new_session=True,
        )
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(max(deadline - monotonic(), 0))
        with contextlib.suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
        child.wait()
        messages = []
        with contextlib.suppress(EOFError, pickle.UnpicklingError):
            while True:
                messages.append(pickle.load(answers))
        return messages


def serve(main: Callable[[Any, Callable[[object], None]], None], path: str) -> None:
    """The other end of `in_new_python`."""
    with open(path + ".order", "rb") as file:
        order = pickle.load(file)

    def send(message: object) -> None:
        with open(path, "ab") as answers:
            answers.write(pickle.dumps(message))

    del sys.argv[1:]
    try:
        main(order, send)
    finally:
        # Neither the threads nor the exit handlers of the user's code are waited for.
        _exit(0)
