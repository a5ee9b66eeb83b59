"""Keeps one session in the supervisor: its interpreter, the snapshots of it, and the truth about its state."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import os
import select
import sys
import time
from collections.abc import Callable
from contextlib import suppress

from belljar_guest import frames, leftovers, meter, processes, wire, worker
from belljar_guest.frozen import Frozen
from belljar_guest.output import Output
from belljar_guest.processes import describe_exit
from belljar_guest.supervisor import PATIENCE_SECONDS, Supervisor

from belljar_keeper import channel, files
from belljar_keeper.cell import Cell
from belljar_keeper.peer import Confused, Peer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from belljar_guest.wire import Message

RESUME_SECONDS = 10.0
TIDY_SECONDS = 0.003
# How long past the cell's end an interpreter may still take for its snapshot.
LATE_SNAPSHOT_SECONDS = 3.0
# In full mode the host first comes for the files, and should not be kept waiting.
COLLECTION_SECONDS = 0.002
SPARE_SECONDS = 1.0
# How long new processes may take to finish the files that they are writing, and how often they are looked at.
WRITERS_SECONDS = 0.5
LOOK_SECONDS = 0.005
_KILLED = _signal.SIGKILL  # As a wait status.
NAMES = {"action": "names", "code": "", "restricted": True}

NO_SNAPSHOT = (
    "No snapshot could be taken before this call, for want of room for a process, a descriptor or memory."
    " Such a call cannot be undone, and a timeout or crash in it would lose the session."
)
SNAPSHOT_KILLED = "The snapshot from before the last call has been killed, so that call cannot be undone."
CHILDREN_LOST = "A rollback cannot bring back child processes: all that the session had were killed."
CHILDREN_KILLED = "A background process kept waking itself between calls, and was killed."


class Keeper:
    def __init__(self, supervisor: Supervisor) -> None:
        self.supervisor = supervisor
        self.link = supervisor.link
        self.setup = supervisor.setup
        self.family = supervisor.family
        self.interpreter = Peer(self.family)
        # The snapshot from before the last call of any kind, and the one that an undo goes back to.
        self.latest: Peer | None = None
        self.undoable: Peer | None = None
        # One that was taken ahead of the next call; and how long the host must be silent before that is done.
        self.spare: Peer | None = None
        self.spare_after: float | None = 0.0
        # The code's own processes, as they were last stopped.
        self.children: set[int] = set()
        # Those of them that a warning has named, each with a file that it has open for writing.
        self.known_writers: set[tuple[int, str]] = set()
        self.warnings: list[str] = []
        self.names = NAMES
        self.is_linux: bool = sys.modules[self.setup["runtime"]].can_fork_siblings()
        self.pipes = self._start()
        self.call = Cell(supervisor, 0, self._serve)
        if not (self.call.await_pid(self.interpreter, lambda: False) and self._stop()):
            raise wire.GuestError(f"the session did not start: {os.read(self.pipes[1], 2000).decode(errors='replace')}")

    def open_cell(self, number: int) -> Cell:
        return Cell(self.supervisor, number, self._serve)

    def between_cells(self) -> None:
        """The host has asked for nothing. It may have nothing more to ask for a long time."""
        if self.supervisor.frozen is None:
            self.interpreter.offer_to_the_memory_killer(False)
        if self.spare_after is not None and not select.select([self.link.source], [], [], self.spare_after)[0]:
            self._take_spare()
        if self.supervisor.frozen is None:
            self.supervisor.frozen = Frozen(self.family, self._own(), self.children)

    def room(self) -> Callable[[int], bool]:
        """Tells, for one batch of files, whether so many more bytes fit."""
        return files.Room(self.setup).fits

    def reset(self, stream: wire.Stream) -> None:
        files.reset(self.supervisor.workspace, stream)

    def _serve(self, cell: Cell, start: Message) -> None:
        before = meter.usage(self.setup)
        cell.output = Output(cell, self.pipes, start["output_limit"])
        self.call, self.warnings, self.spare_after = cell, [], None
        frozen, self.supervisor.frozen = self.supervisor.frozen, None
        ended = self._act(start["cell"], frozen.killed if frozen else set())
        cell.finish(frames.ENDED, {**ended, "before": before, "usage": meter.usage(self.setup)})
        self.supervisor.streams.pop(cell.number, None)

    def _act(self, start: Message, killed: set[int]) -> Message:
        if start["action"] == "reject":  # The host could not read the answer to the last cell.
            return self._after_confusion()
        self.names = {**NAMES, "restricted": start["restricted"]}
        self.family.reap()
        if self.interpreter.pid in killed:
            return self._lose("it kept waking itself between calls, and was killed")
        if self.interpreter.status is not None:
            return self._lose("it was killed between calls, as happens when memory runs out")
        if killed:
            self.warnings.append(CHILDREN_KILLED)
        if self.latest is not self.undoable:
            self._discard(self.latest)
        self.latest = None
        if start["action"] != "undo":
            return self._run({**start, "code": self.call.code.decode()})
        if self.undoable and self.undoable.is_there():
            return self._roll_back(self.undoable, undo=True)
        if self.undoable:
            self.warnings.append(SNAPSHOT_KILLED)
            self.undoable.discard()
            self.undoable = None
        return self._run(self.names)

    def _start(self) -> tuple[int, ...]:
        near, far = worker.open_streams(stdin_is_file=False)
        os.close(near[0])
        os.close(far[0])

        def start() -> None:
            # Not a session of its own: stopped processes in an orphaned group are sent SIGHUP.
            os.setpgid(0, 0)
            worker.become(self.setup)

        worker.fork((os.open("/dev/null", os.O_RDONLY), *far[1:], self.interpreter.far.detach()), start)
        return near[1:]

    def _run(self, request: Message) -> Message:
        changes, earlier = request["action"] in ("run", "clear"), self.children
        try:
            if not self._take_snapshot(changes):
                return self._lose("it did not get ready for this call, which has not run")
            if self.call.is_stopped():
                return self._roll_back(self.latest)
            self.interpreter.offer_to_the_memory_killer(True)
            processes.signal(-1 if self.children else self.interpreter.pid, _signal.SIGCONT)
            answer = self.call.ask(self.interpreter, request, self.call.is_stopped)
            if answer is None or not self._stop() or not self._let_children_finish(earlier, request):
                return self._roll_back(self.latest)
        except Confused:
            return self._after_confusion()
        self.spare_after = 0.0 if request["restricted"] else COLLECTION_SECONDS
        writing = {(pid, file) for pid in self.children for file in leftovers.written_by(pid, self.setup["workdir"])}
        unfinished = self.children if request.get("last") else {pid for pid, _ in writing - self.known_writers}
        self.known_writers = writing
        left = leftovers.describe(unfinished, self.setup["workdir"])
        return {**self._conclude("kept", answer, None), "leftovers": left}

    def _let_children_finish(self, earlier: set[int], request: Message) -> bool:
        """Else the files of a cell's background work would be collected half written. Returns as `_stop` does.

        A session that goes on does not wait for a child that sleeps with no file open, as a pool's workers do.
        """

        def is_at_work(pid: int) -> bool:
            files = leftovers.written_by(pid, self.setup["workdir"])
            busy = pid not in earlier and any(state in b"RD" for state in processes.states(pid))
            return bool(request.get("last")) or busy or any((pid, file) not in self.known_writers for file in files)

        if self.children <= earlier and not any(map(is_at_work, self.children)):
            return True
        deadline = time.monotonic() + WRITERS_SECONDS
        processes.signal(-1, _signal.SIGCONT)
        while (
            any(map(is_at_work, processes.others() - self._own() - self.family.dying)) and time.monotonic() < deadline
        ):
            self.call.wait(self.interpreter, LOOK_SECONDS)
        return self._stop()

    def _take_spare(self) -> None:
        """A fork takes longer than a short cell. So it is made between calls, where none of the code would run too."""
        self.spare_after = None
        if self.children or not processes.has_one_thread(self.interpreter.pid):
            return
        self.spare, self.supervisor.frozen = self._order_snapshot(crowded=False), None
        if not self.spare.announces_within(SPARE_SECONDS):
            self.spare.discard()
            self.spare = None
        # The interpreter has yet to tidy up after the fork. Stopped now, it would do that in the next call's time.
        select.select([self.link.source], [], [], TIDY_SECONDS)
        self.children = (self.family.stop_all(PATIENCE_SECONDS, self._own()) or set()) - self._own()

    def _take_snapshot(self, undoable: bool) -> bool:
        """False if the interpreter is beyond reach. Stopped, the code's other processes cannot take its room."""
        snapshot, self.spare = self.spare, None
        if undoable:
            self._discard(self.undoable)
            self.undoable = None
        if snapshot is None or not snapshot.is_there():
            self._discard(snapshot)
            snapshot = self._fork(crowded=False)
        if snapshot is None and not self._is_beyond_reach():
            self.family.await_the_dying(PATIENCE_SECONDS)
            snapshot = self._fork(crowded=True)
        self.latest = snapshot
        if undoable:
            self.undoable = snapshot
        if snapshot is None:
            self.warnings.append(NO_SNAPSHOT)
        return snapshot is not None or not self._is_beyond_reach()

    def _fork(self, crowded: bool) -> Peer | None:
        snapshot = self._order_snapshot(crowded)
        if self.call.await_pid(snapshot, self._is_beyond_reach):
            return snapshot
        snapshot.discard()
        return None

    def _order_snapshot(self, crowded: bool) -> Peer:
        snapshot = Peer(self.family)
        snapshot.had_children = bool(self.children)
        self.interpreter.send(channel.order(channel.SNAPSHOT, crowded, self.is_linux), snapshot)
        # gVisor miscounts which groups are orphans, and hangs up on one with stopped members when a snapshot leaves it.
        processes.signal(self.interpreter.pid if self.is_linux else -1, _signal.SIGCONT)
        return snapshot

    def _is_beyond_reach(self) -> bool:
        return self.interpreter.status is not None or self.call.is_stopped(LATE_SNAPSHOT_SECONDS)

    def _stop(self) -> bool:
        """Whether the interpreter has been stopped alive, with all else. Raises if it has said more than its answer."""
        stopped = self.family.stop_all(PATIENCE_SECONDS, self._own())
        if stopped is None:
            self.call.output.say("The session's processes kept waking each other after the call.")
            return False
        self.children = stopped - self._own()
        if self.interpreter.status is not None:
            return False
        self.interpreter.require_silence()
        return True

    def _after_confusion(self) -> Message:
        self.call.output.say("The code has interfered with the session's answer.")
        return self._roll_back(self.latest)

    def _roll_back(self, snapshot: Peer | None, undo: bool = False) -> Message:
        if snapshot is None or not snapshot.is_there():
            return self._lose("there is no snapshot to go back to")
        if self.undoable is snapshot:
            self.undoable = None
        self._discard(self.spare)
        self.latest = self.spare = None
        if not self.family.kill_all_but(_living(snapshot, self.undoable), PATIENCE_SECONDS):
            return self._lose("its processes could not be killed")
        status = _KILLED if self.interpreter.status is None else self.interpreter.status
        self.interpreter.discard()
        self.interpreter = snapshot
        answer = self._resume(snapshot)
        if answer is None:
            return self._lose("its snapshot could not be resumed", status)
        if snapshot.had_children:
            self.warnings.append(CHILDREN_LOST)
        return self._conclude("rolled_back", answer, None if undo else status)

    def _resume(self, snapshot: Peer) -> bytes | None:
        deadline = time.monotonic() + RESUME_SECONDS

        def is_late() -> bool:
            return time.monotonic() > deadline

        snapshot.send(channel.WAKE)
        processes.signal(snapshot.pid, _signal.SIGCONT)
        with suppress(Confused):
            answer = self.call.ask(snapshot, self.names, is_late) if self.call.await_pid(snapshot, is_late) else None
            if answer is not None and self._stop():
                return answer
        return None

    def _lose(self, reason: str, status: int | None = None) -> Message:
        self.family.kill_all_but((), PATIENCE_SECONDS)
        self.call.output.drain()
        self.call.output.say(f"The session is lost: {reason}.")
        known = (each for each in (status, self.interpreter.status) if each is not None)
        return {"state": "lost", "exit": describe_exit(next(known, _KILLED)), "warnings": []}

    def _conclude(self, state: str, answer: bytes, status: int | None) -> Message:
        self.call.output.drain()
        self.call.send(frames.REPLY, answer)
        return {"state": state, "exit": None if status is None else describe_exit(status), "warnings": self.warnings}

    def _own(self) -> set[int]:
        return _living(self.interpreter, self.latest, self.undoable, self.spare)

    def _discard(self, snapshot: Peer | None) -> None:
        if snapshot:
            snapshot.discard()


def _living(*peers: Peer | None) -> set[int]:
    return {each.pid for each in peers if each and each.status is None}
