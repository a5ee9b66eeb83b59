"""A started Python that forks sandboxes. It never sees a request, for its forks inherit even its freed memory.

It is PID 1 of an outer sandbox, with capabilities in that sandbox's user namespace only. All that it is ever told is
"fork", with the descriptors of the new stream and cgroup.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _socket
import gc
import os

from belljar_guest import kernel, libraries, wire

TYPE_CHECKING = False
if TYPE_CHECKING:
    from belljar_guest.wire import Message

MAX_DESCRIPTORS = 8


def serve(link: wire.Link, request: Message) -> wire.Link:
    """Returns only in a fork, which is PID 1 of a new PID namespace and sits in its own cgroup, with its stream."""
    for name in request["preload"]:
        __import__(name)
    if request["libraries"]:
        libraries.load(request["libraries"], lambda: link.send_message(wire.READY, {}))
    # A collection in a fork would touch, and so copy, every page of ours.
    gc.collect()
    gc.freeze()
    kernel.give_back_free_memory()
    _signal.signal(_signal.SIGCHLD, _signal.SIG_IGN)
    own_namespace = os.open("/proc/self/ns/pid", os.O_RDONLY)
    control = _socket.socket(fileno=link.source)
    link.send_message(wire.READY, {})
    while True:
        stream, *cgroups = _next_request(control)
        if len(os.listdir("/proc/self/task")) != 1:
            raise wire.GuestError("the template has a second thread, whose locks a fork would inherit")
        if _fork(own_namespace):
            control.detach()
            return _leave(stream, cgroups)
        for descriptor in (stream, *cgroups):
            os.close(descriptor)


def _fork(own_namespace: int) -> bool:
    """True in the fork. A passing shortage fails only this request: our death would end every running sandbox."""
    try:
        kernel.unshare(kernel.CLONE_NEWPID)
        # The handlers run at the next fork, which makes the worker.
        if kernel.fork() == 0:
            return True
    except OSError as error:
        _complain(f"it cannot fork: {error}")
    kernel.setns(own_namespace, kernel.CLONE_NEWPID)
    return False


def _complain(message: str) -> None:
    os.write(2, f"{message}\n".encode())


def _next_request(control: _socket.socket) -> list[int]:
    data, extras, _, _ = control.recvmsg(1, _socket.CMSG_SPACE(4 * MAX_DESCRIPTORS))
    if not data:
        os._exit(0)
    return memoryview(extras[0][2]).cast("i").tolist()


def _leave(stream: int, cgroups: list[int]) -> wire.Link:
    try:
        for descriptor in cgroups:
            os.write(descriptor, b"0")
        # The control socket above all: whoever holds it can have more sandboxes made.
        kernel.close_all_but(stream)
    except OSError as error:
        _complain(f"a fork could not join its cgroup: {error}")
        os._exit(1)
    return wire.Link(stream, stream)
