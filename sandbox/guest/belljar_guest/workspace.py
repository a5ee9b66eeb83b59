"""Stages files in the working directory, and collects what a run made of them.

No process of the code runs while they are collected. No link is ever followed: one to /proc/self would lead to our
own connection. Paths are bytes, so no locale has a say in them.
"""

from __future__ import annotations

import os
import stat
from contextlib import suppress

from belljar_guest import frames
from belljar_guest.staging import FOLDER, UNKNOWN, Staging, is_folder, mode_of
from belljar_guest.watch import Watch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from belljar_guest.staging import Known
    from belljar_guest.wire import Message, Stream

CHUNK = 1 << 16
MAX_PATH_BYTES = 4096
BYTES_PER_ENTRY = 128
RESERVE_BYTES = 4 << 20


class Workspace:
    def __init__(self, root: str) -> None:
        self.root = root.encode()
        self.known: Known = {}
        # The mode of each that was there at the last collection, or has been staged since.
        self.folders: dict[bytes, int] = {}
        self.watch = Watch(self.root)
        self.reserve: int | None = None

    def stand_by(self) -> None:
        """Loads the hash before the call arrives, and holds memory back in case the run leaves none to collect with."""
        read_hashing(-1, 0, len)
        self.reserve = os.memfd_create("reserve")
        with suppress(OSError):  # Not every kernel can.
            os.posix_fallocate(self.reserve, 0, RESERVE_BYTES)

    def _free_the_reserve(self) -> None:
        if self.reserve is not None:
            os.close(self.reserve)
            self.reserve = None

    def stage(self, fits: Callable[[int], bool]) -> Staging:
        return Staging(self.root, self.known, self.folders, self.watch, fits)

    def collect(self, stream: Stream, caps: Message) -> None:
        self._free_the_reserve()
        self.watch.catch_up()
        walk = _Walk(stream, self.known, self.folders, caps, self.watch)
        walk.folder(self.root, None, b"", 0)
        walk.finish()
        self.folders = walk.folders if walk.complete else self.folders

    def take(self, stream: Stream, request: Message) -> None:
        """Hands over a folder outside the working directory, which the code may have replaced with anything."""
        self._free_the_reserve()
        folder = request["folder"].encode()
        walk = _Walk(stream, {}, {}, request["caps"], Watch(folder))
        if is_folder(folder, None):
            walk.folder(folder, None, b"", 0)
            for path in walk.known:
                try:
                    os.unlink(folder + b"/" + path)
                except PermissionError:
                    break  # The code has closed the folder, and will get the same files again.
        walk.finish()


