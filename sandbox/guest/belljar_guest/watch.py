"""Knows which staged files no process has opened or cut since, so that those need not be hashed again.

Times cannot tell that: they can be set, and a write through mmap leaves them alone. But the kernel reports each open
and each truncation of a watched inode as it happens, under whichever name. A file with no watch is simply hashed.
"""

from __future__ import annotations

import ctypes
import fcntl
import os

# A smaller file is hashed about as quickly as it is watched.
LEAST_BYTES = 16 << 10
# Watches and their instances come out of quotas that all of the host user's programs share.
MOST_WATCHES = 4096
FREE_BYTES = 1 << 20

_IN_MODIFY, _IN_OPEN, _IN_DONT_FOLLOW, _IN_ONESHOT = 0x2, 0x20, 0x02000000, 0x80000000
_MASK = _IN_MODIFY | _IN_OPEN | _IN_DONT_FOLLOW | _IN_ONESHOT
_WORDS_PER_EVENT = 4
_OVERFLOW = -1

_libc = ctypes.CDLL(None)
_init, _add_watch = _libc.inotify_init1, _libc.inotify_add_watch
_add_watch.argtypes = [ctypes.c_int, ctypes.c_char_p, ctypes.c_uint32]


class Watch:
    def __init__(self, root: bytes) -> None:
        self.root = root
        self.events = -1
        self.renews = False
        self.bytes_offered = 0
        self.paths: dict[int, bytes] = {}
        self.inodes: dict[bytes, int] = {}

    def add(self, path: bytes, status: os.stat_result) -> None:
        """Call it while the code is stopped and cannot write to it. The first mebibyte is not worth an instance."""
        self.forget(path)
        self.bytes_offered += status.st_size
        if status.st_size < LEAST_BYTES or self.bytes_offered <= FREE_BYTES or len(self.paths) >= MOST_WATCHES:
            return
        if self.events < 0:
            self.events = _init(os.O_NONBLOCK | os.O_CLOEXEC)
        number = _add_watch(self.events, self.root + b"/" + path, _MASK)
        if number >= 0:
            self.forget(self.paths.get(number, b""))  # Another name of the same file, which would hear no more.
            self.paths[number], self.inodes[path] = path, status.st_ino

    def renew(self, path: bytes, source: int, status: os.stat_result) -> None:
        """Trusts a large file again once it is hashed, so that a session does not hash it after every call."""
        if self.renews and status.st_size > FREE_BYTES:
            try:
                # The kernel grants this only while no process has the file open, or mapped, for writing.
                fcntl.fcntl(source, fcntl.F_SETLEASE, fcntl.F_RDLCK)
                fcntl.fcntl(source, fcntl.F_SETLEASE, fcntl.F_UNLCK)
            except OSError:
                return
            self.add(path, status)

    def forget(self, path: bytes) -> None:
        self.inodes.pop(path, None)

    def catch_up(self) -> None:
        """Any event at all ends the trust in its file. One also comes when the inode goes, and frees its number."""
        while self.events >= 0:
            try:
                events = memoryview(os.read(self.events, 1 << 16)).cast("i")
            except BlockingIOError:
                return
            # An event for a file itself carries no name, so all are of one size.
            for number in events[::_WORDS_PER_EVENT]:
                if number == _OVERFLOW:
                    self.inodes.clear()
                self.forget(self.paths.pop(number, b""))

    def is_untouched(self, path: bytes, status: os.stat_result) -> bool:
        return self.inodes.get(path) == status.st_ino
