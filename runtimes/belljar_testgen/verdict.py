"""The process in which pytest runs the finished module: first as it is, then backwards and with probes."""

from __future__ import annotations

import contextlib
import importlib
import io
import os
import re
import signal
import sys
from collections.abc import Callable, Iterable, Mapping
from time import monotonic
from typing import Any, NamedTuple

from belljar_testgen import instrument, probes, source
from belljar_testgen.children import Death, in_fork

_SECONDS_FOR_A_TEST = 10


class Exam(NamedTuple):
    root: str
    test_file: str
    source_file: str
    function_name: str | None
    as_configured: bool  # Whether the project's conftest.py and settings apply.
    deadline: float


class Verdict(NamedTuple):
    passed: set[str]
    failures: dict[str, str]
    shares: Mapping[str, frozenset[int]] = {}  # The branches that each passing test takes.
    branches: int = 0
    trouble: str = ""  # Why pytest itself failed.
    shadowing: tuple[str, ...] = ()  # Files at the root that `python -m pytest` would import in place of its own.

    def coverage(self, titles: Iterable[str]) -> float:
        return len({goal for title in titles for goal in self.shares.get(title, ())}) / max(self.branches, 1)


def main(exam: Exam, send: Callable[[object], None]) -> None:
    pytest = importlib.import_module("pytest")
    shadowing = tuple(
        name
        for name in sorted(os.listdir(exam.root))
        if name.removesuffix(".py") in sys.modules.keys() - {*sys.builtin_module_names, "__main__", __package__}
        and (name.endswith(".py") or os.path.isfile(os.path.join(exam.root, name, "__init__.py")))
    )
    for measuring in (False, True):
        verdict = in_fork(lambda: _session(pytest, exam, measuring), exam.deadline - monotonic())  # noqa: B023
        if isinstance(verdict, Death):
            verdict = Verdict(set(), {}, trouble="pytest did not finish" if verdict.is_hang else "pytest crashed")
        send(verdict._replace(shadowing=shadowing))


def _session(pytest: Any, exam: Exam, measuring: bool) -> Verdict:
    tree = source.parse(exam.root, exam.source_file)
    targets = source.select(source.parse(exam.root, exam.source_file), exam.source_file, exam.function_name)
    goals = instrument.on_import(os.path.join(exam.root, exam.source_file), tree) if measuring else None
    recorder = _Recorder(backwards=measuring)
    options = ["-q", "--tb=line", "--maxfail=0"]
    if measuring or not exam.as_configured:
        options.append("--assert=plain")
    if not exam.as_configured:
        options += ["--noconftest", "-c", os.devnull, "--rootdir", exam.root, "-p", "no:cacheprovider"]
    signal.signal(signal.SIGALRM, _time_out)
    with contextlib.redirect_stderr(io.StringIO()) as errors:
        status = pytest.main([*options, exam.test_file], plugins=[recorder])
    complaints = re.findall(r"(?im)^(?:E +)?(.*error.*)", errors.getvalue()) or [f"status {int(status)}"]
    passed = recorder.passed - recorder.failures.keys()
    trouble = recorder.trouble or ("" if status in (0, 1) else complaints[-1])
    if status == 1 and not recorder.failures:
        trouble = trouble or "pytest failed though no test did"
    wanted = {goal for target in targets for goal in goals.of(target)} if goals else set()
    shares = {name: hits & wanted for name, hits in recorder.hits.items()}
    return Verdict(passed, recorder.failures, shares, len(wanted), trouble)


def _time_out(*_: object) -> None:
    raise TimeoutError("the test took too long")


class _Recorder:
    """A pytest plugin."""

    def __init__(self, backwards: bool) -> None:
        self._backwards = backwards
        self.passed: set[str] = set()
        self.failures: dict[str, str] = {}
        self.hits: dict[str, frozenset[int]] = {}
        self.trouble = ""

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        if self._backwards:
            items.reverse()

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self.trouble = _last_line(report)

    def pytest_runtest_logstart(self) -> None:
        probes.hits.clear()
        signal.alarm(_SECONDS_FOR_A_TEST)

    def pytest_runtest_logreport(self, report: Any) -> None:
        name = report.nodeid.rpartition("::")[2]
        if not report.passed:
            self.failures[name] = _last_line(report)
        elif report.when == "call":
            self.passed.add(name)
            self.hits[name] = frozenset(probes.hits)

    def pytest_runtest_logfinish(self) -> None:
        signal.alarm(0)


def _last_line(report: Any) -> str:
    crash = getattr(report.longrepr, "reprcrash", None)
    return str(crash.message if crash else str(report.longrepr).strip().rpartition("\n")[2]).partition("\n")[0]
