"""Reads a JSON list of jobs, and prints a verdict for each.

It runs the solution and its tests as one file, with the plain interpreter, and reads the exit code and stderr.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from typing import Any

LIMIT = "a limit"
MEMORY_MB = 512

Job = dict[str, Any]


def judge(job: Job) -> str:
    in_python = job["language"] == "python"
    # Node reserves far more addresses than it uses, so its heap is capped in place of those.
    start = f"ulimit -v {MEMORY_MB << 10}; exec python3" if in_python else f"exec node --max-old-space-size={MEMORY_MB}"
    with tempfile.NamedTemporaryFile("w", suffix=".py" if in_python else ".js") as file:
        print(job["code"], job["test_code"], sep="\n", file=file, flush=True)
        done = subprocess.run(
            ["bash", "-c", f"ulimit -t {job['cpu_seconds']}; export PYTHONHASHSEED=0; {start} {file.name}"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )
    last_words = done.stderr.strip().rpartition("\n")[2]
    if done.returncode < 0 or last_words.startswith("MemoryError"):
        return LIMIT
    if "Assertion failed" in done.stderr or last_words.startswith("AssertionError"):
        return "wrong_answer"
    return "runtime_error" if done.returncode else "passed"


if __name__ == "__main__":
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        print(*threads.map(judge, json.load(sys.stdin)), sep="\n")
