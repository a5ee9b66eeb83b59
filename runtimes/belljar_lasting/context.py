"""One context: it keeps a kernel, and turns all that the kernel says and prints into one series of events.

A line on stdin is a cell, {code, variables}, or {interrupt, grace}. Each event is a line in the format of E2B's
interpreter, and a cell's last is `end_of_execution`. A kernel reads cells from CELLS, and writes its results, errors
and {"type":"end"} to EVENTS. It never shares a pipe with its own output, so printing cannot garble an event.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import codecs
import json
import os
import select
import shlex
import time
from contextlib import suppress

from belljar_guest import SOURCES, kernel, processes, worker
from belljar_guest.lockstep import Lockstep
from belljar_guest.wire import write_all

from belljar_lasting import python_kernel
from belljar_lasting.replies import line, say

TYPE_CHECKING = False
if TYPE_CHECKING:
    from belljar_guest.wire import Message

# Out of the way of a script's own `exec 3>`.
CELLS, EVENTS = 62, 63
# The pieces of one print() must arrive as one event.
GATHER_SECONDS = 0.02
MOST_GATHERED = 1 << 14
# Of what a shell's background processes print between cells, the end.
MOST_HELD = 1 << 16

# USR1 leaves the cell from any depth. After `exit`, the next shell has this one's folder and exported variables.
BASH = f"""
trap 'trap "((\\${{#BASH_SOURCE[@]}})) && return 130" DEBUG' USR1
trap '{{ export -p; printf "cd %q\\n" "$PWD"; }} >"$__belljar_state"' EXIT
__belljar_state=$1; shift
[[ ! -f $__belljar_state ]] || source "$__belljar_state" 2>/dev/null
shopt -s expand_aliases
while {{ IFS= read -r -d '' -u {CELLS} __belljar_cell && trap - DEBUG; }} 2>/dev/null; do
  eval "$__belljar_cell"
  {{ printf '{{"type":"end","status":%d}}\\n' $? >&{EVENTS}; set +e; }} 2>/dev/null
