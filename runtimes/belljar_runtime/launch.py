"""Gets a worker's interpreter ready, and waits at the gate for the code."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import os
import resource
import stat
import sys

from belljar_guest import SOURCES, kernel, worker
from belljar_guest.worker import GATE

from belljar_runtime import installs, program_file, project, script

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

    from belljar_guest.wire import Message

# Hidden, so that a listing of /tmp shows only what the program made.
SCRIPTS = {"python": "/tmp/.main.py", "node": "/tmp/.main.js", "bash": "/tmp/.main.sh"}


prepare = script.prepare


def start(setup: Message) -> NoReturn:
    language = setup["language"]
    path = SCRIPTS[language]
    in_project = setup["workdir"] == project.WORK
    # Before the project has a place on the PATH.
    interpreter = "" if language == "python" else worker.find(language)
    project.furnish(setup["workdir"], in_python=language == "python")
    options = _deepen_stack(setup) if setup["stdin_is_file"] else []
    if language == "python":
        _prepare_python(path)
        name = program_file.PYTHON if in_project else path
        script.start(path, name, setup["exit_token"], lambda: _receive_python(path, in_project))
    if language == "node":
        # Node takes long to start, so it starts now and waits at the gate itself.
        _write(path, SOURCES["node_start.js"].encode())
    elif in_project:
        path = program_file.place_bash(path, _receive(path))
    else:
        _receive(path)
    worker.execute([interpreter, *options, path])


def _deepen_stack(setup: Message) -> list[str]:
    """Deep recursion is usual in contest problems. Returns the options that the interpreter needs for it."""
    size, is_node = setup["memory"], setup["language"] == "node"
    if "rlimits" in setup["duties"]:
        # Each thread reserves a stack of this size, which RLIMIT_DATA counts in full. Node has a dozen.
        if is_node:
            return []
        size //= 8
    soft, hard = resource.getrlimit(resource.RLIMIT_STACK)
    if hard != resource.RLIM_INFINITY:
        size = min(size, hard)
    resource.setrlimit(resource.RLIMIT_STACK, (max(size, soft), hard))
    # An eighth, in KiB, so that endless recursion soon ends in a RangeError, and not at the memory limit.
    return [f"--stack-size={size >> 13}"] if is_node else []


def _prepare_python(path: str) -> None:
    _signal.signal(_signal.SIGINT, _signal.default_int_handler)
    if not stat.S_ISFIFO(os.fstat(0).st_mode):  # The template's remembers that it cannot seek.
        reopened = open(0, encoding=sys.stdin.encoding, errors=sys.stdin.errors, newline="\n", closefd=False)
        vars(sys).update(stdin=reopened, __stdin__=reopened)
    _write(path, script.REHEARSAL)


def _receive_python(path: str, in_project: bool) -> bytes:
    code = _receive(path)
    if in_project:
        installs.follow()
        program_file.place_python(code)
    return code


def _receive(path: str) -> bytes:
    os.write(GATE, b"!")
    data = b""
    while len(data) < 4 + int.from_bytes(data[:4], "big"):
        data += os.read(GATE, 1 << 16) or os._exit(worker.CANNOT_START)
    os.close(GATE)
    _write(path, data[4:])
    return data[4:]


def _write(path: str, code: bytes) -> None:
    kernel.write_file(path, code, os.O_CREAT | os.O_TRUNC)
