"""Forks the interpreter in a way that the code does not notice: no child of its own, no signal, no hook, no warning."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import ctypes
import gc
import os
import sys
from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain
from os import _exit, fork, getpid, listdir  # By name, since the code may patch os.

from belljar_keeper import channel

from belljar_session import suppress
from belljar_session.steps import Step, branch, libc, run, system_call

_SYS_CLONE = {"x86_64": 56, "aarch64": 220}[os.uname().machine]
_CLONE_PARENT = 0x8000

_python = ctypes.PyDLL(None)
_before, _in_parent, _in_child = _python.PyOS_BeforeFork, _python.PyOS_AfterFork_Parent, _python.PyOS_AfterFork_Child
_before.restype = _in_parent.restype = _in_child.restype = None
_leave = partial(libc._exit, 0)
_fork_a_sibling = system_call(_SYS_CLONE, _CLONE_PARENT | _signal.SIGCHLD)
_byte = ctypes.create_string_buffer(1)
# Each has room for a struct sigaction. All zeros is the default action.
_default, _usual = bytes(256), ctypes.create_string_buffer(256)


def _find_hooks(moment: str) -> list[Callable[[], object]]:
    """The interpreter's own list of what os.register_at_fork was given."""
    marker = partial(int)
    os.register_at_fork(**{moment: marker})
    (hooks,) = (each for each in gc.get_referrers(marker) if type(each) is list)
    hooks.remove(marker)
    return hooks


_HOOKS = [_find_hooks(moment) for moment in ("before", "after_in_parent", "after_in_child")]


def can_fork_siblings() -> bool:
    """To be asked in PID 1, to which Linux refuses a sibling. gVisor ignores the flag, and makes a child."""
    forks: list[int] = []
    run(branch(_fork_a_sibling, [_leave], [], forks))
    if forks[0] > 0:
        os.waitpid(forks[0], 0)
    return forks[0] < 0


def take(own_channel: int, release: Iterable[Step], crowded: bool, siblings: bool) -> bool:
    """Returns False at once, whether or not the fork worked; and True in the snapshot, if that is ever woken.

    Signals must be blocked and the collector off. Where it is `crowded`, there is room for one more process at most.
    """
    announce = map(libc.write, [own_channel], map(channel.NUMBER.pack, iter(getpid, 0)), [channel.NUMBER.size])
    sleep = branch(partial(libc.read, own_channel, _byte, 1), [_leave], [_in_child], [])
    # A process group of its own keeps it from signals to the code's.
    in_snapshot: Iterable[Step] = chain([partial(libc.setpgid, 0, 0)], list(release), [announce.__next__], sleep)
    forks: list[int] = []
    if siblings and (crowded or len(listdir("/proc/self/task")) == 1):
        steps = branch(_fork_a_sibling, in_snapshot, [_in_parent], forks)
    else:
        steps = _fork_twice(in_snapshot, forks)
    hidden = [hooks[:] for hooks in _HOOKS]
    try:
        run(chain([hooks.clear for hooks in _HOOKS], [_before], steps))
        # The C library still has the id of the process that was cloned. A proper fork puts that right.
        if forks == [0] and fork():
            _exit(0)
    finally:
        for hooks, earlier in zip(_HOOKS, hidden):
            hooks[:0] = earlier
    return forks == [0]


def _fork_twice(in_snapshot: Iterable[Step], forks: list[int]) -> Iterable[Step]:
    """Among threads, only the C library's fork leaves its locks and the thread pools of numeric libraries in order.

    That makes a child, so the child forks again and leaves the snapshot to the supervisor.
    """
    mute: list[Step] = []
    unmute: list[Step] = []
    if _signal.SIGCHLD not in _signal.sigpending():
        mute = [partial(libc.sigaction, _signal.SIGCHLD, _default, _usual)]
        # To set the default once more drops the signal that the child has sent.
        unmute = [partial(libc.sigaction, _signal.SIGCHLD, action, None) for action in (_default, _usual)]
    reap: Step = partial(list, map(libc.waitpid, filter((0).__lt__, forks), [None], [0]))
    in_child = branch(libc.fork, chain(unmute, in_snapshot), [_leave], [])
    return chain(mute, branch(libc.fork, in_child, [reap, *unmute, _in_parent], forks))


def forget_threads() -> None:
    """Lets threading, logging and other libraries put right what the lost threads held, as after any fork."""
    generator = getattr(sys.modules.get("random"), "_inst", None)
    for hook in _HOOKS[-1][:]:
        reseeds = generator is not None and getattr(hook, "__self__", None) is generator
        if not reseeds and getattr(hook, "__module__", None) != "__main__":
            with suppress(Exception):
                hook()
