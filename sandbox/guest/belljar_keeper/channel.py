"""What the supervisor and an interpreter say to each other, over a socket of their own.

An order is a length and a marshalled tuple. An answer is the order's token, a length and bytes that only the host
reads. A snapshot announces its process id, and is woken by one byte.
"""

from __future__ import annotations

import _socket
from marshal import dumps, loads
from os import _exit, read
from struct import Struct
from typing import Any

SNAPSHOT, CELL = range(2)
NUMBER = Struct("i")
TOKEN_BYTES = 16
ANSWER_HEADER = TOKEN_BYTES + NUMBER.size
WAKE = b"!"

_ONE_DESCRIPTOR = _socket.CMSG_SPACE(NUMBER.size)


def order(*parts: Any) -> bytes:
    body = dumps(parts)
    return NUMBER.pack(len(body)) + body


def answer(token: bytes, body: bytes) -> bytes:
    return token + NUMBER.pack(len(body)) + body


def enclose(descriptor: int) -> list[tuple[int, int, bytes]]:
    return [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, NUMBER.pack(descriptor))]


def next_order(stream: _socket.socket) -> tuple[tuple[Any, ...], int | None]:
    """Also returns the descriptor that came with it, if this process had room for one."""
    header, extras, _, _ = stream.recvmsg(NUMBER.size, _ONE_DESCRIPTOR, _socket.MSG_CMSG_CLOEXEC)
    (length,) = NUMBER.unpack(header)
    body = bytearray()
    while len(body) < length:
        body += read(stream.fileno(), length - len(body)) or _exit(1)
    return loads(body), NUMBER.unpack(extras[0][2])[0] if extras and extras[0][2] else None
