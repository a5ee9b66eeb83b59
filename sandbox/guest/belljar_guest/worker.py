"""The process that will run the code. It is started before the call arrives, and waits at a gate."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _socket
import os
import resource
import stat
import sys

from belljar_guest import confine, kernel, libraries, project, script, sitecustomize
from belljar_guest.lockstep import Lockstep
from belljar_guest.wire import GuestError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from belljar_guest.wire import Message

# Hidden, so that a listing of /tmp shows only what the program made.
SCRIPTS = {"python": "/tmp/.main.py", "node": "/tmp/.main.js", "bash": "/tmp/.main.sh"}
GATE = 3


class Worker:
    """The supervisor's handle on one worker. In the worker itself the constructor never returns."""

    def __init__(self, language: str, setup: Message, node_start: str) -> None:
        self.script = SCRIPTS[language]
        interpreter = "" if language == "python" else _find(language)
        if language != "bash":
            self._write_script(node_start.encode() if language == "node" else script.REHEARSAL)
        self.workdir: str = setup["workdir"]
        self.stdin_is_file: bool = setup["stdin_is_file"]
        stdin, self.stdin = _nameless_file() if self.stdin_is_file else os.pipe()
        self.stdout, stdout = os.pipe()
        self.stderr, stderr = os.pipe()
        self.lockstep: Lockstep | None = None
        if language == "bash" and setup["workdir"] == project.WORK:
            self.lockstep = _in_lockstep({self.stdout: stdout, self.stderr: stderr})
        self.gate, gate = (end.detach() for end in _socket.socketpair())
        self.pid = os.fork()
        if self.pid == 0:
            try:
                leave_the_supervisor((stdin, stdout, stderr, gate), setup)
                os.setsid()
                _start(language, interpreter, setup["workdir"])
            except Exception as error:
                os.write(2, str(error).encode())
                os._exit(126)
        for descriptor in (stdin, stdout, stderr, gate):
            os.close(descriptor)
        if not os.read(self.gate, 1):
            raise GuestError(f"{language} did not start: {os.read(self.stderr, 2000).decode(errors='replace')}")
        for descriptor in (self.stdin, self.stdout, self.stderr):
            os.set_blocking(descriptor, False)
        score = f"/proc/{self.pid}/oom_score_adj"
        self.score = os.open(score, os.O_WRONLY) if os.access(score, os.W_OK) else None

    def release(self, code: bytes) -> None:
        self._write_script(code)
        # When memory runs out, the kernel should take a running program: not its supervisor, nor a worker that waits.
        if self.score is not None:
            os.write(self.score, b"1000")
            os.close(self.score)
        os.write(self.gate, b"!")
        os.close(self.gate)

    def _write_script(self, code: bytes) -> None:
        kernel.write_file(self.script, code, os.O_CREAT | os.O_TRUNC | os.O_NOFOLLOW | os.O_NONBLOCK)


def _nameless_file() -> tuple[int, int]:
    """Its ends for reading and for writing, each with its own position."""
    sink = os.memfd_create("stdin")
    return os.open(f"/proc/self/fd/{sink}", os.O_RDONLY), sink


def _in_lockstep(pipes: dict[int, int]) -> Lockstep | None:
    try:
        return Lockstep(pipes)
    except OSError:  # As on gVisor. The streams are then joined as they happen to be read.
        return None


def _find(name: str) -> str:
    for folder in os.environ["PATH"].split(":"):
        if os.access(f"{folder}/{name}", os.X_OK):
            return f"{folder}/{name}"
    raise GuestError(f"there is no {name} in {os.environ['PATH']}", "interpreter_missing")


def leave_the_supervisor(descriptors: tuple[int, ...], setup: Message) -> None:
    _signal.set_wakeup_fd(-1)
    for number in (_signal.SIGCHLD, script.LEAVING):
        _signal.signal(number, _signal.SIG_DFL)
    for number, descriptor in enumerate(descriptors):
        os.dup2(descriptor, number)
    os.set_inheritable(GATE, True)
    # The stream above all: only the supervisor may speak to the host.
    kernel.close_all_but(GATE)
    os.chdir(setup["workdir"])
    os.environ["PWD"] = setup["workdir"]
    # Node would size its heap by the host's memory, and be killed before it collected any garbage.
    os.environ["NODE_OPTIONS"] = f"--max-old-space-size={setup['memory'] >> 20}"
    # Else /proc/self, and with it /dev/stdin, would be closed to the program.
    kernel.prctl(kernel.PR_SET_DUMPABLE, 1)
    if "rlimits" in setup["duties"]:
        # Not RLIMIT_AS: Node reserves far more address space than it ever uses.
        confine.lower_limit(resource.RLIMIT_DATA, setup["memory"])
        confine.lower_limit(resource.RLIMIT_NPROC, setup["processes"])


def _start(language: str, interpreter: str, workdir: str) -> None:
    path = SCRIPTS[language]
    if language == "python":
        _signal.signal(_signal.SIGINT, _signal.default_int_handler)
        libraries.reseed()
        if not stat.S_ISFIFO(os.fstat(0).st_mode):  # The template's remembers that it cannot seek.
            reopened = open(0, encoding=sys.stdin.encoding, errors=sys.stdin.errors, newline="\n", closefd=False)
            vars(sys).update(stdin=reopened, __stdin__=reopened)
        if workdir == project.WORK:
            sitecustomize.install()
        script.start(path, _wait_at_the_gate)
    # Python ignores these, and an exec would pass that on.
    for number in (_signal.SIGPIPE, _signal.SIGXFSZ):
        _signal.signal(number, _signal.SIG_DFL)
    # Node takes long to start, so it starts now and waits at the gate itself: see node_start.js.
    if language == "bash":
        _wait_at_the_gate()
    os.execv(interpreter, [interpreter, path])


def _wait_at_the_gate() -> None:
    os.write(GATE, b"!")
    if not os.read(GATE, 1):
        os._exit(126)
    os.close(GATE)
