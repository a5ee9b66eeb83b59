"""Stages files in the working directory, and collects what a run made of them.

No process of the code is alive meanwhile. No link is ever followed: one to /proc/self would lead to our own stream.
"""

from __future__ import annotations

import os
import stat

from belljar_guest import wire

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from belljar_guest.wire import Link, Message

CHUNK = 1 << 18
MAX_PATH_BYTES = 4096
_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


class Workspace:
    def __init__(self, link: Link, root: str) -> None:
        self.link = link
        self.root = root
        # The size and SHA-256 of what the host has, by path.
        self.staged: dict[str, tuple[int, str]] = {}

    def stage(self, file: Message) -> None:
        *folders, name = file["path"].split("/")
        folder = os.open(self.root, _FOLDER)
        for each in folders:
            if not os.access(each, os.F_OK, dir_fd=folder, follow_symlinks=False):
                os.mkdir(each, 0o755, dir_fd=folder)
            parent, folder = folder, os.open(each, _FOLDER, dir_fd=folder)
            os.close(parent)
        target = os.open(
            name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o755 if file["executable"] else 0o644, dir_fd=folder
        )
        os.close(folder)
        missing = file["size"]
        while missing > 0:
            kind, data = self.link.receive()
            if kind != wire.DATA:
                raise wire.GuestError(f"the host sent frame {kind} inside a file")
            wire.write_all(target, data)
            missing -= len(data)
        os.close(target)
        self.staged[file["path"]] = (file["size"], file["sha256"])

    def collect(self, limits: Message) -> None:
        walk = _Walk(self.link, self.staged, limits)
        walk.folder(self.root, None, "", 0)
        # A path that was not reached may still be there.
        if walk.complete:
            for path in self.staged.keys() - walk.seen:
                self.link.send_message(wire.REMOVED, {"path": path})
                del self.staged[path]
        self.link.send_message(wire.COLLECTED, {"complete": walk.complete})


class _Walk:
    def __init__(self, link: Link, staged: dict[str, tuple[int, str]], limits: Message) -> None:
        self.link = link
        self.staged = staged
        self.limits = limits
        self.entries_left: int = limits["entries"]
        self.bytes_left: int = limits["total_bytes"]
        self.seen: set[str] = set()
        self.complete = True

    def folder(self, name: str, parent: int | None, prefix: str, depth: int) -> None:
        if not os.access(name, os.R_OK | os.X_OK, dir_fd=parent):
            os.chmod(name, 0o755, dir_fd=parent)  # The code closed it, and has our uid.
        folder = os.open(name, _FOLDER, dir_fd=parent)
        for each in sorted(os.listdir(folder)):
            if self.entries_left == 0:
                self.complete = False
                break
            self.entries_left -= 1
            self._entry(each, folder, prefix + each, depth + 1)
        os.close(folder)

    def _entry(self, name: str, folder: int, path: str, depth: int) -> None:
        status = os.stat(name, dir_fd=folder, follow_symlinks=False)
        raw = os.fsencode(path)
        if depth > self.limits["depth"] or len(raw) > MAX_PATH_BYTES:
            self.complete = False
            self._skip(raw[:MAX_PATH_BYTES], "too_deep")
        elif raw.decode(errors="replace") != path:
            self._skip(raw, "not_utf8")
        elif stat.S_ISDIR(status.st_mode):
            self.folder(name, folder, path + "/", depth)
        else:
            self.seen.add(path)
            if stat.S_ISREG(status.st_mode):
                self._file(name, folder, path, status)
            else:
                self._skip(raw, "not_regular")

    def _file(self, name: str, folder: int, path: str, status: os.stat_result) -> None:
        if not status.st_mode & stat.S_IRUSR:
            os.chmod(name, stat.S_IMODE(status.st_mode) | stat.S_IRUSR, dir_fd=folder)
        source = os.open(name, os.O_RDONLY | os.O_NOFOLLOW, dir_fd=folder)
        size, digest = self.staged.get(path, (-1, ""))
        # Times cannot tell: they can be set, and a write through mmap leaves them alone.
        if size != status.st_size or digest != _read(source, size, len):
            # With holes and hard links, reading can give far more than the folder holds.
            if status.st_size > min(self.limits["file_bytes"], self.bytes_left):
                self._skip(os.fsencode(path), "too_large")
            else:
                self._send(source, path, status.st_size, bool(status.st_mode & stat.S_IXUSR))
        os.close(source)

    def _send(self, source: int, path: str, size: int, executable: bool) -> None:
        self.bytes_left -= size
        self.link.send_message(wire.CHANGED, {"path": path, "size": size, "executable": executable})
        self.staged[path] = (size, _read(source, size, lambda chunk: self.link.send(wire.CONTENT, chunk)))

    def _skip(self, path: bytes, reason: str) -> None:
        self.link.send_message(wire.SKIPPED, {"path": path.decode(errors="replace"), "reason": reason})


def _read(source: int, size: int, take: Callable[[bytes], object]) -> str:
    """Hands each chunk of a file to `take`, and returns the file's SHA-256."""
    import hashlib  # Here, since it loads OpenSSL, which a sandbox without files has no use for.

    digest = hashlib.sha256()
    for offset in range(0, size, CHUNK):
        chunk = os.pread(source, CHUNK, offset)
        digest.update(chunk)
        take(chunk)
    return digest.hexdigest()
