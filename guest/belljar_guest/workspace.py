"""Stages files in the working directory, and collects what a run made of them.

No process of the code is alive meanwhile. No link is ever followed: one to /proc/self would lead to our own stream.
Paths are bytes, so no locale has a say in them.
"""

from __future__ import annotations

import errno
import itertools
import os
import stat

from belljar_guest import wire
from belljar_guest.watch import Watch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from belljar_guest.wire import Link, Message

    # What the host has of each path: the size, the SHA-256, and whether it is executable.
    Known = dict[bytes, tuple[int, str, bool]]

CHUNK = 1 << 17
MAX_PATH_BYTES = 4096
RESERVE_BYTES = 4 << 20
_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


class Workspace:
    def __init__(self, link: Link, root: str) -> None:
        self.link = link
        self.root = root.encode()
        self.known: Known = {}
        self.watch = Watch(self.root)
        self.reserve = b""

    def stand_by(self) -> None:
        """Loads the hash before the call arrives, and holds memory back in case the run leaves none to collect with."""
        _read(-1, 0, len)
        self.reserve = b"\xff" * RESERVE_BYTES

    def stage(self, first: bytes) -> None:
        """Takes a batch of files, from the payload of its first STAGE frame to its SETTLE frame."""
        batch = wire.Batch(self.link)
        staging = _Staging(self.root, self.known, self.watch)
        kind, payload = wire.STAGE, first
        try:
            while kind != wire.SETTLE:
                staging.obey(kind, payload)
                kind, payload = batch.receive()
        except OSError as error:
            failure = staging.explain(error)
            # The host is still writing, and would see a broken pipe in place of the cause.
            while batch.receive()[0] != wire.SETTLE:
                pass
            raise failure from error
        os.close(staging.folder)

    def collect(self, caps: Message) -> None:
        self.reserve = b""
        self.watch.catch_up()
        walk = _Walk(self.link, self.known, caps, self.watch)
        walk.folder(self.root, None, b"", 0)
        walk.finish()

    def take(self, request: Message) -> None:
        """Hands over a folder outside the working directory, which the code may have replaced with anything."""
        self.reserve = b""
        folder = request["folder"].encode()
        walk = _Walk(self.link, {}, request["caps"], Watch(folder))
        if _is_folder(folder):
            walk.folder(folder, None, b"", 0)
            for path in walk.known:
                try:
                    os.unlink(folder + b"/" + path)
                except PermissionError:
                    break  # The code has closed the folder, and will get the same files again.
        walk.finish()


class _Staging:
    def __init__(self, root: bytes, known: Known, watch: Watch) -> None:
        self.watch = watch
        self.root = root
        self.known = known
        # Neighbours mostly come together, so the last file's folder stays open.
        self.folder = os.open(root, _FOLDER)
        self.folder_path = b""
        self.path = b""
        self.executable = False
        self.target = -1

    def obey(self, kind: int, payload: bytes) -> None:
        if kind == wire.DATA:
            wire.write_all(self.target, payload)
        elif kind == wire.STAGE:
            self._create(wire.parse(payload))
        elif kind == wire.STAGED:
            status = os.fstat(self.target)
            os.close(self.target)
            if payload:
                self.known[self.path] = (status.st_size, payload.decode(), self.executable)
                self.watch.add(self.path, status)
            else:
                os.unlink(self.path.rpartition(b"/")[2], dir_fd=self.folder)
        else:
            raise wire.GuestError(f"the host sent frame {kind} among files")

    def explain(self, error: OSError) -> wire.GuestError:
        root, path = self.root.decode(), self.path.decode()
        if error.errno == errno.ENOMEM:
            return wire.GuestError(f"the sandbox's memory was full at {path}", "out_of_room")
        if error.errno != errno.ENOSPC:
            return wire.GuestError(f"{path} could not be put in {root}: {error.strerror}")
        room = os.statvfs(self.root)
        no_inodes = room.f_files and not room.f_ffree  # gVisor counts none.
        most = f"{room.f_files} files and folders" if no_inodes else f"{room.f_blocks * room.f_frsize >> 20} MiB"
        return wire.GuestError(f"{root}, which holds {most}, was full at {path}", "out_of_room")

    def _create(self, file: Message) -> None:
        self.path, self.executable = file["path"].encode(), file["executable"]
        folder_path, _, name = self.path.rpartition(b"/")
        if folder_path != self.folder_path:
            self._enter(folder_path)
        mode = 0o755 if self.executable else 0o644
        self.target = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode, dir_fd=self.folder)

    def _enter(self, path: bytes) -> None:
        os.close(self.folder)
        self.folder, self.folder_path = os.open(self.root, _FOLDER), path
        for name in filter(None, path.split(b"/")):
            parent = self.folder
            try:
                self.folder = os.open(name, _FOLDER, dir_fd=parent)
            except FileNotFoundError:
                os.mkdir(name, 0o755, dir_fd=parent)
                self.folder = os.open(name, _FOLDER, dir_fd=parent)
            os.close(parent)


