"""PID 1 of a confined sandbox. It never runs user code, it alone holds the stream, and it serves call after call."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import os
import select

from belljar_guest import meter, script, wire
from belljar_guest.backstop import Backstop
from belljar_guest.relay import Relay
from belljar_guest.worker import Worker
from belljar_guest.workspace import Workspace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

    from belljar_session.keeper import Keeper

    from belljar_guest.wire import Link, Message


class Supervisor:
    def __init__(self, link: Link, setup: Message, node_start: str) -> None:
        self.link = link
        self.setup = setup
        self.node_start = node_start
        self.child_signals = _watch_only_for_children()
        self.workspace = Workspace(link, setup["workdir"])
        self.relay: Relay | None = None
        self.session: Keeper | None = None
        self.code = bytearray()
        self.stdin = bytearray()

    def serve(self) -> NoReturn:
        while True:
            # A waiting worker says nothing, so its gate is readable only once it has died.
            if (
                self.relay
                and self.link.source not in select.select([self.link.source, self.relay.worker.gate], [], [])[0]
            ):
                raise wire.GuestError("its worker died while it waited")
            if self.session:
                self.session.wait_for_the_host()
            kind, payload = self.link.receive()
            if kind == wire.PREPARE:
                self._prepare(wire.parse(payload))
            elif kind == wire.CODE:
                self.code += payload
            elif kind == wire.INPUT and self.relay and self.relay.worker.stdin_is_file:
                wire.write_all(self.relay.worker.stdin, payload)
            elif kind == wire.INPUT:
                self.stdin += payload
            elif kind == wire.START:
                self._run(wire.parse(payload))
            elif kind == wire.CELL and self.session:
                self._run_cell(self.session, wire.parse(payload))
            elif kind == wire.REJECT and self.session:
                self._report(wire.CELL_ENDED, self.session.reject())
            elif kind in (wire.STAGE, wire.STAGE_MODE, wire.UNSTAGE):
                fits = self.session.room() if self.session else lambda _: True
                self._report(wire.READY, {"refusal": self.workspace.stage(kind, payload, fits)})
            elif kind == wire.RESET and self.session:
                self.session.reset(self.workspace)
            elif kind == wire.COLLECT:
                self.workspace.collect(wire.parse(payload))
            elif kind == wire.TAKE:
                self.workspace.take(wire.parse(payload))
            elif kind not in (wire.STDIN, wire.KILL):  # These may cross with the end of their run.
                raise wire.GuestError(f"the host sent the unknown frame {kind}")

    def _prepare(self, request: Message) -> None:
        if request["session"]:
            from belljar_session.keeper import Keeper

            self.session = Keeper(self.link, self.setup, self.child_signals)
            self.workspace.watch.renews = True
        else:
            worker = Worker(request["language"], self.setup, self.node_start)
            self.relay = Relay(self.link, worker, self.child_signals)
            if self.setup["workdir"] == "/work":
                self.workspace.stand_by()
        self._report(wire.READY, {})

    def _run(self, start: Message) -> None:
        if self.relay is None:
            raise wire.GuestError("the host started a run that it had not prepared")
        with Backstop(start["backstop_seconds"]):
            self._report(wire.EXITED, self.relay.run(bytes(self.code), bytes(self.stdin), start))
        self.relay.close()
        self.relay, self.code, self.stdin = None, bytearray(), bytearray()

    def _run_cell(self, session: Keeper, start: Message) -> None:
        before, code, self.code = self._usage(), bytes(self.code), bytearray()
        with Backstop(start["backstop_seconds"]):
            self._report(wire.CELL_ENDED, {**session.run(code, start), "before": before})

    def _report(self, kind: int, message: Message) -> None:
        self.link.send_message(kind, {**message, "usage": self._usage()})

    def _usage(self) -> Message | None:
        return meter.usage() if "meter" in self.setup["duties"] else None


def _watch_only_for_children() -> int:
    """Returns a descriptor that yields the number of each signal that tells of a child's end.

    The kernel keeps from PID 1 every signal sent from inside that it has no handler for, so Python's own goes.
    """
    _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
    source, sink = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    _signal.set_wakeup_fd(sink, warn_on_full_buffer=False)
    for number in (_signal.SIGCHLD, script.LEAVING):
        _signal.signal(number, lambda *_: None)
    return source
