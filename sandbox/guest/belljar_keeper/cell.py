"""The stream of one cell. While the keeper waits for an interpreter, it passes the output on and hears the host."""

from __future__ import annotations

import os
import select
import time
from collections.abc import Callable

from belljar_guest import frames, wire
from belljar_guest.output import Output
from belljar_guest.supervisor import Supervisor

from belljar_keeper import channel
from belljar_keeper.peer import Peer


class Cell(wire.Stream):
    def __init__(self, supervisor: Supervisor, number: int, run: Callable[[Cell, wire.Message], None]) -> None:
        super().__init__(supervisor.link, number)
        self.supervisor = supervisor
        self.run = run
        self.code = bytearray()
        self.output = Output(self, (), 0)
        # When the host asked for the cell to be stopped.
        self.stopped_at: float | None = None

    def obey(self, kind: int, payload: bytes) -> None:
        if kind == frames.CODE:
            self.code += payload
        elif kind == frames.START:
            start = wire.parse(payload)
            self.backstop = start["backstop_seconds"] and time.monotonic() + start["backstop_seconds"]
            self.supervisor.tasks.append(lambda: self.run(self, start))
        elif kind == frames.KILL:
            self.stopped_at = time.monotonic()
        elif kind != frames.DATA:  # A cell has no stdin.
            super().obey(kind, payload)

    def waits(self) -> list[wire.Wait]:
        return self.output.waits()

    def ask(self, peer: Peer, request: wire.Message, give_up: Callable[[], bool]) -> bytes | None:
        """Returns the answer, or None if the interpreter died or was given up."""
        token = os.urandom(channel.TOKEN_BYTES)
        peer.send(channel.order(channel.CELL, token, request))
        answer = None
        while answer is None and peer.status is None and not give_up():
            self.wait(peer)
            answer = peer.take_answer(token)
        return answer

    def await_pid(self, peer: Peer, give_up: Callable[[], bool]) -> bool:
        while not (peer.hung_up or give_up()):
            self.wait(peer)
            if peer.take_pid():
                return True
        return False

    def wait(self, peer: Peer, seconds: float = 1.0) -> None:
        talk = (peer.stream.fileno(), select.POLLIN | (select.POLLOUT if peer.unsent else 0), peer.talk)
        self.supervisor.turn(seconds, *([] if peer.hung_up else [talk]))

    def is_stopped(self, for_seconds: float = 0.0) -> bool:
        return self.stopped_at is not None and time.monotonic() - self.stopped_at >= for_seconds
