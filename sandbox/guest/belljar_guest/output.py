"""Passes a process's stdout and stderr on to the host."""

from __future__ import annotations

import os
import select
import time
from functools import partial

from belljar_guest import frames
from belljar_guest.wire import CHUNK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from belljar_guest.lockstep import Lockstep
    from belljar_guest.wire import Stream, Wait

# After this many frames, small writes are left to gather in the pipe. Else a loop of prints would spend half of its
# CPU allowance on waking the supervisor.
PROMPT_FRAMES = 32
GATHER_SECONDS = 0.001
NO_LIMIT = 1 << 62


class Output:
    """Past the limit it only drains the pipes."""

    def __init__(self, stream: Stream, pipes: tuple[int, ...], limit: int, lockstep: Lockstep | None = None) -> None:
        self.stream = stream
        self.kinds = dict(zip(pipes, (frames.STDOUT, frames.STDERR)))
        self.open = set(pipes)
        self.lockstep = lockstep
        # One byte past the limit tells the host that something was dropped.
        self.room = dict.fromkeys((frames.STDOUT, frames.STDERR), limit + 1)
        self.prompt_frames = PROMPT_FRAMES if limit < NO_LIMIT else NO_LIMIT

    def waits(self) -> list[Wait]:
        if self.stream.credit <= 0:
            return []
        if self.lockstep:
            return [(self.lockstep.order.fileno(), select.POLLIN, self._pass_in_order)]
        return [(descriptor, select.POLLIN, partial(self._pass_on, descriptor)) for descriptor in self.open]

    def drain(self) -> None:
        """Call it once nothing can write any more."""
        self._pass_in_order(last=True)
        for descriptor in self.kinds:
            while descriptor in self.open and self._forward(descriptor):
                pass

    def say(self, sentence: str) -> None:
        self._send(frames.STDERR, f"{sentence}\n".encode())

    def _pass_on(self, descriptor: int) -> None:
        if 0 < self._forward(descriptor) < CHUNK // 4 and self.prompt_frames < 0:
            self.stream.link.flush()
            time.sleep(GATHER_SECONDS)

    def _pass_in_order(self, last: bool = False) -> None:
        if self.lockstep:
            for descriptor in self.lockstep.written():
                self._forward(descriptor)
            if last or self.lockstep.writes_left <= 0:
                self.lockstep.end()
                self.lockstep = None

    def _forward(self, descriptor: int) -> int:
        try:
            data = os.read(descriptor, CHUNK)
        except BlockingIOError:
            return 0
        except OSError:  # That is how a terminal ends.
            data = b""
        if not data:
            self.open.discard(descriptor)
        self._send(self.kinds[descriptor], data)
        return len(data)

    def _send(self, kind: int, data: bytes) -> None:
        self.prompt_frames -= 1
        if kept := data[: self.room[kind]]:
            self.room[kind] -= len(kept)
            self.stream.send(kind, kept)
