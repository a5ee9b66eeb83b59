"""What the host knows of the working directory, and how to move about in it. No link is ever followed."""

from __future__ import annotations

import os
import stat

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

CHUNK = 1 << 16
FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


class Entry:
    """A file, folder or link, as it was last staged or collected."""

    __slots__ = ("changed", "content", "inode", "mode", "modified", "names", "size")

    def __init__(self, status: os.stat_result, content: str = "") -> None:
        # A file's SHA-256, or a link's target.
        self.content = content
        self.names: dict[bytes, Entry] = {}
        self.note(status)

    def note(self, status: os.stat_result) -> None:
        self.mode, self.modified, self.size = status.st_mode, status.st_mtime_ns, status.st_size
        self.inode, self.changed = status.st_ino, status.st_ctime_ns

    def is_kind_of(self, status: os.stat_result) -> bool:
        return stat.S_IFMT(self.mode) == stat.S_IFMT(status.st_mode)

    def has_attributes_of(self, status: os.stat_result) -> bool:
        return self.mode == status.st_mode and self.modified == status.st_mtime_ns

    def drop(self, name: bytes, path: bytes) -> Iterator[bytes]:
        """Forgets one of this folder's entries, and gives its path and all those beneath it."""
        doomed = [(path, self.names.pop(name))] if name in self.names else []
        while doomed:
            path, entry = doomed.pop()
            doomed += ((path + b"/" + name, each) for name, each in entry.names.items())
            yield path


def is_folder(name: bytes, parent: int | None) -> bool:
    try:
        return stat.S_ISDIR(os.lstat(name, dir_fd=parent).st_mode)
    except (FileNotFoundError, PermissionError):
        return False


def open_folder(name: bytes, parent: int | None) -> tuple[int, os.stat_result]:
    """The code may have closed it, and has our uid. The status is from before it was opened up: see close_folder."""
    status = os.lstat(name, dir_fd=parent)
    if stat.S_ISDIR(status.st_mode) and ~status.st_mode & stat.S_IRWXU:
        os.chmod(name, status.st_mode | stat.S_IRWXU, dir_fd=parent)
    return os.open(name, FOLDER, dir_fd=parent), status


def close_folder(folder: int, mode: int) -> None:
    if ~mode & stat.S_IRWXU:
        os.fchmod(folder, mode)
    os.close(folder)


def read_hashing(name: bytes, folder: int, status: os.stat_result, take: Callable[[bytes], object] = len) -> str:
    """Hands each chunk of a file to `take`, and returns the file's SHA-256."""
    import hashlib  # Here, since it loads OpenSSL, which a sandbox without files has no use for.

    closed = not status.st_mode & stat.S_IRUSR
    if closed:
        os.chmod(name, stat.S_IRUSR, dir_fd=folder)
    # A stopped process may hold a lease on it, and would never give that up.
    source = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
    if closed:
        os.fchmod(source, status.st_mode)
    digest = hashlib.sha256()
    for offset in range(0, status.st_size, CHUNK):
        chunk = os.pread(source, min(CHUNK, status.st_size - offset), offset)
        digest.update(chunk)
        take(chunk)
    os.close(source)
    return digest.hexdigest()


def remove(name: bytes, parent: int) -> None:
    """Whatever it is, and however deep: only one folder is open at a time."""
    folder = os.dup(parent)
    # For each level that was entered, the names still to be removed. The last of them leads to the next level.
    levels = [[name]]
    try:
        while levels[0]:
            if not levels[-1]:
                levels.pop()
                left, folder = folder, os.open(b"..", FOLDER, dir_fd=folder)
                os.close(left)
                os.rmdir(levels[-1].pop(), dir_fd=folder)
            elif is_folder(levels[-1][-1], folder):
                left, folder = folder, open_folder(levels[-1][-1], folder)[0]
                os.close(left)
                levels.append(list(map(os.fsencode, os.listdir(folder))))
            else:
                try:
                    os.unlink(levels[-1].pop(), dir_fd=folder)
                except FileNotFoundError:
                    continue
    finally:
        os.close(folder)
