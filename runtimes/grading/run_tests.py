"""Runs a job's code and then its tests in one `__main__`, and tells the host how the tests ended: see Harness.java."""

from __future__ import annotations

import builtins
import sys
from builtins import BaseException, SystemExit, compile, exec, isinstance  # noqa: UP029  The code may rebind them.
from os import dup, getpid, read, write

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import TracebackType
    from typing import Any

CODE, TESTS = "/tmp/.main.py", "/tmp/.test.py"


def take(count: int) -> bytes:
    """Unbuffered, since the rest of stdin is the program's."""
    data = b""
    while len(data) < count:
        data += read(0, count - len(data)) or sys.exit(126)
    return data


def become_main() -> dict[str, Any]:
    main = sys.modules["__main__"] = type(sys)("__main__")
    vars(main).update(__builtins__=builtins, __file__=CODE, __cached__=None)
    if sys.version_info < (3, 14):
        main.__annotations__ = {}
    return vars(main)


class Watcher:
    """Hears of failures that raise nothing in the main thread. It waits for each module, as importing is slow."""

    def __init__(self, fail: Callable[[], None]) -> None:
        self.fail = fail
        self.watches = {"unittest.result": self.unittest, "pytest": self.pytest, "threading": self.threading}

    def install(self) -> None:
        sys.meta_path.insert(0, self)
        for name, watch in self.watches.items():
            if name in sys.modules:
                watch(sys.modules[name])

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in self.watches:
            return None
        specs = (finder.find_spec(name, path, target) for finder in sys.meta_path if finder is not self)
        spec: Any = next(filter(None, specs), None)
        if spec and getattr(spec.loader, "name", None) == name:  # A loader that serves no other module.
            load = spec.loader.exec_module
            spec.loader.exec_module = lambda module: load(module) or self.watches[name](module)
        return spec

    def unittest(self, module: Any) -> None:
        module.TestResult.stopTestRun = lambda result: result.wasSuccessful() or self.fail()

    def pytest(self, module: Any) -> None:
        original: Any = getattr(module, "main", None)  # The job may have a file of this name.

        def main(*arguments: Any, **options: Any) -> Any:
            status = original(*arguments, **options)
            if status:
                self.fail()
            return status

        module.main = main

    def threading(self, module: Any) -> None:
        original: Any = getattr(module, "excepthook", None)

        def excepthook(event: Any) -> None:
            stack = places(event.exc_traceback)
            if TESTS in dict(stack) and is_failure(event.exc_value, stack):
                self.fail()
            original(event)

        module.excepthook = excepthook


def places(trace: TracebackType | None) -> list[tuple[str, int]]:
    found = []
    while trace:
        found.append((trace.tb_frame.f_code.co_filename, trace.tb_lineno))
        trace = trace.tb_next
    return found


def is_failure(error: BaseException, stack: list[tuple[str, int]]) -> bool:
    """`pytest.raises` and `pytest.fail` raise no AssertionError."""
    file = stack[-1][0]
    from_pytest = "/_pytest/" in file and error.__class__.__name__ == "Failed"
    return from_pytest or (isinstance(error, AssertionError) and file != CODE)


def is_own_exit(stack: list[tuple[str, int]], tests: bytes) -> bool:
    """Whether the tests asked for this exit in so many words. `solve = sys.exit` must not pass for that."""
    lines = [tests.splitlines()[line - 1].lower() for file, line in stack if file == TESTS]
    others = [file for file, _ in stack if file != TESTS and "_sitebuiltins" not in file]
    awaited = "/asyncio/" not in stack[-1][0] and all("/asyncio/" in file for file in others)
    if others and not awaited:
        return bool(lines) and all(file.endswith("/unittest/main.py") for file in others) and b"main" in lines[-1]
    return bool(lines) and (b"exit" in lines[-1] or b"quit" in lines[-1])


def is_in_last_statement(line: int, tests: bytes) -> bool:
    import ast

    *earlier, last = ast.parse(tests).body
    if earlier and line <= (earlier[-1].end_lineno or 0):
        return line >= last.lineno and any(word in ast.dump(last).lower() for word in ("exit", "quit", "'main'"))
    return True


def judge(error: BaseException, tests: bytes) -> bytes:
    """How the tests ended, if this is an end of theirs."""
    stack = places(error.__traceback__)
    if is_failure(error, stack):
        return b"failed"
    if not isinstance(error, SystemExit) or not is_own_exit(stack, tests):
        return b""
    if error.code not in (None, 0):
        return b"failed"
    return b"passed" if is_in_last_statement(stack[0][1], tests) else b""


def main() -> None:
    head = take(52)
    tests, code = take(int(head[32:42])), take(int(head[42:]))
    for path, source in ((CODE, code), (TESTS, tests)):
        with open(path, "wb") as file:
            file.write(source)
    channel, process, names = dup(2), getpid(), become_main()

    def report(ending: bytes) -> None:
        if ending and getpid() == process:
            write(channel, b"%s:%s\n" % (head[:32], ending))

    testing = False
    Watcher(lambda: report(b"failed" if testing else b"")).install()
    try:
        exec(compile(code, CODE, "exec", dont_inherit=True), names)
        testing = True
        exec(compile(tests, TESTS, "exec", dont_inherit=True), names)
    except BaseException as error:
        error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
        if testing and error.__traceback__:
            report(judge(error, tests))
        if isinstance(error, SystemExit):
            raise
        sys.excepthook(type(error), error, error.__traceback__)
        raise SystemExit(1) from None
    report(b"passed")


main()
