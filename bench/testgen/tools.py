"""The tools that the benchmark installs, and how it runs them in sandboxes."""

from __future__ import annotations

import json
import sys
from contextlib import closing
from pathlib import Path
from typing import Any

from harness import ROOT, Api, output_of

PARTS = ROOT / "bench/testgen"
TOOLS = ROOT / ".cache/bench-testgen"
# What Pynguin gets on top of its search time, to start and to write its assertions.
RIVAL_EXTRA_SECONDS = 90


def call(api: Api, tool: str, **arguments: object) -> dict[str, Any]:
    """On a connection of its own, for the sake of threads. Unlike Api.run, this returns refusals and failures."""
    with closing(Api(api.connection.port, "").connection) as connection:
        headers = {**api.headers, "Content-Type": "application/json"}
        connection.request("POST", f"/v1/tools/{tool}", json.dumps(arguments), headers)
        result: dict[str, Any] = json.loads(connection.getresponse().read())
    return result


def run_part(api: Api, tool: str, part: str, limit: float, project: str, **job: object) -> dict[str, Any]:
    program = {"language": "python", "code": (PARTS / part).read_text(), "stdin": json.dumps(job), "timeout": limit}
    result = call(api, tool, **program, **({"project": project} if project else {}))
    if "exit_code" not in result:
        sys.exit(f"Belljar refused to run {part}: {result}")
    return result


def install_tools() -> Path:
    pins, mark = PARTS / "requirements.txt", TOOLS / ".pins"
    if not mark.exists() or mark.read_text() != f"{TOOLS} {pins.read_text()}":
        print(f"Installing pytest, coverage.py, Pynguin and mutmut in {TOOLS}", file=sys.stderr)
        output_of("/usr/bin/python3", "-m", "venv", "--clear", str(TOOLS))
        output_of(f"{TOOLS}/bin/python", "-m", "pip", "install", "--quiet", "--requirement", str(pins))
        mark.write_text(f"{TOOLS} {pins.read_text()}")
    return TOOLS / "bin/python"
