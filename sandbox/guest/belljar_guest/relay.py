"""Carries one program's input and output, from its release until nothing of it is left."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import os
import select
import time

from belljar_guest import leftovers, script, wire

TYPE_CHECKING = False
if TYPE_CHECKING:
    from belljar_guest.lockstep import Lockstep
    from belljar_guest.wire import Link, Message
    from belljar_guest.worker import Worker

CHUNK = 1 << 16
# After this many frames, small writes are left to gather in the pipe. Else a loop of prints would spend half of its
# CPU allowance on waking the supervisor.
PROMPT_FRAMES = 32
GATHER_SECONDS = 0.001
ALL_CHILDREN = 0x40000000  # __WALL: also those cloned to send no SIGCHLD.


class Output:
    """Passes one call's stdout and stderr on to the host. Past the limit it only drains them."""

    def __init__(self, link: Link, stdout: int, stderr: int, limit: int) -> None:
        self.link = link
        self.stderr = stderr
        self.kinds = {stdout: wire.STDOUT, stderr: wire.STDERR}
        self.open = set(self.kinds)
        # One byte past the limit tells the host that something was dropped.
        self.room = dict.fromkeys(self.kinds, limit + 1)
        self.frames = 0

    def pass_on(self, descriptor: int) -> None:
        size = self.forward(descriptor)
        if size == 0:
            self.open.discard(descriptor)
        elif size and size < CHUNK // 4 and self.frames > PROMPT_FRAMES:
            time.sleep(GATHER_SECONDS)

    def drain(self) -> None:
        """Call it once nothing can write any more."""
        for descriptor in self.kinds:
            while self.forward(descriptor):
                pass

    def say(self, sentence: str) -> None:
        self._send(self.stderr, f"{sentence}\n".encode())

    def forward(self, descriptor: int) -> int | None:
        """Returns how much it read: 0 at the end, None if nothing is there yet."""
        try:
            data = os.read(descriptor, CHUNK)
        except BlockingIOError:
            return None
        self._send(descriptor, data)
        return len(data)

    def _send(self, descriptor: int, data: bytes) -> None:
        kept = data[: self.room[descriptor]]
        self.frames += 1
        if kept:
            self.room[descriptor] -= len(kept)
            self.link.send(self.kinds[descriptor], kept)


def describe_exit(status: int) -> Message:
    signal = os.WTERMSIG(status) if os.WIFSIGNALED(status) else 0
    return {"status": 0 if signal else os.WEXITSTATUS(status), "signal": signal}


