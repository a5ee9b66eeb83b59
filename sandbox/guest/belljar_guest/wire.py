"""The guest's one connection to the host, and the streams that share it. See frames.py."""

from __future__ import annotations

import fcntl
import json
import os
import select
from struct import Struct

from belljar_guest import frames

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Message = dict[str, Any]
    # A descriptor, the events to wait for, and what to call then.
    Wait = tuple[int, int, Callable[[], object]]

HEADER = Struct(">BII")
CHUNK = 1 << 16
FIRST_PRIVATE_DESCRIPTOR = 10


class GuestError(Exception):
    """The sandbox cannot do its job. The host reports this as an error, never as a program's result."""

    def __init__(self, message: str, reason: str = "failed") -> None:
        super().__init__(message)
        self.reason = reason


class Link:
    def __init__(self, source: int, sink: int) -> None:
        self.source = source
        self.sink = sink
        self.unread = bytearray()
        self.unsent = bytearray()

    @classmethod
    def from_stdio(cls) -> Link:
        return cls(*(fcntl.fcntl(each, fcntl.F_DUPFD_CLOEXEC, FIRST_PRIVATE_DESCRIPTOR) for each in (0, 1)))

    def read(self) -> None:
        # The owner is gone. The kernel ends every other process with PID 1.
        self.unread += os.read(self.source, frames.WINDOW if self.unread else CHUNK) or os._exit(0)

    def take(self) -> tuple[int, int, bytes] | None:
        """The next frame, if all of it has been read."""
        if len(self.unread) < HEADER.size:
            return None
        kind, stream, length = HEADER.unpack_from(self.unread)
        if length > frames.MAX_PAYLOAD:
            raise GuestError(f"the host sent a frame of {length} bytes")
        if len(self.unread) < (end := HEADER.size + length):
            return None
        payload = bytes(memoryview(self.unread)[HEADER.size : end])
        del self.unread[:end]
        return kind, stream, payload

    def receive(self) -> tuple[int, bytes]:
        """Waits for a frame. Only a guest that is starting may."""
        while (frame := self.take()) is None:
            self.read()
        return frame[0], frame[2]

    def send(self, kind: int, stream: int, payload: bytes) -> None:
        self.unsent += HEADER.pack(kind, stream, len(payload))
        self.unsent += payload

    def flush(self) -> None:
        try:
            while self.unsent:
                del self.unsent[: os.write(self.sink, self.unsent)]
        except BlockingIOError:
            return

    def announce(self, kind: int, message: Message) -> None:
        self.send(kind, 0, json.dumps(message).encode())
        self.flush()

    def fail(self, error: BaseException) -> None:
        os.set_blocking(self.sink, True)
        self.announce(frames.FAILED, failure(error))


class Stream:
    """One exchange with the host. It reads nothing from the code while it has no credit, so it stalls only itself."""

    def __init__(self, link: Link, number: int) -> None:
        self.link = link
        self.number = number
        self.credit = frames.WINDOW
        self.is_open = True
        # When the sandbox ends itself, for a host that can be out of reach: a container outlives a killed daemon.
        self.backstop: float | None = None

    def send(self, kind: int, payload: bytes = b"") -> None:
        if self.is_open:
            self.credit -= len(payload) + frames.FRAME_COST
            self.link.send(kind, self.number, payload)

    def send_message(self, kind: int, message: Message) -> None:
        self.send(kind, json.dumps(message).encode())

    def finish(self, kind: int, message: Message) -> None:
        self.send_message(kind, message)
        self.close()

    def obey(self, kind: int, payload: bytes) -> None:
        raise GuestError(f"the host sent frame {kind} out of turn")

    def waits(self) -> list[Wait]:
        return []

    def advance(self) -> None:
        """Called after each round of events."""

    def close(self) -> None:
        self.is_open = False


class Sink:
    """Writes a stream's DATA to a descriptor as fast as the code reads it, and gives the host credit for as much."""

    def __init__(self, stream: Stream | None, descriptor: int) -> None:
        os.set_blocking(descriptor, False)
        self.stream = stream
        self.descriptor = descriptor
        self.unwritten = bytearray()
        self.owed = 0
        self.is_ending = False

    def add(self, data: bytes) -> None:
        """No data means the end."""
        self.is_ending |= not data
        self.unwritten += data
        self.owed += frames.FRAME_COST
        self.write()

    def waits(self) -> list[Wait]:
        return [(self.descriptor, select.POLLOUT, self.write)] if self.unwritten and self.descriptor >= 0 else []

    def write(self) -> None:
        try:
            while self.unwritten and self.descriptor >= 0:
                count = os.write(self.descriptor, self.unwritten)
                del self.unwritten[:count]
                self.owed += count
        except BlockingIOError:
            pass
        except OSError:  # Nobody reads it any more. With no more credit, the host stops too.
            self.close()
        if self.stream and self.descriptor >= 0 and self.owed >= frames.WINDOW // 2:
            self.stream.link.send(frames.CREDIT, self.stream.number, self.owed.to_bytes(4, "big"))
            self.owed = 0
        if self.is_ending and not self.unwritten:
            self.close()

    def close(self) -> None:
        if self.descriptor >= 0:
            os.close(self.descriptor)
            self.descriptor = -1


def failure(error: BaseException) -> Message:
    return {"reason": getattr(error, "reason", "failed"), "message": str(error)[:4000] or repr(error)}


def parse(payload: bytes) -> Message:
    message: Message = json.loads(payload.decode())
    return message


def write_all(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(descriptor, rest) :]
