"""Writes all that a sandbox has changed as one stream, and applies such a stream to a new sandbox.

Stored streams are in this format, so a change to it must still read them. Each entry is a line of JSON. A file's line
is followed by the bytes of its `extents`. The last line is {}. The host only keeps the stream, and never looks into it.
"""

from __future__ import annotations

import errno
import fcntl
import json
import os
import stat
from contextlib import ExitStack, suppress

from belljar_guest import kernel, layer
from belljar_guest.wire import write_all

from belljar_lasting import files
from belljar_lasting.replies import Refusal, say

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import BinaryIO

    from belljar_guest.wire import Message

FORMAT = 1
CHUNK = 1 << 20
NOT_KEPT = ("/run", *layer.AS_THEY_ARE)
_OVERLAYS_OWN = "user.overlay."
_F_SETPIPE_SZ = 1031


def save(folders: list[str]) -> None:
    """No other process runs meanwhile."""
    _widen(1)
    say({}, {"format": FORMAT})
    linked: dict[tuple[int, int], str] = {}
    # What is mounted read-only is the image's, and lies over a mere placeholder.
    skipped = {*NOT_KEPT, *(path for path, options, _ in kernel.mounts() if options.startswith(b"ro"))}
    with ExitStack() as opened:
        for folder in folders:
            # Only the layer tells what is the sandbox's own, and what it has removed.
            view, waiting = layer.VIEW if folder == "/" else "", [folder]
            while waiting:
                path = waiting.pop()
                status = os.lstat(view + path)
                needed = {stat.S_IFDIR: 0o500, stat.S_IFREG: 0o400}.get(stat.S_IFMT(status.st_mode), 0)
                if needed & ~status.st_mode:  # The code has closed it.
                    os.chmod(path, status.st_mode | needed)
                    opened.callback(os.chmod, path, status.st_mode)
                _save_entry(path, view + path, status, linked)
                names = sorted(os.listdir(view + path), reverse=True) if stat.S_ISDIR(status.st_mode) else ()
                waiting += (each for name in names if (each := os.path.join(path, name)) not in skipped)
    write_all(1, b"{}\n")


def _save_entry(path: str, seen: str, status: os.stat_result, linked: dict[tuple[int, int], str]) -> None:
    kind, source = stat.S_IFMT(status.st_mode), -1
    entry: Message = {"path": path, "mode": status.st_mode, "modified": status.st_mtime_ns}
    if kind in (stat.S_IFDIR, stat.S_IFREG):
        entry["attributes"] = {name: os.getxattr(seen, name).hex() for name in _attributes(seen)}
    if kind == stat.S_IFCHR:  # An overlay's mark for a removal.
        entry = {"path": path, "removed": True}
    elif kind == stat.S_IFLNK:
        entry["target"] = os.readlink(seen)
    elif kind == stat.S_IFREG and linked.get(identity := (status.st_dev, status.st_ino)):
        entry["same_as"] = linked[identity]
    elif kind == stat.S_IFREG:
        if status.st_nlink > 1:
            linked[identity] = path
        source = os.open(seen, os.O_RDONLY | os.O_NONBLOCK)
        entry.update(size=status.st_size, extents=list(_extents(source, status)))
    if kind != stat.S_IFSOCK:
        write_all(1, json.dumps(entry).encode() + b"\n")
    for start, end in entry.get("extents", ()):
        while start < end:
            chunk = os.pread(source, min(CHUNK, end - start), start)
            if not chunk:
                raise Refusal("internal", f"'{path}' shrank while it was stored")
            write_all(1, chunk)
            start += len(chunk)
    if source >= 0:
        os.close(source)


def _attributes(path: str) -> list[str]:
    try:
        return [name for name in os.listxattr(path) if name.startswith("user.")]
    except OSError:
        return []


def _extents(source: int, status: os.stat_result) -> Iterator[tuple[int, int]]:
    end = 0
    while end < status.st_size:
        try:
            start = os.lseek(source, end, os.SEEK_DATA)
        except OSError as error:
            if error.errno != errno.ENXIO:  # Else the rest is a hole.
                yield end, status.st_size
            return
        yield start, (end := os.lseek(source, start, os.SEEK_HOLE))


def restore(without: list[str]) -> None:
    """It answers when all is in place."""
    _widen(0)
    stream = open(0, "rb", buffering=1 << 16)
    if json.loads(stream.readline()) != {"format": FORMAT}:
        raise Refusal("internal", "the files were stored by a newer Belljar")
    folders = []
    while entry := json.loads(stream.readline()):
        if any(f"{entry['path']}/".startswith(f"{each}/") for each in without):
            _copy(stream, -1, entry)
        elif _restore_entry(stream, entry):
            folders.append(entry)
    for entry in reversed(folders):
        with suppress(PermissionError):  # A mount of the engine's.
            _finish(entry)
    say({})


def _restore_entry(stream: BinaryIO, entry: Message) -> bool:
    path, kind = entry["path"], stat.S_IFMT(entry.get("mode", 0))
    # A folder that was removed and made again has nothing of the image's.
    is_merged = kind == stat.S_IFDIR and f"{_OVERLAYS_OWN}opaque" not in entry["attributes"]
    if not (is_merged and os.path.isdir(path) and not os.path.islink(path)):
        files.discard(path)
    if kind == stat.S_IFDIR:
        os.makedirs(path, exist_ok=True)
        return True
    if "same_as" in entry:
        os.link(entry["same_as"], path)
    elif kind == stat.S_IFLNK:
        os.symlink(entry["target"], path)
        os.utime(path, ns=(entry["modified"],) * 2, follow_symlinks=False)
    elif kind == stat.S_IFIFO:
        os.mkfifo(path, entry["mode"] & 0o777)
        _finish({**entry, "attributes": {}})
    elif kind == stat.S_IFREG:
        target = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        os.ftruncate(target, entry["size"])
        _copy(stream, target, entry)
        os.close(target)
        _finish(entry)
    return False


def _copy(stream: BinaryIO, target: int, entry: Message) -> None:
    for start, end in entry.get("extents", ()):
        while start < end:
            chunk = stream.read(min(CHUNK, end - start))
            if not chunk:
                raise Refusal("internal", "the stored files end too soon")
            if target >= 0:
                os.lseek(target, start, os.SEEK_SET)
                write_all(target, chunk)
            start += len(chunk)


def _finish(entry: Message) -> None:
    for name, value in entry["attributes"].items():
        if not name.startswith(_OVERLAYS_OWN):
            os.setxattr(entry["path"], name, bytes.fromhex(value))
    os.utime(entry["path"], ns=(entry["modified"],) * 2)
    os.chmod(entry["path"], stat.S_IMODE(entry["mode"]))


def _widen(pipe: int) -> None:
    with suppress(OSError):
        fcntl.fcntl(pipe, _F_SETPIPE_SZ, CHUNK)
