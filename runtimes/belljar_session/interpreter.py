"""The process that holds a session's variables. It takes orders from the supervisor, which believes nothing it says."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _socket
import ctypes
import gc
import sys
from _json import encode_basestring, make_encoder
from _signal import setitimer, sigtimedwait
from os import _exit, chdir, close, environ, getcwd, getpid, write  # By name, since the code may patch os.
from sys import _current_frames
from typing import Any, NoReturn

from belljar_cells.notebook import Notebook, after_rollback
from belljar_guest.libraries import ARROW_ALLOCATOR
from belljar_guest.worker import GATE
from belljar_keeper import channel
from belljar_runtime import installs, project

from belljar_session import descriptors, snapshot, suppress
from belljar_session.descriptors import CONNECTION, READ, WRITTEN, Descriptors, Open
from belljar_session.snapshot import can_fork_siblings as can_fork_siblings
from belljar_session.steps import libc

MAX_NAMED_FILES = 20
MAX_NAME_CHARACTERS = 500
BROKEN = 70

_TIMERS = (_signal.ITIMER_REAL, _signal.ITIMER_VIRTUAL, _signal.ITIMER_PROF)
_EVERY_SIGNAL = b"\xff" * 128
# All in C, so it works whatever the code has done to json or to the builtins.
_encode = make_encoder(None, str, encode_basestring, None, ":", ",", False, False, False)


def prepare() -> None:
    """A session has nothing that its template could do for it."""


def start(setup: dict[str, Any]) -> NoReturn:
    try:
        Interpreter(GATE, setup["workdir"]).serve()
    except BaseException as error:
        write(2, f"The session's interpreter cannot go on: {error!r}\n".encode(errors="replace"))
    finally:
        _exit(BROKEN)


class Interpreter:
    def __init__(self, gate: int, workdir: str) -> None:
        self.workdir = self.folder = workdir
        self.descriptors = Descriptors()
        self._adopt(gate)
        self.mask = ctypes.create_string_buffer(len(_EVERY_SIGNAL))
        self.warnings: list[str] = []
        self.closed_files: list[str] = []
        # As the last cell or rollback left them.
        self.files: list[Open] = []
        self.rolled_back = False
        _signal.signal(_signal.SIGINT, _signal.default_int_handler)
        # With a second thread, each snapshot would have to be taken in a call's own time.
        environ[ARROW_ALLOCATOR] = "background_thread:false"
        project.furnish(workdir, in_python=True)
        installs.add_to_path()
        sys.argv = [""]
        sys.path.insert(0, workdir)
        self.notebook = Notebook()
        self._pause()

    def serve(self) -> NoReturn:
        self._announce()
        while True:
            (kind, *details), enclosed = channel.next_order(self.stream)
            # After a rollback the host puts the files back between the answer and the next snapshot.
            if kind == (channel.SNAPSHOT if self.rolled_back else channel.CELL):
                self._follow_the_files()
            if kind == channel.CELL:
                self._answer(*details)
            elif enclosed is not None:
                self._take_snapshot(enclosed, *details)

    def _adopt(self, descriptor: int) -> None:
        self.pid = getpid()
        self.channel = descriptors.set_aside(descriptor)
        self.channel_identity = descriptors.identity(self.channel)
        self.stream = _socket.socket(fileno=self.channel)
        self.stream.settimeout(None)

    def _announce(self) -> None:
        self.stream.sendall(channel.NUMBER.pack(self.pid))

    def _answer(self, token: bytes, request: dict[str, Any]) -> None:
        self._go_on()
        reply = self.notebook.answer(request)
        if getpid() != self.pid:  # A signal handler has forked, at the last moment.
            _exit(0)
        self._pause()
        if descriptors.identity(self.channel) != self.channel_identity:
            raise OSError(f"the code has closed descriptor {self.channel}, over which it answers")
        self.descriptors.restore_streams()
        if not self.rolled_back:
            self._look_around()
        reply["warnings"] = [*self.warnings, *reply["warnings"]]
        reply["closed_files"] = self.closed_files
        self.warnings, self.closed_files = [], []
        self.stream.sendall(channel.answer(token, "".join(_encode(reply, 0)).encode(errors="replace")))

    def _pause(self) -> None:
        """Between cells no timer runs, and no signal handler or finalizer of the code's interrupts this thread."""
        self.timers = [setitimer(timer, 0) for timer in _TIMERS]
        libc.pthread_sigmask(_signal.SIG_SETMASK, _EVERY_SIGNAL, self.mask)
        self.collecting = gc.isenabled()
        gc.disable()

    def _go_on(self) -> None:
        sigtimedwait([_signal.SIGCONT], 0)  # The supervisor's.
        if self.collecting:
            gc.enable()
        for timer, (left, interval) in zip(_TIMERS, self.timers):
            if left:
                setitimer(timer, left, interval)
        libc.pthread_sigmask(_signal.SIG_SETMASK, self.mask, None)

    def _look_around(self) -> None:
        with suppress(OSError):
            self.folder = getcwd()
        try:
            self.files = self.descriptors.survey(self.channel)
        except OSError:  # The code has left no descriptor to list them with.
            self.files = []

    def _follow_the_files(self) -> None:
        """The host may have replaced files and folders since the last cell."""
        if self.rolled_back:
            for file in self.files:
                if file.kind == READ and file.linked and file.path.startswith(self.workdir + "/"):
                    descriptors.reopen(file)
        elif stale := [each for each in self.files if each.kind == WRITTEN and descriptors.has_lost_its_name(each)]:
            self.descriptors.cut_off(stale)
            self.warnings.append(
                "These files were open for writing when they were replaced or removed from outside the session,"
                f" so they were closed unflushed: {', '.join(self._names(stale))}"
            )
        self._return_to_the_folder()
        self.files, self.rolled_back = [], False

    def _return_to_the_folder(self) -> None:
        with suppress(OSError):
            getcwd()
            if not self.rolled_back:
                return
        try:
            chdir(self.folder)
        except OSError:
            self.warnings.append(
                f"The working directory {self.folder[:MAX_NAME_CHARACTERS]} is gone. It is {self.workdir} now."
            )
            self.folder = self.workdir
            with suppress(OSError):
                chdir(self.workdir)

    def _take_snapshot(self, own_channel: int, crowded: bool, siblings: bool) -> None:
        threads = len(_current_frames()) - 1
        try:
            files = self.descriptors.survey(self.channel, own_channel)
            resumed = snapshot.take(own_channel, self.descriptors.release(files, own_channel), crowded, siblings)
        except OSError:
            if getpid() != self.pid:
                raise
            resumed = False  # The supervisor learns of it by the closed channel.
        if resumed:
            self._resume(own_channel, files, threads)
        else:
            close(own_channel)

    def _resume(self, own_channel: int, files: list[Open], threads: int) -> None:
        former = self.stream.detach()
        if descriptors.identity(former) == self.channel_identity:  # The kernel has no close_range.
            close(former)
        self._adopt(own_channel)
        self.descriptors.resume(files)
        if threads:
            snapshot.forget_threads()
            self.warnings.append(f"A rollback cannot bring back threads: the session had {threads}, and has none now.")
        after_rollback()
        self.files, self.rolled_back = files, True
        self.closed_files = self._names([file for file in files if file.kind == WRITTEN])
        # Not those that the notebook itself has just closed.
        dead = descriptors.identity(self.descriptors.placeholder)
        if any(file.kind == CONNECTION and descriptors.identity(file.number) == dead for file in files):
            self.warnings.append("A rollback cannot bring back pipes and sockets: those that were open no longer work.")
        if mapped := descriptors.mapped_for_writing(self.workdir + "/"):
            self.warnings.append(
                "A rollback cannot take back writes to a memory map, and later ones may not reach the file."
                f" Map these again: {', '.join(mapped[:MAX_NAMED_FILES])[:MAX_NAME_CHARACTERS]}"
            )
        self._announce()

    def _names(self, files: list[Open]) -> list[str]:
        paths = sorted({file.path.removeprefix(self.workdir + "/")[:MAX_NAME_CHARACTERS] for file in files})
        more = len(paths) - MAX_NAMED_FILES
        return paths[:MAX_NAMED_FILES] + ([f"and {more} more"] if more > 0 else [])
