"""A server of the benchmark's own."""

from __future__ import annotations

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from .api import Api
from .commands import BELLJAR, output_of, without_settings

POOL = 3
# A pool that has grown with demand is back at its size by then.
POOL_FALLS_BACK_SECONDS = 10
ON_THE_HOST_IMAGE = ("--image=host", f"--pool={POOL}")
SHOWN_TROUBLES = 20


@dataclass(frozen=True)
class Service:
    """A running server. Its log goes to a file, since it has a line for each run."""

    process: subprocess.Popen[bytes]
    port: int
    data: Path
    log: Path
    launcher: str
    store: Sequence[str]

    def command(self, *arguments: str) -> str:
        own = (f"--data={self.data}", f"--config={os.devnull}", *self.store)
        return output_of(self.launcher, *arguments, *own, env=without_settings())

    def new_key(self, account: str, scope: str = "tools") -> str:
        return self.command("keys", "create", "--account", account, "--scope", scope).strip()


@contextmanager
def service(
    *own_flags: str,
    java_options: str = "",
    launcher: str = BELLJAR,
    base: Sequence[str] = ON_THE_HOST_IMAGE,
    store: Sequence[str] = (),
) -> Iterator[Service]:
    with tempfile.TemporaryDirectory(prefix="belljar-bench-") as scratch:
        data, log = Path(scratch, "data"), Path(scratch, "log")
        flags = ["--backend=native", "--host=127.0.0.1", "--port=0", *base, *store]
        command = [launcher, "serve", f"--data={data}", f"--config={os.devnull}", *flags, *own_flags]
        variables = without_settings()
        variables["JAVA_OPTS"] = f"{variables.get('JAVA_OPTS', '')} {java_options}"
        with log.open("w") as stderr:
            process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=stderr, env=variables
            )
        try:
            yield Service(process, await_port(process, log), data, log, launcher, store)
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
