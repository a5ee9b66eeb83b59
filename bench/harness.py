"""What the benchmarks share: a server of their own, and contenders that take turns."""

from __future__ import annotations

import http.client
import json
import math
import os
import platform
import random
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

ROOT = Path(__file__).resolve().parent.parent
POOL = 3
# The first calls of a burst find the pool full, which is what a paused figure measures.
BURST_LEAD_IN = POOL + 2
BURST = 10
# The server closes a connection that is idle for long.
IDLE_SECONDS = 10


class Api:
    """One keep-alive connection. Any refusal, failure or warning ends the benchmark."""

    def __init__(self, port: int, key: str) -> None:
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=600, blocksize=1 << 18)
        self.headers = {"Authorization": f"Bearer {key}"}
        self.last_used = time.monotonic()
        self.server_pid = 0

    def request(self, method: str, path: str, body: bytes | IO[bytes] | None, kind: str) -> http.client.HTTPResponse:
        if time.monotonic() - self.last_used > IDLE_SECONDS:
            self.connection.close()
        self.connection.request(method, path, body, {**self.headers, "Content-Type": kind})
        response = self.connection.getresponse()
        self.last_used = time.monotonic()
        if response.status >= 300:
            sys.exit(f"Belljar answered {response.status}: {response.read().decode()}")
        return response

    def run(self, tool: str, **arguments: object) -> dict[str, Any]:
        response = self.request("POST", f"/v1/tools/{tool}", json.dumps(arguments).encode(), "application/json")
        result: dict[str, Any] = json.loads(response.read())
        if result["exit_code"] != 0 or result["warnings"]:
            sys.exit(f"The run went wrong: {result}")
        return result


@dataclass
class Contender:
    name: str
    run: Callable[[], str]
    expected: str
    back_to_back: bool = False
    tidy: Callable[[], object] = lambda: None
    milliseconds: list[float] = field(default_factory=list)

    def time_one(self) -> float:
        start = time.perf_counter()
        answer = self.run()
        elapsed = time.perf_counter() - start
        if answer != self.expected:
            sys.exit(f"{self.name} answered {answer!r}")
        self.tidy()
        return elapsed * 1000

    def take_turn(self) -> None:
        if self.back_to_back:
            self.milliseconds += [self.time_one() for _ in range(BURST_LEAD_IN + BURST)][BURST_LEAD_IN:]
        else:
            self.milliseconds.append(self.time_one())

    def percentile(self, percent: int) -> float:
        """By nearest rank, so that it is always a time that was measured."""
        return sorted(self.milliseconds)[math.ceil(len(self.milliseconds) * percent / 100) - 1]


def compete(contenders: Sequence[Contender], rounds: int, pause_ms: int) -> None:
    """They take turns within each round, so that a change in the machine's load falls on all of them."""
    for _ in range(rounds):
        # Shuffled, so that none always follows the clearing up of the same other.
        for contender in random.sample(contenders, len(contenders)):
            time.sleep(pause_ms / 1000)
            contender.take_turn()


def output_of(*command: str, env: dict[str, str] | None = None) -> str:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True, env=env)
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} exited with {done.returncode}")
    return done.stdout


@contextmanager
def server(*own_flags: str, java_options: str = "") -> Iterator[Api]:
    belljar = str(ROOT / "belljar")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory(prefix="belljar-bench-") as data:
        api = Api(port, output_of(belljar, "keys", "create", "--account", "bench", "--data", data).strip())
        flags = ["--backend=native", "--image=host", "--host=127.0.0.1", f"--port={port}", f"--pool={POOL}"]
        command = [belljar, "serve", "--data", data, "--config", os.devnull, *flags, *own_flags]
        defaults = {name: value for name, value in os.environ.items() if not name.startswith("BELLJAR_")}
        defaults["JAVA_OPTS"] = f"{defaults.get('JAVA_OPTS', '')} {java_options}"
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=sys.stderr, env=defaults) as process:
            try:
                api.server_pid = process.pid
                connect(api, process)
                yield api
            finally:
                process.terminate()


def connect(api: Api, process: subprocess.Popen[bytes]) -> None:
    deadline = time.monotonic() + 60
    while process.poll() is None and time.monotonic() < deadline:
        try:
            api.connection.connect()
            return
        except ConnectionRefusedError:
            time.sleep(0.1)
    sys.exit("The server did not start.")


def hardware() -> str:
    lines = [line for name in ("cpuinfo", "meminfo") for line in Path("/proc", name).read_text().splitlines()]
    facts = {name.strip(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
    memory = int(facts["MemTotal"].split()[0]) / 2**20
    return (
        f"{facts.get('model name', platform.machine())}, {len(os.sched_getaffinity(0))} cores, {memory:.0f} GiB,"
        f" Linux {platform.release()}"
    )
