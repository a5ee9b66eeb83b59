"""Knows which names the code may have changed, so that a collection costs what changed and not what is there.

Times cannot tell that: they can be set, and a write through mmap leaves them alone. But inotify tells a folder of each
change to an entry, and each file that was open for writing. Where it has not, every file is simply hashed.
"""

from __future__ import annotations

import ctypes
import os
import stat
import time
from contextlib import suppress
from struct import Struct

from belljar_guest import kernel, processes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from belljar_guest.tree import Entry

# Instances and watches come out of quotas that all of the host user's programs share, so a small tree gets none.
FREE_BYTES = 1 << 20
BYTES_PER_ENTRY = 16 << 10
SHARE_OF_QUOTA = 4
# A change within one tick of the clock leaves a file's ctime as it was.
TICK_NANOS = 20_000_000

_MODIFY, _ATTRIB, _CLOSE_WRITE, _MOVED, _CREATE, _DELETE, _OVERFLOW, _IGNORED = 2, 4, 8, 0xC0, 256, 512, 0x4000, 0x8000
_ONLY_FOLDER, _DONT_FOLLOW = 1 << 24, 1 << 25
_MASK = _MODIFY | _ATTRIB | _CLOSE_WRITE | _MOVED | _CREATE | _DELETE | _ONLY_FOLDER | _DONT_FOLLOW
_EVENT = Struct("iIII")

_libc = ctypes.CDLL(None)
_init, _add_watch = _libc.inotify_init1, _libc.inotify_add_watch
_add_watch.argtypes = [ctypes.c_int, ctypes.c_char_p, ctypes.c_uint32]


class Watch:
    def __init__(self, root: bytes) -> None:
        self.root = root
        self.events = -1
        self.most = 0
        self.weight = 0
        self.newest_inode = 0
        # The inode of each folder that has a watch, and of each that is to get one.
        self.watched: dict[bytes, int] = {}
        self.waiting: dict[bytes, int] = {}
        self.paths: dict[int, bytes] = {}
        self.names: dict[bytes, set[bytes]] = {}
        self.created = 0
        self.is_lost = False
        self.has_hard_links = False
        self.since = 0

    def add(self, path: bytes, status: os.stat_result) -> None:
        """Takes note of whatever is staged or collected."""
        self.weight += max(status.st_size, BYTES_PER_ENTRY)
        self.newest_inode = max(self.newest_inode, status.st_ino)
        if stat.S_ISDIR(status.st_mode):
            self.watched.pop(path, None)
            self.waiting[path] = status.st_ino

    def forget(self, path: bytes) -> None:
        self.watched.pop(path, None)
        self.waiting.pop(path, None)

    def catch_up(self) -> None:
        while self.events >= 0:
            try:
                events, at = os.read(self.events, 1 << 16), 0
            except BlockingIOError:
                return
            while at < len(events):
                number, mask, _, length = _EVENT.unpack_from(events, at)
                at += _EVENT.size + length
                self.is_lost |= bool(mask & _OVERFLOW)
                self.created += bool(mask & _CREATE)
                if mask & _IGNORED:
                    self.paths.pop(number, None)
                elif length and number in self.paths:
                    self._suspect(self.paths[number], events[at - length : at].rstrip(b"\0"))

    def suspect_what_is_mapped(self) -> None:
        """A file that a stopped process has mapped for writing has not been closed yet."""
        for pid in processes.others() if self.watched else ():
            try:
                maps = kernel.read_file(f"/proc/{pid}/maps")
            except (FileNotFoundError, ProcessLookupError):
                continue
            except OSError:
                self.is_lost = True
                return
            for line in maps.splitlines() if b" " + self.root + b"/" in maps else ():
                start, found, path = line.partition(b" " + self.root + b"/")
                if found and start.split()[1].endswith(b"s"):
                    self.is_lost |= b"\\012" in path
                    self._suspect(*path.rpartition(b"/")[::2])

    def suspects(self, folder: bytes, status: os.stat_result) -> set[bytes] | None:
        """None if any of its names may have changed."""
        return None if self.is_lost or self.watched.get(folder) != status.st_ino else self.names.get(folder, set())

    def may_have_missed(self) -> bool:
        """Whether a file may have been changed by way of a hard link, which is reported under the link's name alone.

        None was made if each creation has left a new file with one name. Else ctime tells, which a link changes.
        """
        made = set()
        for folder, names in self.names.items() if self.created else ():
            for name in names:
                with suppress(OSError):
                    status = os.lstat(os.path.join(self.root, folder, name))
                    if status.st_ino > self.newest_inode and status.st_nlink == 1 and not stat.S_ISDIR(status.st_mode):
                        made.add(status.st_ino)
        return self.has_hard_links or bool(self.waiting) or len(made) != self.created

    def vouches_for(self, known: Entry, status: os.stat_result) -> bool:
        """Of an entry that is no suspect. A folder has to be looked into."""
        same = known.inode == status.st_ino and known.changed == status.st_ctime_ns < self.since - TICK_NANOS
        return same and status.st_nlink == 1 and not stat.S_ISDIR(status.st_mode)

    def restart(self) -> None:
        """Call it while no code runs, once every change so far is known."""
        self.catch_up()
        self.names, self.created, self.is_lost, self.since = {}, 0, False, time.time_ns()
        if self.events < 0 and self.weight > FREE_BYTES:
            self.events = _init(os.O_NONBLOCK | os.O_CLOEXEC)
            self.most = _quota() // SHARE_OF_QUOTA
        for path, inode in list(self.waiting.items()) if self.events >= 0 else ():
            if len(self.paths) < self.most and (number := _add_watch(self.events, self.root + b"/" + path, _MASK)) >= 0:
                self.paths[number], self.watched[path] = path, inode
                del self.waiting[path]

    def _suspect(self, folder: bytes, name: bytes) -> None:
        while name and name not in self.names.setdefault(folder, set()):
            self.names[folder].add(name)
            folder, _, name = folder.rpartition(b"/")


def _quota() -> int:
    try:
        return int(kernel.read_file("/proc/sys/fs/inotify/max_user_watches"))
    except OSError:  # gVisor has none.
        return 1 << 16
