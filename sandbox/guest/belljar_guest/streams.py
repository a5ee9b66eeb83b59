"""The streams that carry a process, or a connection to one, for as long as the host wants it."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _socket
import fcntl
import os
import select
import struct
import time

from belljar_guest import frames, kernel, leftovers, meter, processes, wire, worker
from belljar_guest.lockstep import Lockstep
from belljar_guest.output import NO_LIMIT, Output
from belljar_guest.wire import Sink, Stream

TYPE_CHECKING = False
if TYPE_CHECKING:
    from belljar_guest.processes import Processes
    from belljar_guest.wire import Link, Message, Wait

_TIOCSCTTY, _TIOCSWINSZ = 0x540E, 0x5414


class _NoFolder(OSError):
    reason = "no_folder"


class Process(Stream):
    """A process that leads a session of its own. Its stream ends once it has, and its output is closed."""

    def __init__(self, link: Link, number: int, family: Processes, pid: int, streams: tuple[int, ...]) -> None:
        super().__init__(link, number)
        self.family = family
        self.pid = pid
        self.stdin = Sink(self, streams[0])
        self.pipes = streams[1:]
        self.output = Output(self, self.pipes, NO_LIMIT)
        self.status: int | None = None
        self.told_of_exit = False
        family.follow(pid)

    @classmethod
    def spawn(cls, link: Link, number: int, family: Processes, setup: Message, command: Message) -> Process:
        near: tuple[int, ...]
        folder = command["folder"] or setup["workdir"]
        if not os.path.isdir(folder):
            raise _NoFolder(folder)
        if command["terminal"]:
            master, slave = os.openpty()
            _resize(master, command["terminal"])
            near, far = (os.dup(master), master), (slave, slave, slave)
        else:
            near, far = worker.open_streams(stdin_is_file=False)

        def start() -> None:
            os.setsid()
            if command["terminal"]:
                fcntl.ioctl(0, _TIOCSCTTY, 0)
            worker.enter({**setup, "workdir": folder})
            # As for a program, when memory runs out. Until its exec, its own /proc would be closed to it.
            kernel.prctl(kernel.PR_SET_DUMPABLE, 1)
            if os.access("/proc/self/oom_score_adj", os.W_OK):
                kernel.write_file("/proc/self/oom_score_adj", b"1000")
            os.environ.update(command["environment"])
            if command["helper"]:
                worker.help_with(command["arguments"])
            worker.execute([worker.find(command["arguments"][0]), *command["arguments"][1:]])

        try:
            process = cls(link, number, family, worker.fork(far, start), near)
        except OSError:
            for descriptor in {*near, *far}:
                os.close(descriptor)
            raise
        process.send_message(frames.READY, {"pid": process.pid})
        return process

    def obey(self, kind: int, payload: bytes) -> None:
        if kind == frames.DATA:
            self.stdin.add(payload)
        elif kind == frames.SIGNAL:
            self._signal(payload[0])
        elif kind == frames.RESIZE and len(self.pipes) == 1:
            _resize(self.pipes[0], wire.parse(payload))
        elif kind != frames.RESIZE:
            super().obey(kind, payload)

    def waits(self) -> list[Wait]:
        return self.stdin.waits() + self.output.waits()

    def advance(self) -> None:
        status = self._exit_status()
        if status is not None and not self.output.open:
            self.finish(frames.ENDED, {"exit": processes.describe_exit(status)})
        elif status is not None:
            self._tell_of_exit(status)

    def close(self) -> None:
        super().close()
        self._signal(_signal.SIGKILL)
        if self.status is None:
            del self.family.statuses[self.pid]
        self.stdin.close()
        for descriptor in self.pipes:
            os.close(descriptor)

    def _exit_status(self) -> int | None:
        if self.status is None and self.family.statuses[self.pid] is not None:
            self.status = self.family.statuses.pop(self.pid)
        return self.status

    def _tell_of_exit(self, status: int) -> None:
        if not self.told_of_exit:
            self.told_of_exit = True
            self.send_message(frames.EXITED, processes.describe_exit(status))

    def _signal(self, number: int) -> None:
        if self._exit_status() is None:
            if not processes.signal(-self.pid, number):  # Until it has called setsid, it has no group.
                processes.signal(self.pid, number)
        elif self.output.open and not processes.signal(self.pid, 0):  # Its number may be another's by now.
            processes.signal(-self.pid, number)


class Program(Process):
    """The worker of a sandbox that is for one program. Its stream ends only once no process at all is left."""

    def __init__(self, link: Link, family: Processes, setup: Message) -> None:
        near, far = worker.open_streams(setup["stdin_is_file"])
        self.lockstep = _in_lockstep(dict(zip(near[1:], far[1:]))) if setup["ordered_output"] else None
        gate, far_gate = (end.detach() for end in _socket.socketpair())

        def start() -> None:
            os.setsid()
            worker.become(setup)

        super().__init__(link, 0, family, worker.fork((*far, far_gate), start), near)
        self.setup = setup
        if (said := os.read(gate, wire.CHUNK)) != b"!":
            failed = wire.parse(said[wire.HEADER.size :]) if said else {"reason": "failed", "message": self._stderr()}
            raise wire.GuestError(failed["message"], failed["reason"])
        self.gate = Sink(None, gate)
        self.code = bytearray()
        self.has_started = False
        # Whether nothing else has run here, which might kill it and still need the sandbox.
        self.is_alone = True
        self.leftovers: Message | None = None
        score = f"/proc/{self.pid}/oom_score_adj"
        self.score = os.open(score, os.O_WRONLY) if os.access(score, os.W_OK) else None

    def obey(self, kind: int, payload: bytes) -> None:
        if kind == frames.CODE:
            self.code += payload
        elif kind == frames.START:
            self._release(wire.parse(payload))
        elif kind == frames.KILL:
            if self.told_of_exit:
                processes.signal(-1, _signal.SIGSTOP)
                self.leftovers = leftovers.describe(processes.others(), self.setup["workdir"])
            processes.signal(-1, _signal.SIGKILL)
        else:
            super().obey(kind, payload)

    def waits(self) -> list[Wait]:
        return super().waits() + self.gate.waits() if self.has_started else self.stdin.waits()

    def advance(self) -> None:
        status = self._exit_status()
        if not self.has_started:
            if status is not None:
                if self.is_alone or self.number:
                    raise wire.GuestError("its worker died while it waited")
                self.close()
        elif status is None:
            if not self.output.open:
                token, status = divmod(os.fstat(self.pipes[0]).st_mtime_ns, 10**9)
                if token == self.setup["exit_token"]:  # See worker.py.
                    processes.signal(-1, _signal.SIGKILL)
                    self._end((status & 0xFF) << 8)
        elif self.family.is_empty:
            self._end(status)
        else:
            self._tell_of_exit(status)

    def _release(self, start: Message) -> None:
        self.output = Output(self, self.pipes, start["output_limit"], self.lockstep)
        self.backstop = start["backstop_seconds"] and time.monotonic() + start["backstop_seconds"]
        self.has_started = True
        # When memory runs out, the kernel should take a running program: not its supervisor, nor a worker that waits.
        if self.score is not None:
            os.write(self.score, b"1000")
        self.gate.add(len(self.code).to_bytes(4, "big") + self.code)

    def _end(self, status: int) -> None:
        self.output.drain()
        ended = {"exit": processes.describe_exit(status), "leftovers": self.leftovers}
        self.finish(frames.ENDED, {**ended, "usage": meter.usage(self.setup)})

    def _stderr(self) -> str:
        said = os.read(self.pipes[1], 2000) if select.select(self.pipes[1:], [], [], 0)[0] else b""
        return f"its worker did not start: {said.decode(errors='replace')}"


class Connection(Stream):
    """A byte channel to a port on the sandbox's own loopback."""

    def __init__(self, link: Link, number: int, socket: _socket.socket) -> None:
        super().__init__(link, number)
        self.socket = socket
        self.sink = Sink(self, os.dup(self.socket.fileno()))
        self.is_connected = False
        self.is_reading = self.is_writing = True

    @classmethod
    def to_port(cls, link: Link, number: int, port: int, ipv6: bool) -> Connection:
        family, address = (_socket.AF_INET6, "::1") if ipv6 else (_socket.AF_INET, "127.0.0.1")
        connection = cls(link, number, _socket.socket(family, _socket.SOCK_STREAM))
        connection.socket.connect_ex((address, port))
        return connection

    def obey(self, kind: int, payload: bytes) -> None:
        if kind != frames.DATA:
            super().obey(kind, payload)
        self.sink.add(payload)

    def waits(self) -> list[Wait]:
        if not self.is_connected:
            return [(self.socket.fileno(), select.POLLOUT, self._connected)]
        reading = self.is_reading and self.credit > 0
        return [*self.sink.waits(), *([(self.socket.fileno(), select.POLLIN, self._read)] if reading else [])]

    def advance(self) -> None:
        if self.is_writing and self.sink.descriptor < 0:
            self.is_writing = False
            try:
                self.socket.shutdown(_socket.SHUT_WR)
            except OSError:  # The other end has gone.
                pass

    def close(self) -> None:
        super().close()
        self.sink.close()
        self.socket.close()

    def _connected(self) -> None:
        self.is_connected = True
        try:
            self.socket.getpeername()
            self.send_message(frames.READY, {})
        except OSError:
            self.finish(frames.FAILED, {"reason": "refused", "message": "nothing listens on that port"})

    def _read(self) -> None:
        try:
            data = self.socket.recv(wire.CHUNK)
            self.is_reading = bool(data)
            self.send(frames.DATA, data)
        except BlockingIOError:
            return
        except OSError as error:
            self.finish(frames.FAILED, wire.failure(error))


def _resize(terminal: int, size: Message) -> None:
    fcntl.ioctl(terminal, _TIOCSWINSZ, struct.pack("4H", size["rows"], size["columns"], 0, 0))


def _in_lockstep(pipes: dict[int, int]) -> Lockstep | None:
    try:
        return Lockstep(pipes)
    except OSError:  # As on gVisor. The streams are then joined as they happen to be read.
        return None
