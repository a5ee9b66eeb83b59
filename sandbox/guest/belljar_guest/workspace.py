"""Stages files in the working directory, and collects what a run made of them.

No process of the code runs while they are collected. No link is ever followed: one to /proc/self would lead to our
own connection. Paths are bytes, so no locale has a say in them.
"""

from __future__ import annotations

import os
import stat
from contextlib import suppress
from itertools import islice

from belljar_guest import frames
from belljar_guest.staging import Staging
from belljar_guest.tree import Entry, close_folder, is_folder, open_folder, read_hashing
from belljar_guest.watch import Watch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from belljar_guest.wire import Message, Stream

MAX_PATH_BYTES = 4096
BYTES_PER_ENTRY = 128
RESERVE_BYTES = 4 << 20
MOST_LISTED, LISTED_DEPTH = 100, 4
_KINDS = {stat.S_IFREG: "file", stat.S_IFDIR: "folder", stat.S_IFLNK: "link"}
_LATEST_NANOS = (1 << 63) - 1


class Workspace:
    def __init__(self, root: str) -> None:
        self.root = root.encode()
        if root == "/work":  # It is mounted open to all, which `cp -a .` and tar would pass on.
            with suppress(OSError):
                os.chmod(root, 0o755)
        self.top = Entry(status := os.lstat(self.root))
        self.watch = Watch(self.root)
        self.watch.add(b"", status)
        self.reserve: int | None = None

    def stand_by(self) -> None:
        """Loads the hash before the call arrives, and holds memory back in case the run leaves none to collect with."""
        __import__("hashlib")
        self.reserve = os.memfd_create("reserve")
        with suppress(OSError):  # Not every kernel can.
            os.posix_fallocate(self.reserve, 0, RESERVE_BYTES)

    def _free_the_reserve(self) -> None:
        if self.reserve is not None:
            os.close(self.reserve)
            self.reserve = None

    def stage(self, fits: Callable[[int], bool]) -> Staging:
        return Staging(self.root, self.top, self.watch, fits)

    def collect(self, stream: Stream, caps: Message) -> bool:
        self._free_the_reserve()
        self.watch.catch_up()
        self.watch.suspect_what_is_mapped()
        walk = _Walk(stream, caps, self.watch)
        walk.start(self.root, self.top)
        if os.lstat(self.root).st_mode != self.top.mode:
            os.chmod(self.root, self.top.mode)
        self.watch.restart()
        self.watch.is_lost = not walk.complete
        walk.finish()
        return walk.complete

    def take(self, stream: Stream, request: Message) -> None:
        """Hands over a folder outside the working directory, which the code may have replaced with anything."""
        self._free_the_reserve()
        folder = request["folder"].encode()
        walk = _Walk(stream, request["caps"], Watch(folder))
        if is_folder(folder, None):
            walk.start(folder, top := Entry(os.lstat(folder)))
            for name in top.names:
                with suppress(IsADirectoryError):
                    os.unlink(folder + b"/" + name)
        walk.finish()


def list_files(folder: bytes, depth: int = 0) -> list[bytes]:
    """Some paths, for a warning: the folder's files, and one from each folder in it. Hidden names are passed over."""
    found: list[bytes] = []
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in islice(entries, MOST_LISTED >> depth):
            if entry.name.startswith(b".") or (found and depth):
                continue
            if entry.is_file(follow_symlinks=False):
                found.append(entry.path)
            elif depth < LISTED_DEPTH and entry.is_dir(follow_symlinks=False) and not os.path.ismount(entry.path):
                found += list_files(entry.path, depth + 1)
    return found


