"""Runs in a sandbox: Pynguin on the `source` in its stdin, or the project's `module`, with `seconds` of search."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path


def main() -> None:
    job = json.load(sys.stdin)
    shutil.copytree(".", "/tmp/rival/source")
    module = job.get("module", "solution")
    os.chdir("/tmp/rival")
    Path("source/solution.py").write_text(job.get("source", ""))
    flags = {
        "project-path": "source",
        "module-name": module,
        "output-path": "tests",
        "seed": job["seed"],
        "maximum-search-time": job["seconds"],
        # At the default of five seconds, one endless loop would take a short search's whole time.
        "maximum-test-execution-timeout": 1,
        # The default drops the assertions that kill no mutant, which takes time and can only catch less.
        "assertion-generation": "SIMPLE",
        # An exception becomes pytest.raises of its type, in place of an xfail mark.
        "no-xfail": True,
        # The default drops the calls that add no coverage and have no assertion, which the judge may yet tell apart.
        "post-process": False,
        # As exact as pytest.approx. The default is 0.01.
        "float-precision": 1e-6,
    }
    command = [sys.executable, "-m", "pynguin", "--no-rich", *(f"--{name}={value}" for name, value in flags.items())]
    environment = {**os.environ, "PYNGUIN_DANGER_AWARE": "1", "PYTHONHASHSEED": "0"}
    done = subprocess.run(command, stdout=sys.stderr, env=environment)
    tests = Path(f"tests/test_{module.rpartition('.')[2]}.py")
    if not tests.exists():
        sys.exit(f"Pynguin wrote no tests, and exited with {done.returncode}")
    print(tests.read_text())


if __name__ == "__main__":
    main()
