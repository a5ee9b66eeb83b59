"""Hears of the checks and failures that frameworks, threads and child processes keep to themselves."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from run_tests import Run


def find_spec(run: Run, name: str, path: Any, watched: bool) -> Any:
    """The module as it would be found, to be watched once it has loaded, or else to have its checks marked."""
    finders = [finder for finder in sys.meta_path if finder is not run and hasattr(finder, "find_spec")]
    spec: Any = next(filter(None, (finder.find_spec(name, path) for finder in finders)), None)
    if spec and getattr(spec.loader, "name", None) == name:  # A loader that serves no other module.
        load = spec.loader.exec_module

        def load_and_watch(module: Any) -> None:
            load(module)
            watch(run, name, module)

        if watched:
            spec.loader.exec_module = load_and_watch
        elif spec.origin.startswith("/tmp/"):
            spec.loader.source_to_code = lambda source, file, *_, **__: run.compile(source, file)
    return spec


def watch(run: Run, name: str, module: Any) -> None:
    try:
        WATCHES[name](run, module)
    except AttributeError:
        pass  # The job has a file of this name.


def watch_unittest(run: Run, module: Any) -> None:
    def add_success(_: Any, test: Any) -> None:
        method = getattr(test, getattr(test, "_testMethodName", ""), None)
        if getattr(getattr(method, "__code__", None), "co_filename", None) not in run.marked_files:
            run.check()

    module.TestResult.addSuccess = add_success
    module.TestResult.stopTestRun = lambda result: None if result.wasSuccessful() else run.fail()


def watch_pytest(run: Run, module: Any) -> None:
    original = run.modules["pytest.main"] = module.main

    def main(args: Any = None, plugins: Any = None) -> Any:
        if not run.testing:
            return original(args, plugins)
        return run.load("under_pytest").run_as_asked(run, args, plugins)

    module.main = main


def watch_doctest(run: Run, module: Any) -> None:
    original = module.DocTestRunner.run

    def run_examples(*arguments: Any, **options: Any) -> Any:
        result = original(*arguments, **options)
        if result.attempted > getattr(result, "skipped", 0):
            run.check()
        if result.failed:
            run.fail()
        return result

    module.DocTestRunner.run = run_examples


def watch_threading(run: Run, module: Any) -> None:
    original = module.excepthook

    def excepthook(event: Any) -> None:
        run.load("endings").note_elsewhere(run, event.exc_value)
        original(event)

    module.excepthook = excepthook


def watch_processes(run: Run, module: Any) -> None:
    original = module.BaseProcess.run

    def run_target(process: Any) -> None:
        try:
            original(process)
        except BaseException as error:
            run.load("endings").note_elsewhere(run, error)
            raise

    module.BaseProcess.run = run_target


WATCHES = {
    "unittest.result": watch_unittest,
    "pytest": watch_pytest,
    "doctest": watch_doctest,
    "threading": watch_threading,
    "multiprocessing.process": watch_processes,
}
