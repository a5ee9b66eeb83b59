"""A started Python that forks sandboxes. It never sees a request, for its forks inherit even its freed memory.

It is PID 1 of an outer sandbox, with capabilities in that sandbox's user namespace only. All that it is ever told is
"fork", with the descriptors of the new connection and cgroup.

A fork is either a supervisor, which is PID 1 of its sandbox, or a lone worker, which is PID 2 and becomes the program.
That one's PID 1 does nothing but sleep in pause(2). It ignores SIGCHLD, and so reaps orphans. The template cannot
ignore that signal, since it reports each worker's exit, so its first child starts each PID 1. They share that child's
memory, which costs no copy, holds nothing, and is closed to the code, whose user namespace lies beneath theirs.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _socket
import gc
import os
import select
import sys

from belljar_guest import frames, kernel, layer, libraries, processes, wire, worker

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

    from belljar_guest.wire import Message

ALONE = b"w"


def serve(link: wire.Link, request: Message) -> tuple[wire.Link, bool]:
    """Returns only in a fork, in its own PID namespace and cgroup: its connection, and whether it is alone."""
    own_namespace = os.open("/proc/self/ns/pid", os.O_RDONLY)
    requests, far = (end.detach() for end in _socket.socketpair(_socket.AF_UNIX, _socket.SOCK_SEQPACKET))
    _settle()
    if (starter := os.fork()) == 0:
        kernel.close_all_but(link.source, far, own_namespace)
        _start_inits(link.source, far, own_namespace)
    os.close(far)
    if request["layer"]:
        layer.prepare()
    for name in request["modules"]:
        __import__(name)
    if request["libraries"]:
        libraries.load(request["libraries"], lambda: link.announce(frames.READY, {}))
    worker.prepare(request["runtime"])
    _settle()
    exits = processes.watch_only_for_children()
    events = select.poll()
    events.register(requests, select.POLLIN)
    events.register(exits, select.POLLIN)
    # The socket on which each lone worker's status is due.
    reports: dict[int, int] = {}
    link.announce(frames.READY, {})
    while True:
        ready = dict(events.poll())
        if exits in ready:
            _report_exits(exits, reports, starter)
        if requests not in ready:
            continue
        kind, (stream, *cgroups) = _next_request(requests)
        report, namespace = (cgroups.pop(0), cgroups.pop()) if kind == ALONE else (-1, -1)
        if os.stat("/proc/self/task").st_nlink != 3:
            raise wire.GuestError("the template has a second thread, whose locks a fork would inherit")
        # The image's own start-up files can import it too, and it is reseeded by a handler.
        pid = _fork(namespace, own_namespace, bool(request["modules"]) or "random" in sys.modules)
        if pid == 0:
            return _leave(stream, cgroups), kind == ALONE
        if pid > 0 and kind == ALONE:
            reports[pid], report = report, -1
        for descriptor in (stream, report, namespace, *cgroups):
            if descriptor >= 0:
                os.close(descriptor)


def _settle() -> None:
    """A collection after a fork would touch, and so copy, every page."""
    gc.collect()
    gc.freeze()
    kernel.give_back_free_memory()


def _start_inits(control: int, template: int, own_namespace: int) -> NoReturn:
    """Passes each request on. For a lone worker it adds a new PID namespace, and gives the host its kill switch."""
    try:
        kernel.prctl(kernel.PR_SET_DUMPABLE, 0)
        # The code can send its PID 1 any signal that has a handler, which would run in our memory.
        kernel.reset_all_signals()
        _signal.signal(_signal.SIGPIPE, _signal.SIG_IGN)
        _signal.signal(_signal.SIGCHLD, _signal.SIG_IGN)
        for stack in kernel.small_stacks():
            kind, descriptors = _next_request(control)
            init = 0
            try:
                if kind == ALONE:
                    kernel.unshare(kernel.CLONE_NEWPID)
                    init = kernel.start_sleeper(stack)
                    descriptors.append(os.open("/proc/self/ns/pid_for_children", os.O_RDONLY))
                    kernel.send_pidfd(descriptors[0], init)
                kernel.send_descriptors(template, kind, descriptors)
            except OSError as error:
                _complain(f"it cannot start a PID 1: {error}")
                if init:
                    os.kill(init, _signal.SIGKILL)
            kernel.setns(own_namespace, kernel.CLONE_NEWPID)
            for descriptor in descriptors:
                os.close(descriptor)
    except BaseException as error:
        _complain(str(error))
    finally:
        os._exit(1)


def _fork(namespace: int, own_namespace: int, has_imports: bool) -> int:
    """A passing shortage fails only this request: our death would end every running sandbox."""
    pid = -1
    try:
        if namespace < 0:
            kernel.unshare(kernel.CLONE_NEWPID)
        else:
            kernel.setns(namespace, kernel.CLONE_NEWPID)
        pid = kernel.fork(with_handlers=namespace >= 0 and has_imports)
    except OSError as error:
        _complain(f"it cannot fork: {error}")
    if pid:
        kernel.setns(own_namespace, kernel.CLONE_NEWPID)
    return pid


def _report_exits(exits: int, reports: dict[int, int], starter: int) -> None:
    os.read(exits, 4096)
    while (ended := os.waitpid(-1, os.WNOHANG))[0]:
        if ended[0] == starter:  # As it does when the host has gone. Its sleepers keep its sockets open.
            os._exit(0)
        if (report := reports.pop(ended[0], -1)) >= 0:
            try:
                os.write(report, ended[1].to_bytes(2, "big"))
            except OSError:  # The host has finished with it.
                pass
            os.close(report)


def _complain(message: str) -> None:
    os.write(2, f"{message}\n".encode())


def _next_request(control: int) -> tuple[bytes, list[int]]:
    kind, descriptors = kernel.receive_descriptors(control)
    return kind or os._exit(0), descriptors


def _leave(stream: int, cgroups: list[int]) -> wire.Link:
    try:
        processes.stop_watching()
        for descriptor in cgroups:
            os.write(descriptor, b"0")
        # The control sockets above all: whoever holds one can have more sandboxes made.
        kernel.close_all_but(stream)
    except OSError as error:
        _complain(f"a fork could not join its cgroup: {error}")
        os._exit(1)
    return wire.Link(stream, stream)
