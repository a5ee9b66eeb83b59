"""File operations, answered in the shapes of E2B's SDKs. Every path is absolute."""

from __future__ import annotations

import errno
import os
import shutil
import stat
import time
from contextlib import suppress

from belljar_guest import kernel
from belljar_guest.wire import write_all

from belljar_lasting.replies import Refusal, say

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from belljar_guest.wire import Message

CHUNK = 1 << 18
METADATA = "user.e2b."
_TYPES = {stat.S_IFDIR: "FILE_TYPE_DIRECTORY", stat.S_IFLNK: "FILE_TYPE_SYMLINK"}


def entry(path: str) -> Message:
    """A link has the type and mode of what it leads to, if anything."""
    status = target = os.lstat(path)
    described: Message = {}
    if stat.S_ISLNK(status.st_mode):
        described["symlinkTarget"] = os.path.realpath(path)
        with suppress(OSError):
            target = os.stat(path)
    if metadata := _metadata(path):
        described["metadata"] = metadata
    seconds, nanos = divmod(min(max(status.st_mtime_ns, 0), 1 << 62), 10**9)
    return {
        "name": os.path.basename(path) or "/",
        "type": _TYPES.get(stat.S_IFMT(target.st_mode), "FILE_TYPE_FILE"),
        "path": path,
        "size": str(status.st_size),
        "mode": target.st_mode & 0o777,
        "permissions": stat.filemode(status.st_mode),
        "owner": "user" if status.st_uid == kernel.NOBODY else "root",
        "group": "user" if status.st_gid == kernel.NOBODY else "root",
        "modifiedTime": time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds)) + f".{nanos // 1000:06}Z",
        **described,
    }


def describe(path: str) -> None:
    try:
        say({}, {"entry": entry(path)})
    except NotADirectoryError:
        raise Refusal("not_found", f"'{path}': No such file or directory") from None


def list_folder(path: str, depth: int) -> None:
    say({}, {"entries": list(_entries(path, max(1, depth)))})


def make_folder(path: str) -> None:
    if os.path.exists(path) and not os.path.isdir(path):
        raise Refusal("invalid_argument", f"'{path}' exists, and is not a directory")
    os.makedirs(path)
    describe(path)


def move(source: str, destination: str) -> None:
    os.lstat(source)
    os.makedirs(os.path.dirname(destination), exist_ok=True)
    try:
        os.rename(source, destination)
    except OSError as error:
        # To another mount, or out of the image.
        if error.errno not in (errno.EXDEV, errno.EOVERFLOW):
            raise
        if os.path.isdir(destination):
            os.rmdir(destination)
        shutil.move(source, destination)
    describe(destination)


def remove(path: str) -> None:
    discard(path)
    say({}, {})


def discard(path: str) -> None:
    with suppress(FileNotFoundError, NotADirectoryError):
        if stat.S_ISDIR(os.lstat(path).st_mode):
            shutil.rmtree(path)
        else:
            os.unlink(path)


def read(path: str, first: int | None = None, last: int | None = None) -> None:
    """With no `first`, `last` is a number of bytes from the end, as in HTTP. A file of the kernel's has no size."""
    source = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    status = os.fstat(source)
    if not stat.S_ISREG(status.st_mode):
        what = "a directory" if stat.S_ISDIR(status.st_mode) else "not a regular file"
        raise Refusal("invalid_argument", f"path '{path}' is {what}")
    if not status.st_size or os.path.realpath(path).startswith(("/proc/", "/sys/")):
        say({})
        while chunk := os.read(source, CHUNK):
            write_all(1, chunk)
        return
    start, end = first or 0, status.st_size
    if last is not None:
        start, end = (max(0, end - last), end) if first is None else (start, min(end, last + 1))
    say({"size": status.st_size, "start": start, "end": end})
    while start < end and (chunk := os.pread(source, min(CHUNK, end - start), start)):
        write_all(1, chunk)
        start += len(chunk)


def write(path: str, metadata: dict[str, str]) -> None:
    """It answers once it can take the content, and again when that is written. No file changes until all has come."""
    if os.path.isdir(path):
        raise Refusal("invalid_argument", f"path '{path}' is a directory")
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
    except FileExistsError:
        raise Refusal("invalid_argument", f"'{os.path.dirname(path)}' is not a directory") from None
    say({})
    held, size = _receive(path)
    target = _open_anew(path)
    # From the end, so that it is never in memory twice.
    for start in reversed(range(0, size, CHUNK)):
        os.lseek(target, start, os.SEEK_SET)
        write_all(target, os.pread(held, CHUNK, start))
        os.ftruncate(held, start)
    for name in _metadata(path):
        os.removexattr(target, METADATA + name)
    for name, value in metadata.items():
        os.setxattr(target, METADATA + name, value.encode())
    os.close(target)
    say({})


def space(folders: list[str]) -> None:
    rooms = [os.statvfs(folder) for folder in folders]
    say({"used": sum((room.f_blocks - room.f_bfree) * room.f_frsize for room in rooms)})


def _receive(path: str) -> tuple[int, int]:
    """In memory, as the file itself will be, where no watcher sees it. It must fit beside what it replaces."""
    room = os.statvfs(path if os.path.exists(path) else os.path.dirname(path))
    held, size = os.memfd_create("upload"), 0
    while chunk := os.read(0, CHUNK):
        size += len(chunk)
        if room.f_blocks and size > room.f_bavail * room.f_frsize:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), path)
        write_all(held, chunk)
    return held, size


def _open_anew(path: str) -> int:
    mode = 0o644
    try:
        return os.open(path, os.O_WRONLY | os.O_TRUNC)
    except FileNotFoundError:
        pass
    except OSError as error:
        if error.errno not in (errno.EACCES, errno.EOVERFLOW) or not os.path.isfile(path):
            raise
        # It is read-only, or the image's, which can be replaced but not written.
        path = os.path.realpath(path)
        mode = os.stat(path).st_mode & 0o777
        os.unlink(path)
    target = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
    os.fchmod(target, mode)
    return target


def _entries(folder: str, depth: int) -> Iterator[Message]:
    for name in sorted(os.listdir(folder)):
        path = os.path.join(folder, name)
        with suppress(FileNotFoundError, PermissionError):
            yield entry(path)
            if depth > 1 and stat.S_ISDIR(os.lstat(path).st_mode):
                yield from _entries(path, depth - 1)


def _metadata(path: str) -> dict[str, str]:
    try:
        names = [name for name in os.listxattr(path) if name.startswith(METADATA)]
        return {name[len(METADATA) :]: os.getxattr(path, name).decode(errors="replace") for name in names}
    except OSError:
        return {}