class Relay:
    def __init__(self, link: Link, worker: Worker, child_signals: int) -> None:
        self.link = link
        self.worker = worker
        self.child_signals = child_signals
        self.unwritten = memoryview(b"")
        self.more_stdin = False
        self.stdin_open = True
        self.status: int | None = None
        self.left_early = False
        self.is_empty = False
        self.poll = select.poll()
        self.lockstep = worker.lockstep
        streams = [self.lockstep.order.fileno()] if self.lockstep else [worker.stdout, worker.stderr]
        for descriptor in (link.source, child_signals, *streams):
            self.poll.register(descriptor, select.POLLIN)

    def run(self, code: bytes, stdin: bytes, start: Message) -> Message:
        output = Output(self.link, self.worker.stdout, self.worker.stderr, start["output_limit"])
        self._offer_stdin(stdin, start["more_stdin"])
        self.worker.release(code)
        while self.status is None:
            for descriptor, _ in self.poll.poll():
                self._handle(descriptor, output)
        left = None if self.left_early or self.is_empty else self._let_the_rest_finish(output)
        self._kill_the_rest(wait=not self.left_early)
        if self.lockstep:
            self._pass_in_order(self.lockstep, output, last=True)
        output.drain()
        return {**describe_exit(self.status), "leftovers": left}

    def _let_the_rest_finish(self, output: Output) -> Message | None:
        self.link.send(wire.MAIN_ENDED)
        deadline = time.monotonic() + leftovers.GRACE_SECONDS
        while not self.is_empty and (seconds := deadline - time.monotonic()) > 0:
            for descriptor, _ in self.poll.poll(seconds * 1000):
                self._handle(descriptor, output)
        if self.is_empty:
            return None
        os.kill(-1, _signal.SIGSTOP)
        return leftovers.describe(leftovers.others(), self.worker.workdir)

    def close(self) -> None:
        """Returns only once nothing of the program is left."""
        self._reap(0)
        self._close_stdin()
        os.close(self.worker.stdout)
        os.close(self.worker.stderr)

    def _handle(self, descriptor: int, output: Output) -> None:
        if descriptor == self.child_signals:
            signals = os.read(descriptor, CHUNK)
            self._reap(os.WNOHANG)
            # Any process of the code can send this. It is killed for it, so it gains nothing over an exit.
            if self.status is None and script.LEAVING in signals and self._output_is_closed():
                self.status, self.left_early = 0, True
        elif descriptor == self.link.source:
            self._obey(*self.link.receive())
        elif descriptor == self.worker.stdin:
            self._feed()
        elif self.lockstep:
            self._pass_in_order(self.lockstep, output, last=False)
        else:
            output.pass_on(descriptor)
            if descriptor not in output.open:
                self.poll.unregister(descriptor)

    def _output_is_closed(self) -> bool:
        streams = select.poll()
        streams.register(self.worker.stdout, 0)
        streams.register(self.worker.stderr, 0)
        return len(streams.poll(0)) == 2

    def _pass_in_order(self, lockstep: Lockstep, output: Output, last: bool) -> None:
        for descriptor in lockstep.written():
            output.forward(descriptor)
        if last or lockstep.writes_left <= 0:
            self.poll.unregister(lockstep.order.fileno())
            lockstep.end()
            self.lockstep = None
            for descriptor in (self.worker.stdout, self.worker.stderr):
                self.poll.register(descriptor, select.POLLIN)

    def _obey(self, kind: int, payload: bytes) -> None:
        if kind == wire.STDIN:
            self._offer_stdin(payload, more=bool(payload))
        elif kind == wire.KILL:
            self._kill_the_rest()
        else:
            raise wire.GuestError(f"the host sent frame {kind} during a run")

    def _offer_stdin(self, data: bytes, more: bool) -> None:
        if self.stdin_open:
            self.unwritten, self.more_stdin = memoryview(data), more
            self.poll.register(self.worker.stdin, select.POLLOUT)
            self._feed()

    def _feed(self) -> None:
        if not self.stdin_open:
            return
        try:
            if self.unwritten:
                self.unwritten = self.unwritten[os.write(self.worker.stdin, self.unwritten) :]
        except BlockingIOError:
            return
        except BrokenPipeError:
            self.unwritten, self.more_stdin = memoryview(b""), False
        if not self.unwritten:
            self.poll.unregister(self.worker.stdin)
            if self.more_stdin:
                self.link.send(wire.WANT_STDIN)
            else:
                self._close_stdin()

    def _close_stdin(self) -> None:
        if self.stdin_open:
            self.stdin_open = False
            os.close(self.worker.stdin)

    def _kill_the_rest(self, wait: bool = True) -> None:
        try:
            # From PID 1 this reaches every other process of the sandbox, and no fork can slip past it.
            os.kill(-1, _signal.SIGKILL)
        except ProcessLookupError:
            return  # Not even a zombie is left.
        if wait:
            self._reap(0)

    def _reap(self, flags: int) -> None:
        while True:
            try:
                pid, status = os.waitpid(-1, flags | ALL_CHILDREN)
            except ChildProcessError:  # Every process of a sandbox descends from its PID 1.
                self.is_empty = True
                return
            if pid == 0:
                return
            # A later process may be given the same number.
            if pid == self.worker.pid and self.status is None:
                self.status = status
