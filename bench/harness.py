"""What the benchmarks share: a server of their own, and contenders that take turns."""

from __future__ import annotations

import http.client
import json
import math
import os
import platform
import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

ROOT = Path(__file__).resolve().parent.parent
BELLJAR = str(ROOT / "belljar")
POOL = 3
SHOWN_TROUBLES = 20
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
        return percentile(self.milliseconds, percent)


def percentile(values: Sequence[float], percent: int) -> float:
    """By nearest rank, so that it is always a value that was measured."""
    return sorted(values)[math.ceil(len(values) * percent / 100) - 1]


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


@dataclass(frozen=True)
class Service:
    """A running server. Its log goes to a file, since it has a line for each run."""

    process: subprocess.Popen[bytes]
    port: int
    data: Path
    log: Path

    def command(self, *arguments: str) -> str:
        return output_of(BELLJAR, *arguments, f"--data={self.data}", f"--config={os.devnull}", env=without_settings())

    def new_key(self, account: str, scope: str = "tools") -> str:
        return self.command("keys", "create", "--account", account, "--scope", scope).strip()


def without_settings() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith("BELLJAR_")}


@contextmanager
def service(*own_flags: str, java_options: str = "") -> Iterator[Service]:
    with tempfile.TemporaryDirectory(prefix="belljar-bench-") as scratch:
        data, log = Path(scratch, "data"), Path(scratch, "log")
        flags = ["--backend=native", "--image=host", "--host=127.0.0.1", "--port=0", f"--pool={POOL}"]
        command = [BELLJAR, "serve", f"--data={data}", f"--config={os.devnull}", *flags, *own_flags]
        variables = without_settings()
        variables["JAVA_OPTS"] = f"{variables.get('JAVA_OPTS', '')} {java_options}"
        with log.open("w") as stderr:
            process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=stderr, env=variables
            )
        try:
            yield Service(process, await_port(process, log), data, log)
        finally:
            process.terminate()
            process.wait()
            troubles = [line for line in log.read_text().splitlines() if '"level":"info"' not in line]
            for line in troubles[:SHOWN_TROUBLES]:
                print(line, file=sys.stderr)


@contextmanager
def server(*own_flags: str, java_options: str = "") -> Iterator[Api]:
    with service(*own_flags, java_options=java_options) as running:
        api = Api(running.port, running.new_key("bench"))
        api.server_pid = running.process.pid
        yield api


def await_port(process: subprocess.Popen[bytes], log: Path) -> int:
    # The launcher may have to build first.
    deadline = time.monotonic() + 600
    while process.poll() is None and time.monotonic() < deadline:
        if listening := re.search(r'listening on http://127\.0\.0\.1:(\d+)"', log.read_text()):
            return int(listening[1])
        time.sleep(0.1)
    sys.exit("The server did not start.")


def descendants(pid: int) -> list[int]:
    parents = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            parents[int(stat.parent.name)] = int(stat.read_bytes().rpartition(b") ")[2].split()[1])
    found = [pid]
    for parent in found:
        found += [child for child in parents if parents[child] == parent]
    return found[1:]


def hardware() -> str:
    lines = [line for name in ("cpuinfo", "meminfo") for line in Path("/proc", name).read_text().splitlines()]
    facts = {name.strip(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
    memory = int(facts["MemTotal"].split()[0]) / 2**20
    return (
        f"{facts.get('model name', platform.machine())}, {len(os.sched_getaffinity(0))} cores, {memory:.0f} GiB,"
        f" Linux {platform.release()}"
    )