class _Walk:
    def __init__(self, link: Link, known: Known, caps: Message, watch: Watch) -> None:
        self.batch = wire.Batch(link)
        self.watch = watch
        self.known = known
        self.caps = caps
        self.entries_left: int = caps["entries"]
        self.bytes_left: int = caps["total_bytes"]
        self.unseen = set(known)
        self.complete = True

    def folder(self, name: bytes, parent: int | None, prefix: bytes, depth: int) -> None:
        if not os.access(name, os.R_OK | os.X_OK, dir_fd=parent):
            os.chmod(name, 0o755, dir_fd=parent)  # The code closed it, and has our uid.
        folder = os.open(name, _FOLDER, dir_fd=parent)
        # A mount is the operator's interpreter, shown at its own path. The code can make none.
        if parent is None or os.fstat(folder).st_dev == os.fstat(parent).st_dev:
            for each in self._names(folder):
                self._entry(each, folder, prefix + each, depth + 1)
        os.close(folder)

    def finish(self) -> None:
        # A path that was not reached may still be there.
        if self.complete:
            for path in sorted(each for each in self.unseen if each.count(b"/") < self.caps["depth"]):
                self.batch.send_message(wire.REMOVED, {"path": path.decode()})
                del self.known[path]
        self.batch.send_message(wire.COLLECTED, {"complete": self.complete})
        self.batch.flush()

    def _names(self, folder: int) -> list[bytes]:
        """Names count against the cap as they are listed, so it bounds memory as well as time."""
        with os.scandir(folder) as entries:
            names = sorted(os.fsencode(each.name) for each in itertools.islice(entries, self.entries_left))
            self.complete &= next(entries, None) is None
        self.entries_left -= len(names)
        return names

    def _entry(self, name: bytes, folder: int, path: bytes, depth: int) -> None:
        status = os.stat(name, dir_fd=folder, follow_symlinks=False)
        if depth > self.caps["depth"] or len(path) > MAX_PATH_BYTES:
            self._skip(path[:MAX_PATH_BYTES], "too_deep")
        elif name.decode(errors="replace").encode() != name:
            self._skip(path, "not_utf8")
        elif stat.S_ISDIR(status.st_mode):
            self.folder(name, folder, path + b"/", depth)
        else:
            self.unseen.discard(path)
            if stat.S_ISREG(status.st_mode):
                self._file(name, folder, path, status)
            else:
                self._skip(path, "not_regular")

    def _file(self, name: bytes, folder: int, path: bytes, status: os.stat_result) -> None:
        executable = bool(status.st_mode & stat.S_IXUSR)
        size, digest, was_executable = self.known.get(path, (-1, "", False))
        same = size == status.st_size and self.watch.is_untouched(path, status)
        if not same:
            if not status.st_mode & stat.S_IRUSR:
                os.chmod(name, stat.S_IMODE(status.st_mode) | stat.S_IRUSR, dir_fd=folder)
            source = os.open(name, os.O_RDONLY | os.O_NOFOLLOW, dir_fd=folder)
            same = size == status.st_size and digest == _read(source, size, len)
            if not same:
                self._send(source, path, status.st_size, executable)
            os.close(source)
        if same and executable != was_executable:
            self.batch.send_message(wire.MODE_CHANGED, {"path": path.decode(), "executable": executable})
            self.known[path] = (size, digest, executable)

    def _send(self, source: int, path: bytes, size: int, executable: bool) -> None:
        # With holes and hard links, reading can give far more than the folder holds.
        if size > self.caps["file_bytes"]:
            self._skip(path, "too_large")
        elif size > self.bytes_left:
            self._skip(path, "over_total")
        else:
            self.bytes_left -= size
            self.batch.send_message(wire.CHANGED, {"path": path.decode(), "size": size, "executable": executable})
            digest = _read(source, size, lambda chunk: self.batch.send(wire.CONTENT, chunk))
            self.known[path] = (size, digest, executable)
            self.watch.forget(path)

    def _skip(self, path: bytes, reason: str) -> None:
        self.batch.send_message(wire.SKIPPED, {"path": path.decode(errors="replace"), "reason": reason})


def _is_folder(path: bytes) -> bool:
    try:
        return stat.S_ISDIR(os.lstat(path).st_mode)
    except (FileNotFoundError, PermissionError):
        return False


def _read(source: int, size: int, take: Callable[[bytes], object]) -> str:
    """Hands each chunk of a file to `take`, and returns the file's SHA-256."""
    import hashlib  # Here, since it loads OpenSSL, which a sandbox without files has no use for.

    digest = hashlib.sha256()
    for offset in range(0, size, CHUNK):
        chunk = os.pread(source, min(CHUNK, size - offset), offset)
        digest.update(chunk)
        take(chunk)
    return digest.hexdigest()
