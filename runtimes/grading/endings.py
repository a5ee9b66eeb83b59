"""Tells what an exception means for the tests: a failure, a crash, or their own way to end."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from run_tests import Run

NO_TESTS = 5


def places(error: BaseException) -> list[tuple[str, int]]:
    found, trace = [], error.__traceback__
    while trace:
        found.append((trace.tb_frame.f_code.co_filename, trace.tb_lineno))
        trace = trace.tb_next
    return found


def is_outcome(error: BaseException, name: str) -> bool:
    """`pytest.raises`, `pytest.fail` and `pytest.skip` raise classes of pytest's own."""
    return type(error).__name__ == name and "/_pytest/" in places(error)[-1][0]


def is_failure(run: Run, error: BaseException) -> bool:
    return is_outcome(error, "Failed") or (isinstance(error, AssertionError) and places(error)[-1][0] != run.CODE)


def note_elsewhere(run: Run, error: BaseException) -> None:
    """For an exception that ends another thread or process."""
    if run.TESTS in dict(places(error)) and is_failure(run, error):
        run.fail()


def note_caught(run: Run) -> None:
    """For an exception that the tests only print. It fails them if it is a check's, or kept a check from its end."""
    error = sys.exc_info()[1]
    if error is not None:
        lines = run.tests.splitlines()
        in_check = any(b"assert" in lines[line - 1] for file, line in places(error) if file == run.TESTS)
        if in_check or is_failure(run, error):
            run.fail()


def is_good_end(run: Run, error: BaseException) -> bool:
    """Whether the tests' top level has ended well by this exception. Any failure is reported."""
    stack = places(error)
    if not stack:
        return False
    if isinstance(error, ModuleNotFoundError) and error.name == "pytest" and stack[-1][0] == run.TESTS:
        run.tell("needs_pytest")
    elif is_failure(run, error):
        run.fail()
    elif isinstance(error, SystemExit) and is_own_exit(run, stack):
        found_none = error.code == NO_TESTS and stack[-1][0].endswith("/unittest/main.py")
        if error.code in (None, 0) or found_none:
            return is_at_end(stack[0][1], run.tests)
        run.fail()
    return False


def is_own_exit(run: Run, stack: list[tuple[str, int]]) -> bool:
    """Whether the tests asked for this exit in so many words. `solve = sys.exit` must not pass for that."""
    lines = [run.tests.splitlines()[line - 1].lower() for file, line in stack if file == run.TESTS]
    others = [file for file, _ in stack if file != run.TESTS and "_sitebuiltins" not in file]
    awaited = "/asyncio/" not in stack[-1][0] and all("/asyncio/" in file for file in others)
    if others and not awaited:
        return bool(lines) and all(file.endswith("/unittest/main.py") for file in others) and b"main" in lines[-1]
    return bool(lines) and (b"exit" in lines[-1] or b"quit" in lines[-1])


def is_at_end(line: int, tests: bytes) -> bool:
    """Whether the exit on this line left nothing undone but printing."""
    import ast

    *earlier, last = ast.parse(tests).body
    while earlier and last.lineno > line and ast.dump(last).startswith("Expr(value=Call(func=Name(id='print'"):
        last = earlier.pop()
    if earlier and line <= (earlier[-1].end_lineno or 0):
        return line >= last.lineno and any(word in ast.dump(last).lower() for word in ("exit", "quit", "'main'"))
    return True