class _Walk:
    def __init__(self, stream: Stream, known: Known, folders: dict[bytes, int], caps: Message, watch: Watch) -> None:
        self.stream = stream
        self.watch = watch
        self.known = known
        self.caps = caps
        self.entries_left: int = caps["entries"]
        self.reports_left: int = caps["reports"]
        self.bytes_left: int = caps["total_bytes"]
        self.unseen = set(known)
        self.known_folders = folders
        self.folders: dict[bytes, int] = {}
        self.complete = True

    def folder(self, name: bytes, parent: int | None, prefix: bytes, depth: int) -> None:
        if not os.access(name, os.R_OK | os.X_OK, dir_fd=parent):
            os.chmod(name, mode_of(os.stat(name, dir_fd=parent)), dir_fd=parent)  # The code closed it, and has our uid.
        folder = os.open(name, FOLDER, dir_fd=parent)
        # A mount is the operator's interpreter, shown at its own path. The code can make none.
        if parent is None or os.fstat(folder).st_dev == os.fstat(parent).st_dev:
            for each in self._names(folder, len(prefix)):
                if self.reports_left < 0:
                    break
                self._entry(each, folder, prefix + each, depth + 1)
        os.close(folder)

    def finish(self) -> None:
        # A path that was not reached may still be there.
        if self.complete:
            for path in sorted(each for each in self.unseen if each.count(b"/") < self.caps["depth"]):
                self.stream.send_message(frames.REMOVED, {"path": path.decode()})
                del self.known[path]
        self.stream.finish(frames.COLLECTED, {"complete": self.complete})

    def _names(self, folder: int, prefix_bytes: int) -> list[bytes]:
        """Names count against the cap as they are listed, so it bounds memory as well as time."""
        names = []
        with os.scandir(folder) as entries:
            for entry in entries:
                name = os.fsencode(entry.name)
                self.entries_left -= 1 + (prefix_bytes + len(name)) // BYTES_PER_ENTRY
                if self.entries_left < 0:
                    self.complete = False
                    break
                names.append(name)
        return sorted(names)

    def _entry(self, name: bytes, folder: int, path: bytes, depth: int) -> None:
        status = os.stat(name, dir_fd=folder, follow_symlinks=False)
        if depth > self.caps["depth"] or len(path) > MAX_PATH_BYTES:
            self._skip(path[:MAX_PATH_BYTES], "too_deep")
        elif name.decode(errors="replace").encode() != name:
            self._skip(path, "not_utf8")
        elif stat.S_ISDIR(status.st_mode):
            mode = self.folders[path] = mode_of(status)
            if mode != self.known_folders.get(path):
                self.stream.send_message(frames.FOLDER, {"path": path.decode(), "mode": mode})
            self.folder(name, folder, path + b"/", depth)
        else:
            self.unseen.discard(path)
            if stat.S_ISREG(status.st_mode):
                self._file(name, folder, path, status)
            else:
                self._skip(path, "not_regular")

    def _file(self, name: bytes, folder: int, path: bytes, status: os.stat_result) -> None:
        size, digest, mode, inode = self.known.get(path, UNKNOWN)
        same = size == status.st_size and self.watch.is_untouched(path, status)
        if not same:
            source = open_file(name, folder, status)
            same = size == status.st_size and digest == read_hashing(source, size, len)
            if same or self._send(source, path, status, inode):
                self.watch.renew(path, source, status)
            os.close(source)
        if same and (mode, inode) != (mode_of(status), status.st_ino):
            self.known[path] = (size, digest, mode_of(status), status.st_ino)
            if mode != mode_of(status):
                self.stream.send_message(frames.MODE_CHANGED, _describe(path, status, inode))

    def _send(self, source: int, path: bytes, status: os.stat_result, inode: int) -> bool:
        size = status.st_size
        # With holes and hard links, reading can give far more than the folder holds.
        if size > self.caps["file_bytes"]:
            self._skip(path, "too_large")
        elif size > self.bytes_left:
            self._skip(path, "over_total")
        elif self._may_report(path):
            self.bytes_left -= size
            self.stream.send_message(frames.CHANGED, {**_describe(path, status, inode), "size": size})
            digest = read_hashing(source, size, lambda chunk: self.stream.send(frames.DATA, chunk))
            self.known[path] = (size, digest, mode_of(status), status.st_ino)
            self.watch.forget(path)
            return True
        return False

    def _skip(self, path: bytes, reason: str) -> None:
        text = path.decode(errors="replace")
        if self._may_report(text.encode()):
            self.stream.send_message(frames.SKIPPED, {"path": text, "reason": reason})

    def _may_report(self, path: bytes) -> bool:
        self.reports_left -= 1 + len(path) // BYTES_PER_ENTRY
        self.complete &= self.reports_left >= 0
        return self.reports_left >= 0


def _describe(path: bytes, status: os.stat_result, inode: int) -> Message:
    return {"path": path.decode(), "mode": mode_of(status), "replaced": status.st_ino != inode}


def open_file(name: bytes, folder: int, status: os.stat_result) -> int:
    closed = not status.st_mode & stat.S_IRUSR
    if closed:
        os.chmod(name, stat.S_IRUSR, dir_fd=folder)
    # A stopped process may hold a lease on it, and would never give that up.
    source = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
    if closed:
        os.fchmod(source, mode_of(status))
    return source


def read_hashing(source: int, size: int, take: Callable[[bytes], object]) -> str:
    """Hands each chunk of a file to `take`, and returns the file's SHA-256."""
    import hashlib  # Here, since it loads OpenSSL, which a sandbox without files has no use for.

    digest = hashlib.sha256()
    for offset in range(0, size, CHUNK):
        chunk = os.pread(source, min(CHUNK, size - offset), offset)
        digest.update(chunk)
        take(chunk)
    return digest.hexdigest()
