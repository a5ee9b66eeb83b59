"""Runs a series of C functions with no bytecode between them, and without letting go of the interpreter's lock.

A fork can do no more than that until Python has been told of it, for the lock may be promised to a thread that is gone.
But to tell Python is to finalize what those threads held, such as a thread-local database connection, and a snapshot
must leave all that alone.
"""

from __future__ import annotations

import ctypes
from collections import deque
from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain
from operator import methodcaller
from typing import Any

Step = Callable[[], Any]

libc = ctypes.PyDLL(None)
# Looked up once, for that is Python code, which uses builtins that a cell can rebind.
for _name in "_exit dup3 fork open pthread_sigmask setpgid sigaction waitpid".split():
    getattr(libc, _name)
libc.syscall.argtypes = [ctypes.c_long] * 6
libc.read.argtypes = libc.write.argtypes = [ctypes.c_int, ctypes.c_char_p, ctypes.c_size_t]

_call = methodcaller("__call__")


def run(steps: Iterable[Step]) -> None:
    deque(map(_call, steps), 0)


def branch(test: Step, if_zero: Iterable[Step], otherwise: Iterable[Step], results: list[int]) -> Iterable[Step]:
    """The empty list `results` receives the result of the test."""
    choose: Callable[[int, Iterable[Step]], Iterable[Step]] = {0: if_zero}.get
    return chain([partial(results.extend, map(_call, [test]))], chain.from_iterable(map(choose, results, [otherwise])))


def system_call(number: int, first: int, second: int = 0) -> Step:
    return partial(libc.syscall, number, first, second, 0, 0, 0)
