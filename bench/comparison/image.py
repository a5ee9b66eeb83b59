"""The sandboxes' own interpreters, started without Belljar: with no sandbox, and under bubblewrap alone."""

from __future__ import annotations

import shutil
import sys
from contextlib import AbstractContextManager
from dataclasses import dataclass

from harness import output_of

from .callers import Caller, in_a_process, of_a_command
from .programs import CHART, UNCOMPILED, Program

# As in a sandbox. With more threads, OpenBLAS would only start more slowly.
ENVIRONMENT = {
    "PATH": "/usr/local/bin:/usr/bin:/bin",
    "HOME": "/tmp",
    "LANG": "C.UTF-8",
    "TZ": "UTC",
    "MPLBACKEND": "Agg",
    "OPENBLAS_NUM_THREADS": "1",
}
CONFINEMENT = ("--unshare-all", "--new-session", "--cap-drop", "ALL")


@dataclass(frozen=True)
class Image:
    root: str
    python: str
    node: str
    versions: str

    @staticmethod
    def at(root: str) -> Image:
        python, python_version = _ask(
            root, "python3", "-c", "import sys; print(sys.executable, sys.version.split()[0])"
        )
        node, node_version = _ask(root, "node", "-p", "process.execPath + ' ' + process.versions.node")
        return Image(root, python, node, f"Python {python_version}, Node.js {node_version}")

    def require_bytecode(self) -> None:
        """Compiling at each start would slow the baseline, and not a template that imports once."""
        printed = output_of(*_view(self.root), self.python, "-c", UNCOMPILED, env=ENVIRONMENT)
        if printed != CHART.expected:
            sys.exit(f"The image lacks .pyc files, so the baseline would be unfair: {printed}")

    def unconfined(self, program: Program) -> AbstractContextManager[Caller]:
        """The caller enters the image once, as by chroot. Each call is then a plain start of the interpreter."""
        return in_a_process(program, of_a_command(self._start(program), ENVIRONMENT), [*_view(self.root), self.python])

    def bubblewrapped(self, program: Program) -> AbstractContextManager[Caller]:
        command = [*_view(self.root), *CONFINEMENT, *self._start(program)]
        return in_a_process(program, of_a_command(command, ENVIRONMENT))

    def _start(self, program: Program) -> list[str]:
        commands = {"python": [self.python, "-c"], "node": [self.node, "-e"], "bash": ["/usr/bin/bash", "-c"]}
        return [*commands[program.language], program.code]


def _view(root: str) -> list[str]:
    bubblewrap = shutil.which("bwrap") or sys.exit("Install bubblewrap.")
    mounts = ["--ro-bind", root, "/", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"]
    return [bubblewrap, "--die-with-parent", *mounts, "--chdir", "/tmp"]


def _ask(root: str, *command: str) -> list[str]:
    return output_of(*_view(root), *command, env=ENVIRONMENT).split()
