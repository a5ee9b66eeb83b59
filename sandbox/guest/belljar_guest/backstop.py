"""Ends a sandbox whose host should have killed it by now.

The host keeps every deadline, and its own death ends the stream. But a container outlives a Docker daemon that is
killed: its stream stays open, and nobody can reach it until the daemon is back.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import os
import time


class Backstop:
    """By a signal, which also ends a write that nobody reads. Nothing is forked meanwhile, so none inherits it."""

    def __init__(self, seconds: float | None) -> None:
        self.due = None if seconds is None else time.monotonic() + seconds

    def __enter__(self) -> None:
        if self.due is not None:
            _signal.signal(_signal.SIGALRM, self._ring)
            _signal.setitimer(_signal.ITIMER_REAL, max(self.due - time.monotonic(), 0.001), 1)

    def __exit__(self, *_: object) -> None:
        if self.due is not None:
            _signal.setitimer(_signal.ITIMER_REAL, 0)
            _signal.signal(_signal.SIGALRM, _signal.SIG_DFL)

    def _ring(self, *_: object) -> None:
        # The code can send this signal too.
        if self.due is not None and time.monotonic() >= self.due:
            os._exit(1)
