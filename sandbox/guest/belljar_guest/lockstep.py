"""Reads a program's stdout and stderr in the order in which it wrote them.

Two pipes tell nothing of that order. But a pipe that holds one packet makes a second write wait until the first is
read, and epoll lists pipes in the order in which they were written to. That slows a program, so it ends after a while.
"""

from __future__ import annotations

import fcntl
import os
import select

MOST_WRITES = 2000
_ONE_PAGE, _USUAL_SIZE = 1, 1 << 16
_F_SETPIPE_SZ = 1031


class Lockstep:
    def __init__(self, pipes: dict[int, int]) -> None:
        """Takes the writing end of each reading end. Raises OSError where the kernel has no such pipes."""
        self.writes_left = MOST_WRITES
        self.order = select.epoll()
        self.sinks = [os.dup(sink) for sink in pipes.values()]
        try:
            for sink in self.sinks:
                fcntl.fcntl(sink, fcntl.F_SETFL, os.O_DIRECT)
                fcntl.fcntl(sink, _F_SETPIPE_SZ, _ONE_PAGE)
        except OSError:
            self.end()
            raise
        for source in pipes:
            self.order.register(source, select.EPOLLIN | select.EPOLLET)

    def written(self) -> list[int]:
        """The pipes that have a packet, oldest first. Each must be read before this is called again."""
        sources = [source for source, _ in self.order.poll(0)]
        self.writes_left -= len(sources)
        return sources

    def end(self) -> None:
        self.order.close()
        for sink in self.sinks:
            try:
                fcntl.fcntl(sink, fcntl.F_SETFL, fcntl.fcntl(sink, fcntl.F_GETFL) & ~os.O_DIRECT)
                fcntl.fcntl(sink, _F_SETPIPE_SZ, _USUAL_SIZE)
            except OSError:  # The pipe works as it is, only more slowly.
                pass
            os.close(sink)
