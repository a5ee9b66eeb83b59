"""Belljar's three ways in, each with its default settings on the given image."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Any

from harness import Service, service, without_settings

from .callers import Caller, in_a_process, of_a_command
from .programs import Program


@dataclass(frozen=True)
class Server:
    service: Service
    key: str

    def caller(self, program: Program) -> AbstractContextManager[Caller]:
        body = json.dumps({"language": program.language, "code": program.code})
        return in_a_process(
            program, {"post": {"port": self.service.port, "key": self.key, "tool": program.tool, "body": body}}
        )


@dataclass(frozen=True)
class Belljar:
    launcher: str
    image: str

    @contextmanager
    def server(self) -> Iterator[Server]:
        with service(launcher=self.launcher, base=[f"--image={self.image}"]) as running:
            yield Server(running, running.new_key("bench"))

    @contextmanager
    def whole_run(self, program: Program) -> Iterator[Caller]:
        with self._command("run", "-l", program.language, "-c", program.code) as command:
            with in_a_process(program, of_a_command(command, without_settings())) as caller:
                yield caller

    @contextmanager
    def tool_list(self, _: Program) -> Iterator[Caller]:
        with self._command("mcp") as command:
            yield lambda calls: [_time_tool_list(command) for _ in range(calls)]

    @contextmanager
    def _command(self, *arguments: str) -> Iterator[list[str]]:
        with tempfile.TemporaryDirectory(prefix="belljar-bench-") as scratch:
            flags = ["--backend=native", f"--image={self.image}", f"--data={scratch}/data", f"--config={os.devnull}"]
            yield [self.launcher, *arguments, *flags]


def _time_tool_list(command: list[str]) -> float:
    start = time.perf_counter()
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=without_settings()
    ) as process:

        def send(**message: object) -> None:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=process.stdin, flush=True)

        def receive() -> Any:
            assert process.stdout
            return json.loads(process.stdout.readline() or sys.exit("belljar mcp ended without an answer."))

        client = {"name": "bench", "version": "1"}
        send(
            id=1,
            method="initialize",
            params={"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client},
        )
        receive()
        send(method="notifications/initialized")
        send(id=2, method="tools/list")
        answer = receive()
        elapsed = time.perf_counter() - start
    if "iliad_code_sandbox" not in [tool["name"] for tool in answer.get("result", {}).get("tools", [])]:
        sys.exit(f"belljar mcp answered {answer}")
    return elapsed * 1000