class _Walk:
    def __init__(self, stream: Stream, caps: Message, watch: Watch) -> None:
        self.stream = stream
        self.watch = watch
        self.caps = caps
        self.entries_left: int = caps["entries"]
        self.reports_left: int = caps["reports"]
        self.bytes_left: int = caps["total_bytes"]
        self.is_thorough = watch.may_have_missed()
        watch.has_hard_links = False
        self.complete = True
        # Whether all that it saw could be staged again just as it is.
        self.plain = True

    def start(self, root: bytes, top: Entry) -> None:
        folder, status = open_folder(root, None)
        self._folder(folder, status, b"", top, 1)
        os.close(folder)

    def finish(self) -> None:
        plain = self.plain and self.complete and not self.watch.has_hard_links
        self.stream.finish(frames.COLLECTED, {"complete": self.complete, "plain": plain})

    def _folder(self, folder: int, status: os.stat_result, path: bytes, known: Entry, depth: int) -> None:
        prefix, suspects = path and path + b"/", self.watch.suspects(path, status)
        if suspects is None or self.is_thorough:
            with os.scandir(folder) as entries:
                names = self._count((os.fsencode(each.name) for each in entries), len(prefix)).union(known.names)
        else:
            names = self._count(suspects, len(prefix))
        for name in sorted(names):
            if self.reports_left < 0 or self.entries_left < 0:
                self.complete = False
                break
            try:
                found = os.lstat(name, dir_fd=folder)
            except FileNotFoundError:
                self._forget(known, name, prefix + name)
                continue
            entry = known.names.get(name)
            if entry and suspects is not None and name not in suspects and self.watch.vouches_for(entry, found):
                continue
            # A mount is the operator's interpreter, shown at its own path. The code can make none.
            if not stat.S_ISDIR(found.st_mode) or found.st_dev == status.st_dev:
                self._entry(name, folder, found, prefix + name, known, depth)
        self.complete &= self.entries_left >= 0

    def _count(self, names: Iterable[bytes], prefix_bytes: int) -> set[bytes]:
        """Names count against the cap as they are listed, so it bounds memory as well as time."""
        counted = set()
        for name in names:
            self.entries_left -= 1 + (prefix_bytes + len(name)) // BYTES_PER_ENTRY
            if self.entries_left < 0:
                break
            counted.add(name)
        return counted

    def _entry(self, name: bytes, folder: int, status: os.stat_result, path: bytes, parent: Entry, depth: int) -> None:
        known = parent.names.get(name)
        if known and not known.is_kind_of(status):
            self._forget(parent, name, path)
            known = None
        target = os.readlink(name, dir_fd=folder) if stat.S_ISLNK(status.st_mode) else b""
        self.plain &= not status.st_mode & 0o7000
        if depth > self.caps["depth"] or len(path) > MAX_PATH_BYTES:
            self._skip(path[:MAX_PATH_BYTES], "too_deep")
        elif not _is_utf8(name) or not _is_utf8(target):
            self._skip(path, "not_utf8")
        elif stat.S_IFMT(status.st_mode) not in _KINDS:
            self._skip(path, "special")
        elif stat.S_ISDIR(status.st_mode):
            if known is None or known.inode != status.st_ino:
                self.watch.add(path, status)
            if known is None or not known.has_attributes_of(status):
                self.stream.send_message(frames.ENTRY, _describe(path, status, known))
            known = parent.names.setdefault(name, Entry(status))
            known.note(status)
            inner = open_folder(name, folder)[0]
            self._folder(inner, status, path, known, depth + 1)
            close_folder(inner, status.st_mode)
        else:
            self.watch.has_hard_links |= status.st_nlink > 1
            if target:
                content = self._link(target.decode(), status, path, known)
            else:
                content = self._file(name, folder, status, path, known)
            if content:
                if known is None or known.inode != status.st_ino:
                    self.watch.add(path, status)
                parent.names[name] = Entry(status, content)

    def _link(self, target: str, status: os.stat_result, path: bytes, known: Entry | None) -> str | None:
        if known is None or known.content != target or not known.has_attributes_of(status):
            if not self._may_report(path + target.encode()):
                return None
            self.stream.send_message(frames.ENTRY, {**_describe(path, status, known), "target": target})
        return target

    def _file(self, name: bytes, folder: int, status: os.stat_result, path: bytes, known: Entry | None) -> str | None:
        """Returns its SHA-256, if the host has that content now."""
        size = status.st_size
        if known and known.size == size and known.content == read_hashing(name, folder, status):
            if not known.has_attributes_of(status):
                self.stream.send_message(frames.ENTRY, _describe(path, status, known))
            return known.content
        # With holes and hard links, reading can give far more than the folder holds.
        if size > self.caps["file_bytes"]:
            self._skip(path, "too_large")
        elif size > self.bytes_left:
            self._skip(path, "over_total")
        elif self._may_report(path):
            self.bytes_left -= size
            self.stream.send_message(frames.CHANGED, _describe(path, status, known))
            return read_hashing(name, folder, status, lambda chunk: self.stream.send(frames.DATA, chunk))
        return None

    def _forget(self, parent: Entry, name: bytes, path: bytes) -> None:
        for each in parent.drop(name, path):
            self.watch.forget(each)
            self.stream.send_message(frames.REMOVED, {"path": each.decode()})

    def _skip(self, path: bytes, reason: str) -> None:
        self.plain = False
        text = path.decode(errors="replace")
        if self._may_report(text.encode()):
            self.stream.send_message(frames.SKIPPED, {"path": text, "reason": reason})

    def _may_report(self, path: bytes) -> bool:
        self.reports_left -= 1 + len(path) // BYTES_PER_ENTRY
        self.complete &= self.reports_left >= 0
        return self.reports_left >= 0


def _is_utf8(text: bytes) -> bool:
    return text.decode(errors="replace").encode() == text


def _describe(path: bytes, status: os.stat_result, known: Entry | None) -> Message:
    return {
        "path": path.decode(),
        "kind": _KINDS[stat.S_IFMT(status.st_mode)],
        "mode": status.st_mode & 0o777,
        "modified_nanos": max(-_LATEST_NANOS, min(status.st_mtime_ns, _LATEST_NANOS)),
        "size": status.st_size if stat.S_ISREG(status.st_mode) else 0,
        "target": "",
        "replaced": known is None or known.inode != status.st_ino,
    }
