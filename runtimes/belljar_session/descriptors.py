"""An interpreter's open files, and what becomes of each in a snapshot.

A fork shares positions and locks with its parent, and keeps pipes and ports open. So a snapshot opens anew each file
that is only read, and gives up all else for a placeholder on which every operation fails.
"""

from __future__ import annotations

import gc
import os
import posix  # The code may patch os, but hardly what os is made from.
from collections.abc import Iterator
from fcntl import F_DUPFD_CLOEXEC, F_GETFL, fcntl
from functools import partial
from io import FileIO
from posix import close, dup2, fstat, get_inheritable, listdir, lseek, readlink, set_blocking
from stat import S_ISCHR, S_ISDIR, S_ISREG
from typing import NamedTuple

from belljar_session import suppress
from belljar_session.steps import Step, libc, system_call

# Out of the way of a program that counts on getting the low numbers.
FIRST_OWN = 200
STANDARD = (0, 1, 2)
READ, WRITTEN, HARMLESS, CONNECTION = range(4)

_MEMORY_DEVICES = 1  # The major number of /dev/null, /dev/urandom and their like.
_SYS_CLOSE_RANGE = 436
_LAST = 2**31 - 1


class Open(NamedTuple):
    number: int
    kind: int
    inheritable: bool
    path: str = ""
    flags: int = 0
    position: int = 0
    inode: int = 0
    linked: bool = False


def set_aside(descriptor: int) -> int:
    try:
        return fcntl(descriptor, F_DUPFD_CLOEXEC, FIRST_OWN)
    except OSError:  # The code has lowered its limit.
        return fcntl(descriptor, F_DUPFD_CLOEXEC, len(STANDARD))
    finally:
        close(descriptor)


def identity(descriptor: int) -> tuple[int, int] | None:
    try:
        status = fstat(descriptor)
    except OSError:
        return None
    return status.st_dev, status.st_ino


class Descriptors:
    def __init__(self) -> None:
        self.spares = [set_aside(os.dup(number)) for number in STANDARD]
        self.placeholder = set_aside(posix.open("/dev/null", os.O_PATH))
        self.own = {*STANDARD, *self.spares, self.placeholder}
        self.streams = set(map(identity, self.spares))

    def restore_streams(self) -> None:
        """Whatever one cell has done to them, the next has an empty stdin and its output is seen."""
        for number in STANDARD:
            dup2(self.spares[number], number)
            set_blocking(number, True)

    def survey(self, *ignored: int) -> list[Open]:
        found = []
        for number in set(map(int, listdir("/proc/self/fd"))).difference(self.own, ignored):
            try:
                found.append(self._describe(number))
            except OSError:  # The listing's own, or one that another thread has closed.
                continue
        return found

    def release(self, files: list[Open], kept: int) -> Iterator[Step]:
        """The steps by which a snapshot lets go of all that it shares with the interpreter."""
        for file in files:
            flags = 0 if file.inheritable else os.O_CLOEXEC
            if file.kind == READ:
                copy = map(libc.open, [b"/proc/self/fd/%d" % file.number], [file.flags & ~os.O_NOFOLLOW])
                yield map(libc.dup3, copy, [file.number], [flags]).__next__
            elif file.kind != HARMLESS:
                yield partial(libc.dup3, self.placeholder, file.number, flags)
        # The copies, and what another thread has opened since the survey.
        first = 0
        for number in sorted({*self.own, kept, *(file.number for file in files), _LAST}):
            if number > first:
                yield system_call(_SYS_CLOSE_RANGE, first, number - 1)
            first = number + 1

    def resume(self, files: list[Open]) -> None:
        for file in files:
            if file.kind == READ:
                with suppress(OSError):
                    lseek(file.number, file.position, os.SEEK_SET)
        self.restore_streams()
        _close_objects({file.number for file in files if file.kind == WRITTEN})

    def cut_off(self, files: list[Open]) -> None:
        for file in files:
            dup2(self.placeholder, file.number, file.inheritable)
        _close_objects({file.number for file in files})

    def _describe(self, number: int) -> Open:
        status = fstat(number)
        if (status.st_dev, status.st_ino) in self.streams:
            return Open(number, HARMLESS, True)
        inheritable, flags, mode = get_inheritable(number), fcntl(number, F_GETFL), status.st_mode
        if flags & os.O_PATH or (S_ISCHR(mode) and posix.major(status.st_rdev) == _MEMORY_DEVICES):
            return Open(number, HARMLESS, inheritable)
        path = readlink(f"/proc/self/fd/{number}")
        if not (path.startswith("/") and (S_ISREG(mode) or S_ISDIR(mode))):
            return Open(number, CONNECTION, inheritable)
        kind = READ if flags & os.O_ACCMODE == os.O_RDONLY else WRITTEN
        path = path if status.st_nlink else path.removesuffix(" (deleted)")
        position = lseek(number, 0, os.SEEK_CUR)
        return Open(number, kind, inheritable, path, flags, position, status.st_ino, status.st_nlink > 0)


def reopen(file: Open) -> None:
    """If its path now leads to another file. Where it leads nowhere, the old one can still be read."""
    with suppress(OSError):
        if fstat(file.number).st_ino == file.inode != posix.stat(file.path).st_ino:
            fresh = posix.open(file.path, file.flags | os.O_NONBLOCK)
            try:
                lseek(fresh, lseek(file.number, 0, os.SEEK_CUR), os.SEEK_SET)
                dup2(fresh, file.number, file.inheritable)
            finally:
                close(fresh)


def has_lost_its_name(file: Open) -> bool:
    try:
        status = fstat(file.number)
    except OSError:
        return False
    return file.linked and status.st_ino == file.inode and status.st_nlink == 0


def mapped_for_writing(folder: str) -> list[str]:
    paths = set()
    with suppress(OSError), FileIO("/proc/self/maps") as maps:
        for line in maps.readall().decode(errors="replace").splitlines():
            _, access, *_, path = line.split(None, 5)
            if access.startswith("rw") and access.endswith("s") and path.startswith(folder):
                paths.add(path.removeprefix(folder).removesuffix(" (deleted)"))
    return sorted(paths)


def _close_objects(numbers: set[int]) -> None:
    """A buffered file would go on taking writes. With the raw file beneath it closed it refuses, and never flushes."""
    if numbers:
        for each in gc.get_objects():
            if issubclass(type(each), FileIO) and not each.closed and FileIO.fileno(each) in numbers:
                with suppress(OSError):
                    FileIO.close(each)
