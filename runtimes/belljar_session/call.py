"""The supervisor's waiting during one cell: it passes output on, hears the host, and never blocks on the code."""

from __future__ import annotations

import os
import select
import time
from collections.abc import Callable

from belljar_guest import wire
from belljar_guest.relay import Output
from belljar_guest.wire import Link

from belljar_session import channel
from belljar_session.peer import Peer
from belljar_session.processes import Processes


class Call:
    def __init__(self, link: Link, family: Processes, output: Output) -> None:
        self.link = link
        self.family = family
        self.output = output
        # When the host asked for the cell to be stopped.
        self.stopped_at: float | None = None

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

    def wait(self, peer: Peer, milliseconds: int = 1000) -> None:
        """For one round of events."""
        poll = select.poll()
        for descriptor in (self.link.source, self.family.child_signals, *self.output.open):
            poll.register(descriptor, select.POLLIN)
        if not peer.hung_up:
            poll.register(peer.stream.fileno(), select.POLLIN | (select.POLLOUT if peer.unsent else 0))
        for descriptor, _ in poll.poll(milliseconds):
            if descriptor == self.family.child_signals:
                self.family.reap()
            elif descriptor == self.link.source:
                self._obey(self.link.receive()[0])
            elif descriptor in self.output.open:
                self.output.pass_on(descriptor)
            else:
                peer.flush()
                peer.read()

    def _obey(self, kind: int) -> None:
        if kind != wire.KILL:
            raise wire.GuestError(f"the host sent frame {kind} during a cell")
        self.stopped_at = time.monotonic()

    def is_stopped(self, for_seconds: float = 0.0) -> bool:
        return self.stopped_at is not None and time.monotonic() - self.stopped_at >= for_seconds
