"""Has pytest run the tests where they are, in `__main__`. It would else import their file anew, without the code."""

from __future__ import annotations

import inspect
import os
import sys

import pytest  # type: ignore[import-not-found]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from defined import Tests
    from run_tests import Run

NO_TESTS = 5


def run_only(run: Run, tests: Tests) -> None:
    # Its report goes to stderr, since stdout may be compared.
    plugin = Plugin(run, tests)
    sys.stdout = sys.stderr
    start(run, [run.TESTS, "-q", "--capture=no", "--assert=plain", "--tb=short", "-p", "no:cacheprovider"], [plugin])


def run_as_asked(run: Run, args: Any, plugins: Any) -> Any:
    """For `pytest.main()`. The file that it names for the tests is `__file__`, or the one that they once lay in."""
    tests = run.load("defined").defined(run)
    arguments = [os.fspath(each) for each in args or ()]
    if tests:
        run.used_pytest = True
        arguments = [each for each in arguments if not names_the_tests(run, each)]
        folder = ["."] if len(arguments) == len(args or ()) and not any(map(os.path.exists, arguments)) else []
        arguments += [*folder, run.TESTS]
    return start(run, arguments, [*(plugins or ()), Plugin(run, tests)])


def names_the_tests(run: Run, argument: str) -> bool:
    path = argument.partition("::")[0]
    return path.endswith(".py") and (os.path.abspath(path) == run.CODE or not os.path.exists(path))


def start(run: Run, arguments: list[str], plugins: list[Any]) -> Any:
    status = run.modules["pytest.main"](arguments, plugins)
    if status not in (0, NO_TESTS):
        run.fail()
    return status


class Plugin:
    def __init__(self, run: Run, tests: Tests) -> None:
        self.run, self.tests, self.stdout = run, tests, sys.stdout

    def pytest_sessionstart(self) -> None:
        if sys.stdout is sys.stderr:
            sys.stdout = self.stdout

    def pytest_pycollect_makemodule(self, module_path: Any, parent: Any) -> Any:
        if str(module_path) != self.run.TESTS:
            return None
        main = self.run.main

        class Loaded(pytest.Module):  # type: ignore[misc]
            def _getobj(self) -> Any:
                return main

        return Loaded.from_parent(parent, path=module_path)

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        def is_wanted(item: Any) -> bool:
            classes = [node.name for node in item.listchain() if isinstance(node, pytest.Class)]
            name = ".".join([*classes, getattr(item, "originalname", item.name)])
            return str(item.path) != self.run.TESTS or name in self.tests

        items[:] = filter(is_wanted, items)

    def pytest_pyfunc_call(self, pyfuncitem: Any) -> bool | None:
        """Without a plugin, pytest refuses a coroutine function."""
        if not inspect.iscoroutinefunction(pyfuncitem.obj):
            return None
        wanted = inspect.signature(pyfuncitem.obj).parameters
        given = {name: value for name, value in pyfuncitem.funcargs.items() if name in wanted}
        self.run.load("defined").finish(pyfuncitem.obj(**given))
        return True

    def pytest_runtest_makereport(self, item: Any, call: Any) -> None:
        if call.when == "call" and call.excinfo is None and str(item.path) not in self.run.marked_files:
            self.run.check()
