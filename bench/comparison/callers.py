"""A caller, as the benchmark holds it: something that makes a number of calls and says how long each took."""

from __future__ import annotations

import json
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from . import caller
from .programs import Program

Caller = Callable[[int], list[float]]


@contextmanager
def in_a_process(
    program: Program, call: Mapping[str, object], python: Sequence[str] = (sys.executable,)
) -> Iterator[Caller]:
    order = json.dumps({**call, "expected": program.expected, "times_itself": program.times_itself})
    command = [*python, "-I", "-c", Path(caller.__file__).read_text(), order]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def times(calls: int) -> list[float]:
            assert process.stdin and process.stdout
            print(calls, file=process.stdin, flush=True)
            found: list[float] = json.loads(process.stdout.readline() or sys.exit("A caller gave up."))
            return found

        yield times


def of_a_command(command: Sequence[str], environment: Mapping[str, str]) -> dict[str, object]:
    return {"start": {"command": command, "environment": environment}}


def in_this_process(program: Program, run: Callable[[str], str]) -> Caller:
    """For a peer that is a library."""
    return lambda calls: [caller.time_one(lambda: run(program.code), program.expected) for _ in range(calls)]
