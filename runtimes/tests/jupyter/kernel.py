"""Runs the JSON list of cells on stdin in a real ipykernel, and prints what a notebook would show for each."""

from __future__ import annotations

import json
import sys
from typing import Any

from jupyter_client.manager import start_new_kernel


def outputs_of(cell: str) -> dict[str, Any]:
    messages: list[dict[str, Any]] = []
    client.execute_interactive(cell, output_hook=messages.append, allow_stdin=False, timeout=120)
    shown: dict[str, Any] = {"stdout": "", "stderr": "", "result": None, "error": None, "pictures": []}
    for kind, content in ((each["msg_type"], each["content"]) for each in messages):
        data = content.get("data", {})
        if kind == "stream":
            shown[content["name"]] += content["text"]
        elif kind == "error":
            shown["error"] = content["ename"]
        elif kind == "execute_result":
            shown["result"] = data["text/plain"]
        elif kind == "display_data" and "image/png" not in data and "with 0 Axes" not in data["text/plain"]:
            shown["stdout"] += data.get("text/markdown", data["text/plain"]) + "\n"
        if "image/png" in data:
            shown["pictures"].append(data["image/png"])
    return shown


manager, client = start_new_kernel(extra_arguments=["--log-level=ERROR"])
print(json.dumps([outputs_of(cell) for cell in json.load(sys.stdin)]))
manager.shutdown_kernel(now=True)
