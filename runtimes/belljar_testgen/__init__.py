"""Writes pytest tests for a source file by running it. This is for a sandbox alone: it calls code with made-up inputs.

The process that calls `generate` never imports the user's code. `pipeline` starts the processes that do:

- a worker imports the module with probes in it, and forks once for each function (`study`);
- more workers repeat the chosen cases under other hash seeds, clocks and time zones (`repeats`);
- pytest runs the finished module, and what fails there is left out (`verdict`);
- a last worker counts the deliberate faults that the tests catch (`scoring`).
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def generate(request: dict[str, Any]) -> dict[str, Any]:
    """Answers {source_file, function_name, num_tests, seconds, proposals} for the project in the working directory."""
    root = os.getcwd()
    # The project may have a random.py of its own.
    sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != root]
    from belljar_testgen import messages, pipeline

    try:
        return pipeline.run(root, request)
    except messages.Refusal as refusal:
        return {"error": {"code": refusal.code, "message": messages.printable(str(refusal))}}
