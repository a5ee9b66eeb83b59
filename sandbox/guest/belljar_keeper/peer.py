"""The supervisor's handle on an interpreter, or on a snapshot that may become one."""

from __future__ import annotations

import _socket
import os
import select
from contextlib import suppress

from belljar_guest import frames, kernel
from belljar_guest.processes import Processes

from belljar_keeper import channel

FIRST_TO_GO = b"1000"


class Confused(Exception):
    """It has said something that no interpreter in good order would."""


class Peer:
    def __init__(self, family: Processes) -> None:
        self.family = family
        self.stream, self.far = _socket.socketpair()
        self.stream.setblocking(False)
        self.pid = 0
        self.score = -1
        self.usual_score = b""
        self.unsent = memoryview(b"")
        self.received = bytearray()
        self.hung_up = False
        # Whether the code had processes of its own when this snapshot was taken.
        self.had_children = False

    @property
    def status(self) -> int | None:
        """Its wait status, or None while it lives."""
        return self.family.statuses.get(self.pid)

    def is_there(self) -> bool:
        self.read()
        return self.status is None and not self.hung_up

    def require_silence(self) -> None:
        self.read()
        if self.received:
            raise Confused

    def send(self, data: bytes, enclosed: Peer | None = None) -> None:
        self.unsent = memoryview(data)
        if enclosed:
            with suppress(OSError):
                self.unsent = self.unsent[self.stream.sendmsg([data], channel.enclose(enclosed.far.fileno())) :]
            enclosed.far.close()
        self.flush()

    def flush(self) -> None:
        try:
            if self.unsent:
                self.unsent = self.unsent[self.stream.send(self.unsent) :]
        except BlockingIOError:
            return
        except OSError:
            self.unsent = memoryview(b"")

    def talk(self) -> None:
        self.flush()
        self.read()

    def read(self) -> None:
        try:
            data = os.read(self.stream.fileno(), 1 << 16)
        except BlockingIOError:
            return
        except OSError:
            data = b""
        self.received += data
        self.hung_up = not data

    def take_pid(self) -> bool:
        """Whether it has announced itself. A false number harms only the session that gave it."""
        if len(self.received) < channel.NUMBER.size:
            return False
        (pid,) = channel.NUMBER.unpack_from(self.received)
        if len(self.received) > channel.NUMBER.size or pid <= 1 or pid in self.family.statuses:
            raise Confused
        # A snapshot that is woken hands over to a fork of itself.
        self._kill()
        self.pid = pid
        self.family.follow(pid)
        self.received.clear()
        return True

    def announces_within(self, seconds: float) -> bool:
        if select.select([self.stream], [], [], seconds)[0]:
            self.read()
        with suppress(Confused):
            return self.take_pid()
        return False

    def take_answer(self, token: bytes) -> bytes | None:
        if not token.startswith(self.received[: channel.TOKEN_BYTES]):
            raise Confused
        if len(self.received) < channel.ANSWER_HEADER:
            return None
        (length,) = channel.NUMBER.unpack_from(self.received, channel.TOKEN_BYTES)
        missing = channel.ANSWER_HEADER + length - len(self.received)
        if missing < 0 or length > frames.MAX_PAYLOAD:
            raise Confused
        if missing:
            return None
        answer, self.received = bytes(self.received[channel.ANSWER_HEADER :]), bytearray()
        return answer

    def offer_to_the_memory_killer(self, first: bool) -> None:
        """A running interpreter should go first: before its snapshots, its supervisor and any session that waits."""
        with suppress(OSError):
            if self.score < 0:
                self.score = os.open(f"/proc/{self.pid}/oom_score_adj", os.O_WRONLY)
                self.usual_score = kernel.read_file("/proc/self/oom_score_adj")
            os.pwrite(self.score, FIRST_TO_GO if first else self.usual_score, 0)

    def discard(self) -> None:
        self._kill()
        self.stream.close()
        self.far.close()
        if self.score >= 0:
            os.close(self.score)
            self.score = -1

    def _kill(self) -> None:
        if self.pid and self.status is None:
            self.family.kill(self.pid)
        self.family.statuses.pop(self.pid, None)
        self.pid = 0
