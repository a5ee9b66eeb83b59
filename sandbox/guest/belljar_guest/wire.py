"""The stream between the host and the supervisor: a kind, a four-byte length, a payload. See Frame.java."""

from __future__ import annotations

import fcntl
import json
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Message = dict[str, Any]

# From the host.
TEMPLATE, IDENTIFY, SETUP, PREPARE, CODE, INPUT, START, STDIN, KILL, STAGE, DATA, COLLECT = range(1, 13)
STAGED, SETTLE, TAKE, UNSTAGE, RESET, LOAD, CELL, REJECT, STAGE_MODE = range(13, 22)
# To the host.
READY, STDOUT, STDERR, WANT_STDIN, EXITED, FAILED, CHANGED, CONTENT, REMOVED, SKIPPED, COLLECTED = range(65, 76)
MODE_CHANGED, REPLY, CELL_ENDED, FOLDER, MAIN_ENDED = range(76, 81)

HEADER = 5
MAX_PAYLOAD = 1 << 20
FIRST_PRIVATE_DESCRIPTOR = 10


class GuestError(Exception):
    """The sandbox cannot do its job. The host reports this as an error, never as a program's result."""

    def __init__(self, message: str, reason: str = "failed") -> None:
        super().__init__(message)
        self.reason = reason


class Link:
    """Unbuffered, so that polling its descriptor tells the truth and a fork inherits no bytes."""

    def __init__(self, source: int, sink: int) -> None:
        self.source = source
        self.sink = sink

    @classmethod
    def from_stdio(cls) -> Link:
        return cls(*(fcntl.fcntl(each, fcntl.F_DUPFD_CLOEXEC, FIRST_PRIVATE_DESCRIPTOR) for each in (0, 1)))

    def receive(self) -> tuple[int, bytes]:
        kind, length = _parse_header(self._read(HEADER))
        return kind, self._read(length)

    def send(self, kind: int, payload: bytes = b"") -> None:
        write_all(self.sink, _header(kind, payload) + payload)

    def send_message(self, kind: int, message: Message) -> None:
        self.send(kind, json.dumps(message).encode())

    def _read(self, count: int) -> bytes:
        data = b""
        while len(data) < count:
            # The owner is gone. This is PID 1, so the kernel ends every other process with it.
            data += os.read(self.source, count - len(data)) or os._exit(0)
        return data


class Batch:
    """Buffered, for many frames one way. The host sends nothing past a batch's end until it has our answer."""

    BUFFER = 1 << 15

    def __init__(self, link: Link) -> None:
        self.source = open(link.source, "rb", self.BUFFER, closefd=False)
        self.sink = open(link.sink, "wb", self.BUFFER, closefd=False)

    def receive(self) -> tuple[int, bytes]:
        kind, length = _parse_header(self._read(HEADER))
        return kind, self._read(length)

    def send(self, kind: int, payload: bytes) -> None:
        self.sink.write(_header(kind, payload))
        self.sink.write(payload)

    def send_message(self, kind: int, message: Message) -> None:
        self.send(kind, json.dumps(message).encode())

    def flush(self) -> None:
        self.sink.flush()

    def _read(self, count: int) -> bytes:
        data = self.source.read(count)
        return data if len(data) == count else os._exit(0)


def _header(kind: int, payload: bytes) -> bytes:
    return bytes([kind]) + len(payload).to_bytes(4, "big")


def _parse_header(header: bytes) -> tuple[int, int]:
    length = int.from_bytes(header[1:], "big")
    if length > MAX_PAYLOAD:
        raise GuestError(f"the host sent a frame of {length} bytes")
    return header[0], length


def parse(payload: bytes) -> Message:
    message: Message = json.loads(payload.decode())
    return message


def write_all(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(descriptor, rest) :]
