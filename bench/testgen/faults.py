"""Runs in a sandbox, on a project: measures how well some tests guard one module. It shares no code with the generator.

Its stdin has `file`, `tests` (paths), `seeds` (how many hash seeds to repeat them under) and `mutmut`.
"""

from __future__ import annotations

import ast
import builtins
import contextlib
import json
import os
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any

PYTEST = ["-q", "--tb=no", "--assert=plain", "-p", "no:cacheprovider", "--continue-on-collection-errors"]
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
SECONDS_FOR_A_FAULT = 10


class Faults:
    """Puts a switch for each fault into the module. As a pytest plugin, it turns each on in a fork of its own."""

    def __init__(self, tree: ast.Module) -> None:
        self.names: list[tuple[str, str]] = []
        self.missed: list[tuple[str, str]] = []
        self.reached: set[int] = set()
        self.active, self.has_failed = -1, False
        vars(builtins)["_fault"] = self.is_on
        for function in [node for node in ast.walk(tree) if isinstance(node, FUNCTIONS)]:
            for node in ast.walk(function):
                if isinstance(node, ast.If) and "_fault(" not in ast.unparse(node.test):
                    on, off = (self.switch("condition", f"line {node.lineno} {each}") for each in (True, False))
                    node.test = ast.parse(f"{on} or (not {off} and ({ast.unparse(node.test)}))", mode="eval").body
        owners: list[Any] = [node for node in tree.body if isinstance(node, ast.ClassDef) and node.name[0] != "_"]
        for owner in (tree, *owners):
            for function in (node for node in owner.body if isinstance(node, FUNCTIONS) and node.name[0] != "_"):
                start = int(ast.get_docstring(function) is not None)
                # A stub, or a function that is such a constant already, has nothing to replace.
                if ast.unparse(function.body[-1]) in ("...", "pass") or len(function.body) == start:
                    continue
                name = f"{getattr(owner, 'name', '')}.{function.name}:{function.lineno}"
                for each in ("None", "True", "False", "0"):
                    if ast.unparse(function.body[start]) != f"return {each}":
                        function.body[start:start] = ast.parse(
                            f"if {self.switch('constant', name)}: return {each}"
                        ).body

    def is_on(self, number: int) -> bool:
        self.reached.add(number)
        return number == self.active

    def switch(self, kind: str, name: str) -> str:
        self.names.append((kind, name))
        return f"_fault({len(self.names) - 1})"

    def fails(self, item: Any) -> bool:
        self.has_failed = False
        item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
        return self.has_failed

    def pytest_runtest_logreport(self, report: Any) -> None:
        self.has_failed = self.has_failed or report.failed

    def pytest_runtestloop(self, session: Any) -> bool:
        passing = []
        for item in session.items:
            self.reached = set()
            passing += [] if self.fails(item) else [(item, set(self.reached))]
        for number, name in enumerate(self.names):
            self.active = number
            pid = os.fork()
            if pid == 0:
                signal.alarm(SECONDS_FOR_A_FAULT)
                resource.setrlimit(resource.RLIMIT_DATA, (400 << 20,) * 2)
                os._exit(any(self.fails(item) for item, reached in passing if self.active in reached))
            self.missed += [name] * (os.waitpid(pid, 0)[1] == 0)
        return True


def python(*arguments: str, **variables: str) -> int:
    return subprocess.run([sys.executable, "-m", *arguments], stdout=sys.stderr, env=os.environ | variables).returncode


def mutmut(file: str, tests: list[str]) -> list[int]:
    """How many of its mutants were caught, and how many there were."""
    folders = "\n  ".join(each for each in sorted(os.listdir()) if each != file.partition("/")[0])
    settings = f"source_paths={file.partition('/')[0]}\nonly_mutate={file}\nalso_copy={folders}\n"
    Path("setup.cfg").write_text(f"[mutmut]\n{settings}pytest_add_cli_args_test_selection=" + "\n  ".join(tests))
    if python("mutmut", "run", "--max-children=1") or python("mutmut", "export-cicd-stats"):
        sys.exit("mutmut failed")
    counts = json.loads(Path("mutants/mutmut-cicd-stats.json").read_text())
    return [counts["total"] - counts["survived"] - counts["no_tests"], counts["total"]]


def main() -> None:
    job = json.load(sys.stdin)
    file, tests = job["file"], job["tests"]
    os.chdir(shutil.copytree(".", "/tmp/judged"))
    sys.path.insert(0, os.getcwd())
    sys.dont_write_bytecode = True
    python("coverage", "run", "--branch", f"--include={file}", "-m", "pytest", *PYTEST, *tests)
    python("coverage", "json", "-q", "-o", "coverage.json")
    regions = json.loads(Path("coverage.json").read_text())["files"][file]["functions"]
    own = [region["summary"] for name, region in regions.items() if name]
    shares = {"branches": [sum(each[key] for each in own) for key in ("covered_branches", "num_branches")]}
    statuses = [python("pytest", *PYTEST, *tests, PYTHONHASHSEED=str(100 + seed)) for seed in range(job["seeds"])]
    shares["runs"] = [statuses.count(0), len(statuses)]
    shares["mutmut"] = mutmut(file, tests) if job["mutmut"] else [0, 0]
    tree = ast.parse(Path(file).read_text())
    faults = Faults(tree)
    Path(file).write_text(ast.unparse(tree))
    with contextlib.redirect_stdout(sys.stderr):
        if __import__("pytest").main([*PYTEST, "-s", *tests], plugins=[faults]) not in (0, 1):
            sys.exit("pytest could not run the tests")
    for kind in ("constant", "condition"):
        every, missed = ({name for each, name in names if each == kind} for names in (faults.names, faults.missed))
        shares[kind] = [len(every - missed), len(every)]
    print(json.dumps({"shares": shares, "missed": [name for _, name in dict.fromkeys(faults.missed)]}))


if __name__ == "__main__":
    main()
