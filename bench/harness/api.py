"""A benchmark's connection to its server."""

from __future__ import annotations

import http.client
import json
import sys
import time
from typing import IO, Any

# The server closes a connection that is idle for long.
IDLE_SECONDS = 10


class Api:
    """One keep-alive connection. Any refusal, failure or warning ends the benchmark, unless it is only sent."""

    def __init__(self, port: int, key: str, timeout: float = 600) -> None:
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=timeout, blocksize=1 << 18)
        self.headers = {"Authorization": f"Bearer {key}"}
        self.last_used = time.monotonic()
        self.server_pid = 0

    def send(self, method: str, path: str, body: bytes | IO[bytes] | None, headers: dict[str, str]) -> None:
        if time.monotonic() - self.last_used > IDLE_SECONDS:
            self.connection.close()
        self.last_used = time.monotonic()
        self.connection.request(method, path, body, {**self.headers, **headers})

    def request(self, method: str, path: str, body: bytes | IO[bytes] | None, kind: str) -> http.client.HTTPResponse:
        self.send(method, path, body, {"Content-Type": kind})
        response = self.connection.getresponse()
        self.last_used = time.monotonic()
        if response.status >= 300:
            sys.exit(f"Belljar answered {response.status}: {response.read().decode()}")
        return response

    def call(self, tool: str, **arguments: object) -> dict[str, Any]:
        response = self.request("POST", f"/v1/tools/{tool}", json.dumps(arguments).encode(), "application/json")
        result: dict[str, Any] = json.loads(response.read())
        return result

    def run(self, tool: str, **arguments: object) -> dict[str, Any]:
        result = self.call(tool, **arguments)
        if result["exit_code"] != 0 or result["warnings"]:
            sys.exit(f"The run went wrong: {result}")
        return result
