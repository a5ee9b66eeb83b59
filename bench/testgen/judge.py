"""Runs in a sandbox: pytest on a module of tests, and coverage.py on the function that they are for.

Its stdin has `source`, `function`, `tests`, `skip` (names of tests) and `correct`, which asks for the coverage.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

# It notes what each call of a test returns, whether or not the test looks. A function's own calls go round it.
CONFTEST = """
import hashlib, os, re, solution

original = getattr(solution, FUNCTION)

def noting(*arguments, **named):
    setattr(solution, FUNCTION, original)
    try:
        value = original(*arguments, **named)
    finally:
        setattr(solution, FUNCTION, noting)
    text = hex(value) if type(value) is int else re.sub(" at 0x[0-9a-f]+", "", ascii(value))
    with open("returned", "a") as notes:
        test = os.environ["PYTEST_CURRENT_TEST"].rpartition("::")[2].split()[0]
        print(test, hashlib.sha256(text.encode()).hexdigest(), file=notes)
    return value

setattr(solution, FUNCTION, noting)

def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if item.name not in SKIP]
"""


def branch_coverage(function: str) -> float:
    """With the functions nested in it. One without branches is measured by its statements."""
    subprocess.run([sys.executable, "-m", "coverage", "json", "-q", "-o", "coverage.json"], check=True)
    regions = json.loads(Path("coverage.json").read_text())["files"]["solution.py"]["functions"]
    own = [region["summary"] for name, region in regions.items() if name.partition(".")[0] == function]
    branches: int = sum(each["num_branches"] for each in own)
    if branches:
        return float(sum(each["covered_branches"] for each in own) / branches)
    return float(sum(each["covered_lines"] for each in own) / sum(each["num_statements"] for each in own))


def main() -> None:
    job = json.load(sys.stdin)
    os.mkdir("judged")
    os.chdir("judged")
    Path("solution.py").write_text(job["source"])
    Path("test_solution.py").write_text(job["tests"])
    Path("conftest.py").write_text(f"FUNCTION, SKIP = {job['function']!r}, {job['skip']!r}{CONFTEST}")
    Path("returned").touch()
    pytest = ["-m", "pytest", "-q", "--tb=no", "--assert=plain", "-p", "no:cacheprovider", "--junitxml=results.xml"]
    measured = ["-m", "coverage", "run", "--branch", "--source=.", *pytest] if job["correct"] else [*pytest, "-x"]
    done = subprocess.run([sys.executable, *measured], stdout=sys.stderr, env={**os.environ, "PYTHONHASHSEED": "0"})
    cases = list(ElementTree.parse("results.xml").iter("testcase")) if Path("results.xml").exists() else []
    failed = [case.get("name") for case in cases if case.find("failure") is not None or case.find("error") is not None]
    coverage = branch_coverage(job["function"]) if job["correct"] and done.returncode >= 0 else 0
    verdict = {"status": done.returncode, "tests": len(cases), "failed": failed, "coverage": coverage}
    # The tests that fail on the correct solution are not run on its twin.
    returned = [line for line in Path("returned").read_text().splitlines() if line.split()[0] not in failed]
    print(json.dumps({**verdict, "returned": returned}))


if __name__ == "__main__":
    main()