done
"""


def serve(language: str) -> None:
    _Context(language).serve()


class _Context:
    def __init__(self, language: str) -> None:
        self.language = language
        self.script = f"/dev/shm/.cell-{os.getpid()}.sh"
        self.deaths = processes.watch_only_for_children()
        _signal.signal(_signal.SIGINT, _signal.SIG_IGN)
        # They outlast a kernel, as the processes that it has started do.
        self.pipes = dict((os.pipe(), os.pipe()))
        self.channels = dict(zip(self.pipes, ("stdout", "stderr")))
        self.decoders = {pipe: codecs.getincrementaldecoder("utf-8")("replace") for pipe in self.pipes}
        for pipe in self.pipes:
            os.set_blocking(pipe, False)
        self.lockstep: Lockstep | None = None
        self.pid = self.cells = self.events = self.count = 0
        self.is_running = False
        self.unread = {0: bytearray()}
        self.gathered: list[tuple[str, str]] = []
        self.flush_at = self.kill_at = float("inf")
        self.older: set[int] = set()

    def serve(self) -> None:
        while True:
            output = [self.lockstep.order.fileno()] if self.lockstep else self.pipes
            wait = min(self.flush_at, self.kill_at) - time.monotonic()
            ready = select.select([*self.unread, self.deaths, *output], [], [], min(max(0, wait), 3600))[0]
            self._gather()
            if self.pid and self.events in ready:
                self._hear()
            if self.deaths in ready:
                self._reap()
            if 0 in ready:
                for request in self._lines(0):
                    self._obey(json.loads(request))
            if time.monotonic() >= self.flush_at:
                self._flush()
            if time.monotonic() >= self.kill_at:
                self.kill_at = float("inf")
                processes.signal(self.pid, _signal.SIGKILL)

    def _lines(self, source: int) -> list[bytes]:
        data = os.read(source, 1 << 20)
        if not data and source == 0:
            os._exit(0)
        if not data:  # The kernel has closed it, and can answer no more. `exec` in a shell does so too.
            del self.unread[source]
            return []
        self.unread[source] += data
        if b"\n" not in data:
            return []
        *lines, rest = bytes(self.unread[source]).split(b"\n")
        self.unread[source] = bytearray(rest)
        return lines

    def _obey(self, request: Message) -> None:
        if "interrupt" not in request:
            self._begin(request)
        elif self.is_running:
            if request["grace"] is not None:
                self.kill_at = time.monotonic() + request["grace"]
            if self.language == "bash":
                self._stop_the_command()
            else:
                os.killpg(0, _signal.SIGINT)

    def _begin(self, cell: Message) -> None:
        if not self.pid:
            self._start()
        self.is_running, self.count = True, self.count + 1
        say({"type": "number_of_executions", "execution_count": self.count})
        self._flush()
        if self.language == "bash":
            self.older = processes.others()
            with suppress(OSError):  # Both streams are then joined as they happen to be read.
                self.lockstep = Lockstep(self.pipes)
            kernel.write_file(self.script, cell["code"].encode(errors="replace"), os.O_CREAT | os.O_TRUNC)
            given = "".join(f"{name}={shlex.quote(value)} " for name, value in cell["variables"].items())
            message = f"{given}source {self.script} {CELLS}<&- {EVENTS}>&-\0".encode(errors="replace")
        else:
            message = json.dumps(cell).encode() + b"\n"
        with suppress(BrokenPipeError):  # Its death is about to be seen.
            write_all(self.cells, message)

    def _start(self) -> None:
        cells, events = os.pipe(), os.pipe()
        # Until the kernel is ready for it.
        _signal.pthread_sigmask(_signal.SIG_BLOCK, {_signal.SIGINT})
        self.pid, self.count = os.fork(), 0
        if self.pid == 0:
            try:
                self._become_the_kernel((os.open("/dev/null", os.O_RDONLY), *self.pipes.values()), cells[0], events[1])
            except BaseException as error:
                os.write(2, f"{error}\n".encode(errors="replace"))
            os._exit(worker.CANNOT_START)
        _signal.pthread_sigmask(_signal.SIG_UNBLOCK, {_signal.SIGINT})
        os.close(cells[0])
        os.close(events[1])
        self.cells, self.events = cells[1], events[0]
        self.unread[self.events] = bytearray()

    def _become_the_kernel(self, streams: tuple[int, ...], cells: int, events: int) -> None:
        processes.stop_watching()
        for number, descriptor in (*enumerate(streams), (CELLS, cells), (EVENTS, events)):
            os.dup2(descriptor, number)
        kernel.close_all_but(CELLS, EVENTS)
        if self.language == "python":
            python_kernel.serve(CELLS, EVENTS)
        _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
        _signal.pthread_sigmask(_signal.SIG_UNBLOCK, {_signal.SIGINT})
        if self.language == "bash":
            worker.execute([worker.find("bash"), "-c", BASH, "bash", f"{self.script}.state"])
        source = SOURCES["node_kernel.js"]
        worker.execute(
            [worker.find("node"), "--expose-internals", "-e", source, self.language, str(CELLS), str(EVENTS)]
        )

    def _stop_the_command(self) -> None:
        """What earlier cells have started lives on, with all that descends from it."""
        processes.signal(self.pid, _signal.SIGUSR1)
        family = {pid: processes.stat(f"/proc/{pid}") for pid in processes.others() - self.older}
        for pid, fields in family.items():
            parent = pid
            while family.get(parent):
                parent = int(family[parent][1])
            if parent == self.pid or (parent == 1 and fields and int(fields[3]) == os.getpid()):
                processes.signal(pid, _signal.SIGKILL)

    def _hear(self) -> None:
        for event in self._lines(self.events):
            if event.startswith(b'{"type":"end"'):
                self._end(json.loads(event).get("status", 0), is_lost=False)
            elif self.is_running:
                self._drain()
                write_all(1, event + b"\n")

    def _reap(self) -> None:
        os.read(self.deaths, 1 << 12)
        pid, status = os.waitpid(self.pid, os.WNOHANG) if self.pid else (0, 0)
        if pid:
            self.pid = 0
            self.unread.pop(self.events, None)
            os.close(self.cells)
            os.close(self.events)
            self._end(128 + os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status), is_lost=True)

    def _end(self, status: int, is_lost: bool) -> None:
        if not self.is_running:
            return
        self._drain()
        if self.language == "bash" and status:
            say({"type": "error", "name": "ExitStatus", "value": str(status), "traceback": ""})
        elif self.language != "bash" and is_lost:
            why = f"The interpreter ended with status {status}, as 137 does for want of memory. Its variables are lost."
            say({"type": "error", "name": "KernelDied", "value": why, "traceback": ""})
        say({"type": "end_of_execution", "status": status, "lost": is_lost})
        self.is_running, self.kill_at = False, float("inf")
        self._end_lockstep()

    def _drain(self) -> None:
        # A pipe's worth: something in the background may print for ever.
        for _ in range(8):
            if not self._gather():
                break
        self._flush()

    def _gather(self) -> bool:
        found = False
        for pipe in self.lockstep.written() if self.lockstep else self.pipes:
            with suppress(BlockingIOError):
                self._add(self.channels[pipe], self.decoders[pipe].decode(os.read(pipe, MOST_GATHERED)))
                found = True
        if self.lockstep and self.lockstep.writes_left <= 0:
            self._end_lockstep()
        return found

    def _end_lockstep(self) -> None:
        if self.lockstep:
            self.lockstep.end()
            self.lockstep = None

    def _add(self, channel: str, text: str) -> None:
        if self.gathered and self.gathered[-1][0] == channel and len(self.gathered[-1][1]) < MOST_GATHERED:
            text = self.gathered.pop()[1] + text
        self.gathered.append((channel, text))
        size = sum(len(each) + 64 for _, each in self.gathered)
        if self.is_running:
            self.flush_at = min(self.flush_at, time.monotonic() + (GATHER_SECONDS if size < MOST_GATHERED else 0))
        elif self.language != "bash" or size > MOST_HELD:
            del self.gathered[0]

    def _flush(self) -> None:
        now = time.time_ns()
        events = ({"type": channel, "text": text, "timestamp": now} for channel, text in self.gathered if text)
        write_all(1, b"".join(map(line, events)))
        self.gathered, self.flush_at = [], float("inf")
