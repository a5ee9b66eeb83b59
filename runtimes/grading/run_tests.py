"""Runs a job's code and then its tests in one `__main__`, and tells the host how the tests ended: see Harness.java.

The host appends a call of `main` with the sources of the modules beside this one. Each is compiled at first need.
"""

from __future__ import annotations

import builtins
import os
import sys
from builtins import BaseException, SystemExit, compile, exec, isinstance  # noqa: UP029  The code may rebind them.
from os import dup, getpid, read, write

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

WATCHED = ("unittest.result", "pytest", "doctest", "threading", "multiprocessing.process")


class Run:
    """What is known of the tests. They call it as `__belljar__`, at the places that marking.py marks."""

    CODE, TESTS, INPUT = "/tmp/.main.py", "/tmp/.test.py", "/tmp/.test.in"

    def __init__(self, tests: bytes, sources: dict[str, str], tell: Callable[[str], None]) -> None:
        self.tests, self.sources, self.tell = tests, sources, tell
        self.builtins = dict(vars(builtins))
        self.modules: dict[str, Any] = {}
        self.testing = self.checked = self.failed = self.used_pytest = False
        self.main = sys.modules["__main__"] = type(sys)("__main__")
        self.names_of_code: dict[str, Any] = {}
        self.marked_files: set[str] = set()
        self.completed: set[str] = set()
        self.raised: set[str] = set()

    def load(self, name: str) -> Any:
        if name not in self.modules:
            module = self.modules[name] = type(sys)(name)
            vars(module)["__builtins__"] = self.builtins
            exec(compile(self.sources[name], f"<{name}>", "exec"), vars(module))
        return self.modules[name]

    def compile(self, source: bytes, path: str) -> Any:
        self.marked_files.add(path)
        return self.load("marking").compile_marked(source, path)

    def check(self) -> None:
        if self.testing and not self.checked:
            self.checked = True
            self.tell("checked")

    def fail(self) -> None:
        if self.testing and not self.failed:
            self.failed = True
            self.tell("failed")

    def caught(self) -> None:
        self.load("endings").note_caught(self)

    def running(self, name: str) -> Any:
        return self.load("defined").Running(self, name, sys._getframe(1).f_locals.get("self"))

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        """Waits for the modules to watch, as importing them is slow. What the tests import of the job is theirs."""
        folder = next(iter(path or ["/tmp"]), "")
        own = self.testing and folder.startswith("/tmp") and os.path.isfile(f"{folder}/{name.rpartition('.')[2]}.py")
        return self.load("watchers").find_spec(self, name, path, name in WATCHED) if own or name in WATCHED else None


def take(count: int) -> bytes:
    data = b""
    while len(data) < count:
        data += read(0, count - len(data)) or sys.exit(126)
    return data


def prepare(sources: dict[str, str]) -> tuple[Run, bytes]:
    head = take(52)
    tests, code = take(int(head[32:42])), take(int(head[42:]))
    for path, source in ((Run.CODE, code), (Run.TESTS, tests)):
        with open(path, "wb") as file:
            file.write(source)
    stdin = os.open(Run.INPUT, os.O_RDONLY | os.O_CREAT, 0o644)
    os.dup2(stdin, 0)
    os.close(stdin)
    channel, process = dup(2), getpid()

    def tell(word: str) -> None:
        if word != "passed" or getpid() == process:
            write(channel, b"%s:%s\n" % (head[:32], word.encode()))

    run = vars(builtins)["__belljar__"] = Run(tests, sources, tell)
    vars(run.main).update(__builtins__=builtins, __file__=Run.CODE, __cached__=None)
    if sys.version_info < (3, 14):
        run.main.__annotations__ = {}
    sys.meta_path.insert(0, run)
    for name in WATCHED:
        if name in sys.modules:
            run.load("watchers").watch(run, name, sys.modules[name])
    return run, code


def main(sources: dict[str, str]) -> None:
    run, code = prepare(sources)
    names = vars(run.main)
    try:
        tests = run.compile(run.tests, Run.TESTS)
        exec(compile(code, Run.CODE, "exec", dont_inherit=True), names)
        run.testing, run.names_of_code = True, names.copy()
        exec(tests, names)
    except BaseException as error:
        while error.__traceback__ and error.__traceback__.tb_frame.f_globals is not names:
            error.__traceback__ = error.__traceback__.tb_next
        if not (run.testing and run.load("endings").is_good_end(run, error)):
            if isinstance(error, SystemExit):
                raise
            sys.excepthook(type(error), error, error.__traceback__)
            raise SystemExit(1) from None
    if not run.failed and (b"test" in run.tests.lower() or b"import *" in run.tests):
        run.load("defined").run_the_rest(run)
    if run.failed:
        raise SystemExit(1)
    run.names_of_code = {}  # The interpreter's end must find the program's files to close.
    run.tell("passed")
