"""The one way out: a listener on the sandbox's loopback, whose connections go to the host as bytes.

Nothing here decides where they lead. A connection is accepted only for a stream that the host has opened.
"""

from __future__ import annotations

import _socket
import select

from belljar_guest import frames
from belljar_guest.streams import Connection
from belljar_guest.wire import Stream

TYPE_CHECKING = False
if TYPE_CHECKING:
    from belljar_guest.wire import Link, Wait

BACKLOG = 1024


def listen(port: int) -> _socket.socket:
    listener = _socket.socket(_socket.AF_INET, _socket.SOCK_STREAM)
    listener.setsockopt(_socket.IPPROTO_TCP, _socket.TCP_NODELAY, 1)
    listener.bind(("127.0.0.1", port))
    listener.listen(BACKLOG)
    listener.setblocking(False)
    return listener


class Accept(Stream):
    """Waits for a connection, which then takes its place among the streams."""

    def __init__(self, link: Link, number: int, listener: _socket.socket, streams: dict[int, Stream]) -> None:
        super().__init__(link, number)
        self.listener = listener
        self.streams = streams

    def waits(self) -> list[Wait]:
        return [(self.listener.fileno(), select.POLLIN, self._accept)]

    def _accept(self) -> None:
        try:
            descriptor, _ = self.listener._accept()  # type: ignore[attr-defined]
        except OSError:  # The code has given up on it.
            return
        self.streams[self.number] = _Accepted(self.link, self.number, _socket.socket(fileno=descriptor))


class _Accepted(Connection):
    def __init__(self, link: Link, number: int, socket: _socket.socket) -> None:
        super().__init__(link, number, socket)
        self.is_connected = True
        self.is_settling = False
        self.send_message(frames.READY, {})

    def obey(self, kind: int, payload: bytes) -> None:
        self.is_settling |= kind == frames.SETTLE
        super().obey(frames.DATA if kind == frames.SETTLE else kind, payload)

    def advance(self) -> None:
        super().advance()
        # A sink that closes before the end has lost its reader, and the host would wait for credit.
        if not self.is_writing and (self.is_settling or self.sink.unwritten):
            self.finish(frames.DONE, {})
