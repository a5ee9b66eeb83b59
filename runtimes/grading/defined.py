"""Runs the tests that were defined in pytest's or unittest's style, and that nothing has run to their end."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from run_tests import Run

    # By name, as "test_add" or "TestAdd.test_zero": the class, if there is one, and the function.
    Tests = dict[str, tuple[Any, Any]]


class Running:
    """Surrounds the body of each test function."""

    def __init__(self, run: Run, name: str, instance: object) -> None:
        self.run = run
        self.name = name if instance is None else f"{type(instance).__qualname__}.{name}"

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        (self.run.raised if kind else self.run.completed).add(self.name)
        # Only the tests may skip themselves.
        skips = type(error).__name__ in ("SkipTest", "Skipped", "XFailed")
        if skips and self.run.CODE in dict(self.run.load("endings").places(error)):
            self.run.fail()


def run_the_rest(run: Run) -> None:
    tests = pending(run)
    if not tests:
        return
    fixtures = any(needs_arguments(*test) for test in tests.values())
    if fixtures or "pytest" in sys.modules or (os.path.exists("/tmp/conftest.py") and has_pytest()):
        if has_pytest():
            run.load("under_pytest").run_only(run, tests)
        else:
            run.tell("needs_pytest")
        return
    cases = [(owner, name) for name, (owner, _) in tests.items() if is_test_case(owner)]
    attempt(run, lambda: run_plain(run, {name: test for name, test in tests.items() if not is_test_case(test[0])}))
    if cases:
        unittest = sys.modules["unittest"]
        unittest.TextTestRunner().run(unittest.TestSuite(owner(name.rpartition(".")[2]) for owner, name in cases))


def has_pytest() -> bool:
    try:
        __import__("pytest")
    except ImportError:
        return False
    return True


def pending(run: Run) -> Tests:
    def is_done(name: str, owner: Any, function: Any) -> bool:
        if hasattr(function, "pytestmark") and not run.used_pytest:
            return False  # A call by hand has left out its parameters.
        if needs_arguments(owner, function):  # It is a helper if anything calls it.
            return name in run.completed or name in called
        return name in run.completed and name not in run.raised

    tests = defined(run)
    called = {name for _, test in tests.values() if hasattr(test, "__code__") for name in test.__code__.co_names}
    return {name: test for name, test in tests.items() if not is_done(name, *test)}


def defined(run: Run) -> Tests:
    """The code's own functions are no tests, even if they are named so."""
    tests: Tests = {}
    for name, value in list(vars(run.main).items()):
        is_function = name.startswith("test") and hasattr(value, "__code__")
        if value is run.names_of_code.get(name) or not (is_function or is_test_class(name, value)):
            continue
        if belongs_to_tests(run, value) and not hasattr(value, "_pytestfixturefunction"):
            tests.update({name: (None, value)} if is_function else of_class(name, value))
    return tests


def of_class(name: str, owner: Any) -> Tests:
    tests = {f"{name}.{method}": (owner, getattr(owner, method)) for method in methods(owner)}
    for inner, value in vars(owner).items():
        if is_test_class(inner, value):
            tests.update(of_class(f"{name}.{inner}", value))
    return tests


def is_test_class(name: str, value: Any) -> bool:
    return isinstance(value, type) and (name.startswith("Test") or is_test_case(value))


def belongs_to_tests(run: Run, value: Any) -> bool:
    home = str(getattr(value, "__module__", ""))
    imported = "test" in home and getattr(sys.modules.get(home), "__file__", None) in run.marked_files
    return (home == "__main__" or imported) and bool(getattr(value, "__test__", True))


def methods(owner: Any) -> list[str]:
    if is_test_case(owner):
        names: list[str] = sys.modules["unittest"].defaultTestLoader.getTestCaseNames(owner)
        return names or ["runTest"] * hasattr(owner, "runTest")
    every = dict.fromkeys(name for base in reversed(owner.__mro__) for name in vars(base))
    found = [name for name in every if name.startswith("test") and hasattr(getattr(owner, name), "__code__")]
    return found if owner.__init__ is object.__init__ else []


def is_test_case(owner: Any) -> bool:
    return isinstance(owner, type) and issubclass(owner, getattr(sys.modules.get("unittest"), "TestCase", ()))


def needs_arguments(owner: Any, function: Any) -> bool:
    given = len(getattr(function, "patchings", ())) + (owner is not None)
    while hasattr(function, "__wrapped__"):
        function = function.__wrapped__
    code = getattr(function, "__code__", None)
    return not is_test_case(owner) and code is not None and code.co_argcount - len(function.__defaults__ or ()) > given


def run_plain(run: Run, tests: Tests) -> None:
    """As pytest would, which takes longer to start than most jobs take, and which the image may lack."""

    def run_one(name: str, owner: Any) -> None:
        holder = owner() if owner else run.main
        test = getattr(holder, name.rpartition(".")[2])
        attempt(run, lambda: between(holder, "method" if owner else "function", test, lambda: finish(test())))

    def run_owned(owner: Any) -> None:
        for name in [name for name, test in tests.items() if test[0] is owner]:
            run_one(name, owner)

    def run_all() -> None:
        for owner in dict.fromkeys(owner for owner, _ in tests.values()):
            between(owner, "class", owner, lambda: run_owned(owner))  # noqa: B023  It is called at once.

    if tests:
        between(run.main, "module", run.main, run_all)


def between(holder: Any, scope: str, subject: Any, action: Callable[[], None]) -> None:
    def call(step: str) -> None:
        hook = getattr(holder, f"{step}_{scope}", None)
        if hook:
            hook(*[subject][: hook.__code__.co_argcount - hasattr(hook, "__self__")])

    call("setup")
    try:
        action()
    finally:
        call("teardown")


def finish(result: Any) -> None:
    if hasattr(result, "__await__"):
        import asyncio

        asyncio.run(result)
    elif hasattr(result, "gi_code"):
        raise TypeError("A test cannot yield")


def attempt(run: Run, action: Callable[[], None]) -> None:
    try:
        action()
    except BaseException as error:
        if type(error).__name__ != "SkipTest":
            run.fail()
            trace = error.__traceback__
            while trace and trace.tb_frame.f_globals is globals():
                trace = trace.tb_next
            sys.__excepthook__(type(error), error.with_traceback(trace), trace)
