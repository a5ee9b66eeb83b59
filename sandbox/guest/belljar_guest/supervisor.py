"""PID 1 of a confined sandbox. It never runs user code, it alone holds the connection, and it serves all streams."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import os
import select
import time
from functools import partial

from belljar_guest import frames, meter, processes, tunnel, wire, worker
from belljar_guest.frozen import Frozen
from belljar_guest.processes import Processes
from belljar_guest.streams import Connection, Process, Program
from belljar_guest.wire import Stream
from belljar_guest.workspace import Workspace, list_files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import NoReturn

    from belljar_keeper.keeper import Keeper

    from belljar_guest.staging import Staging
    from belljar_guest.wire import Link, Message, Wait

# How long it may take to stop or to kill all processes.
PATIENCE_SECONDS = 4.0
LONGEST_WAIT_SECONDS = 86_400


class Supervisor:
    def __init__(self, link: Link, setup: Message) -> None:
        link.sink = os.dup(link.sink)  # So that each direction can be waited for by itself.
        os.set_blocking(link.sink, False)
        self.link = link
        self.setup = setup
        self.family = Processes(processes.watch_only_for_children())
        self.frozen: Frozen | None = None
        # Those that the code itself had stopped when the sandbox was frozen.
        self.suspended: set[int] = set()
        self.workspace = Workspace(setup["workdir"])
        self.streams: dict[int, Stream] = {}
        # Work that takes many turns. It is done one piece at a time, while processes and channels go on.
        self.tasks: list[Callable[[], object]] = []
        self.session: Keeper | None = None
        # Whether no code has run since the files were last collected, so that all changes since are the host's own.
        self.is_collected = True
        self.listener = tunnel.listen(setup["tunnel"]["port"]) if setup["tunnel"] else None

    def serve(self) -> NoReturn:
        if self.setup["session"]:
            from belljar_keeper.keeper import Keeper

            self.session = Keeper(self)
        elif self.setup["lasting"]:
            worker.furnish(self.setup)
        elif self.setup["runtime"]:
            self.streams[0] = Program(self.link, self.family, self.setup)
            self.workspace.stand_by()
        self.link.announce(frames.READY, {"usage": meter.usage(self.setup)})
        while True:
            if self.tasks:
                self.tasks.pop(0)()
            else:
                self.link.flush()
                if self.session and not self.streams and not self.link.unsent:
                    self.session.between_cells()
                self.turn()

    def turn(self, seconds: float | None = None, *others: Wait) -> None:
        """Waits for one round of events, and serves each stream that it concerns."""
        link, now = self.link, time.monotonic()
        link.flush()
        waits = [(self.family.child_signals, select.POLLIN, self._look), *others]
        limits = [seconds, self.frozen.due - now if self.frozen and self.frozen.due else None]
        for stream in self.streams.values():
            waits += stream.waits()
            if stream.backstop:
                limits.append(stream.backstop - now if stream.backstop > now else os._exit(1))
        if link.unsent:
            waits.append((link.sink, select.POLLOUT, link.flush))
        events = select.poll()
        events.register(link.source, select.POLLIN)
        for descriptor, mask, _ in waits:
            events.register(descriptor, mask)
        soonest = min((each for each in limits if each is not None), default=None)
        ready = dict(events.poll(None if soonest is None else min(max(0, soonest), LONGEST_WAIT_SECONDS) * 1000))
        for descriptor, _, serve in waits:
            if descriptor in ready:
                serve()
        if self.frozen and self.frozen.due and time.monotonic() >= self.frozen.due:
            self._look()
        # Last, since the host's frames close descriptors and open others.
        if link.source in ready:
            link.read()
            while frame := link.take():
                self._obey(*frame)
        for number, stream in list(self.streams.items()):
            if stream.is_open:
                stream.advance()
            if not stream.is_open:
                self.streams.pop(number, None)

    def _look(self) -> None:
        self.family.reap()
        if self.frozen:
            self.frozen.look()

    def _obey(self, kind: int, number: int, payload: bytes) -> None:
        stream = self.streams.get(number)
        if frames.EXPIRE <= kind <= frames.THAW:
            try:
                self.streams[number] = self._open(kind, number, payload)
            except OSError as error:
                Stream(self.link, number).finish(frames.FAILED, wire.failure(error))
        elif stream is None or not stream.is_open:
            return  # The frame has crossed with the stream's end.
        elif kind == frames.CREDIT:
            stream.credit += int.from_bytes(payload, "big")
        elif kind == frames.CLOSE:
            stream.close()
            self.link.send(frames.DONE, number, b"{}")
        else:
            stream.obey(kind, payload)

    def _open(self, kind: int, number: int, payload: bytes) -> Stream:
        self.is_collected &= kind not in (frames.RUN, frames.SPAWN)
        if kind == frames.RUN and self.session:
            return self.session.open_cell(number)
        if kind == frames.ACCEPT and self.listener:
            return tunnel.Accept(self.link, number, self.listener, self.streams)
        if kind == frames.BATCH:
            return _Batch(self, number, self.workspace.stage(self.session.room() if self.session else lambda _: True))
        if kind == frames.SPAWN and self.frozen and (command := wire.parse(payload))["helper"]:
            helper = Process.spawn(self.link, number, self.family, self.setup, command)
            self.frozen.spared = helper.pid
            return helper
        if kind in (frames.RUN, frames.SPAWN, frames.CONNECT):
            if self.frozen or self.session:
                raise OSError("the sandbox is frozen")
            if kind == frames.SPAWN:
                if isinstance(waiting := self.streams.get(0), Program):
                    waiting.is_alone = False
                return Process.spawn(self.link, number, self.family, self.setup, wire.parse(payload))
            if kind == frames.CONNECT:
                return Connection.to_port(self.link, number, **wire.parse(payload))
            if 0 not in self.streams:
                raise OSError("the sandbox has no worker left")
            self.streams[0].number = number
            return self.streams.pop(0)
        task = Task(self, number)
        if kind == frames.EXPIRE:
            task.backstop = time.monotonic() + wire.parse(payload)["seconds"]
        elif kind == frames.MEASURE:
            task.finish(frames.DONE, meter.load(self.setup))
        elif kind == frames.LIST:
            task.finish(frames.DONE, {"paths": [path.decode(errors="replace") for path in list_files(payload)]})
        else:
            self.tasks.append(partial(self._do, kind, task, payload))
        return task

    def _do(self, kind: int, task: Task, payload: bytes) -> None:
        was_frozen = self.frozen or self.session
        # No process of the code may run while its files are read.
        if kind != frames.THAW and not was_frozen and not self._freeze():
            task.finish(frames.FAILED, {"reason": "failed", "message": "its processes kept waking each other"})
        elif kind == frames.COLLECT:
            self._collect(task, wire.parse(payload))
        elif kind == frames.TAKE:
            self.workspace.take(task, wire.parse(payload))
        elif kind == frames.RESET and self.session:
            self.session.reset(task)
            self.is_collected = True
        else:
            task.finish(frames.DONE, {})
        if not self.session and (kind == frames.THAW or not (was_frozen or (kind == frames.FREEZE and self.frozen))):
            self.frozen = None
            if not self.family.is_empty:
                # The youngest first, or a shell would wake to find its job stopped.
                for pid in sorted(processes.others() - self.suspended, reverse=True):
                    processes.signal(pid, _signal.SIGCONT)

    def _collect(self, task: Task, caps: Message) -> None:
        try:
            self.is_collected = self.workspace.collect(task, caps) and (bool(self.session) or self.family.is_empty)
        except OSError as error:  # As from a file that a stopped process has a lease on. The other streams go on.
            self.is_collected, self.workspace.watch.is_lost = False, True
            task.finish(frames.FAILED, wire.failure(error))

    def _freeze(self) -> bool:
        others = () if self.family.is_empty else processes.others()
        self.suspended = {pid for pid in others if processes.stat(f"/proc/{pid}")[:1] == [b"T"]}
        stopped = set() if self.family.is_empty else self.family.stop_all(PATIENCE_SECONDS, ())
        self.frozen = None if stopped is None else Frozen(self.family, set(), stopped)
        return stopped is not None


class Task(Stream):
    """A stream whose sender is not driven by events. Out of credit, it serves the other streams while it waits."""

    def __init__(self, supervisor: Supervisor, number: int) -> None:
        super().__init__(supervisor.link, number)
        self.supervisor = supervisor

    def send(self, kind: int, payload: bytes = b"") -> None:
        while self.is_open and self.credit <= 0:
            self.supervisor.turn()
        super().send(kind, payload)
        if len(self.link.unsent) >= wire.CHUNK:
            self.link.flush()

    def close(self) -> None:
        super().close()
        self.supervisor.streams.pop(self.number, None)


class _Batch(Task):
    """Files are written as their frames arrive, so the host needs no credit for them."""

    def __init__(self, supervisor: Supervisor, number: int, staging: Staging) -> None:
        super().__init__(supervisor, number)
        self.staging = staging

    def obey(self, kind: int, payload: bytes) -> None:
        if kind == frames.SETTLE:
            self.supervisor.tasks.append(self._settle)
        else:
            self.staging.obey(kind, payload)

    def _settle(self) -> None:
        self.staging.close()
        if self.supervisor.is_collected:
            self.staging.watch.restart()
        for path in sorted(self.staging.dropped):
            self.send_message(frames.REMOVED, {"path": path.decode()})
        self.finish(frames.DONE, {"refusal": self.staging.refusal, "usage": meter.usage(self.supervisor.setup)})
