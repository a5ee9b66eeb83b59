"""What only a session needs of its working directory: a reset, and staging that does not cost it its interpreter."""

from __future__ import annotations

import os
import stat
from contextlib import suppress

from belljar_guest import frames, kernel, processes, wire
from belljar_guest.tree import Entry, open_folder, read_hashing, remove
from belljar_guest.watch import Watch
from belljar_guest.workspace import Workspace

LOOK_EVERY_BYTES = 1 << 20
# For what is not counted, such as page tables, and for the next cell.
SPARE_BYTES = 16 << 20
SPARE_SHARE = 1 / 32


class Room:
    """Files lie in memory. Were one batch to fill it, the kernel would kill the interpreter rather than refuse."""

    def __init__(self, setup: wire.Message) -> None:
        self.scratch = list(setup["scratch"])
        self.limit = setup["memory"] * (1 - SPARE_SHARE) - SPARE_BYTES
        self.unchecked = 0
        self.held: int | None = None

    def fits(self, size: int) -> bool:
        self.unchecked += size
        if self.unchecked < LOOK_EVERY_BYTES:
            return True
        if self.held is None:
            self.held = sum(map(_memory_of, processes.others()))
        files = sum((each.f_blocks - each.f_bfree) * each.f_frsize for each in map(os.statvfs, self.scratch))
        if self.held + files + size > self.limit:
            return False
        self.unchecked = 0
        return True


def _memory_of(pid: int) -> int:
    """Its share of the pages that it has in common with its snapshots, or 0 where the kernel does not tell."""
    with suppress(OSError, ValueError):
        words = kernel.read_file(f"/proc/{pid}/smaps_rollup").split()
        return int(words[words.index(b"Pss_Anon:") + 1]) << 10
    return 0


def reset(workspace: Workspace, stream: wire.Stream) -> None:
    """Removes all that is not as it is known, and gives the known folders their modes and times again."""
    workspace.watch.catch_up()
    workspace.watch.suspect_what_is_mapped()
    _prune(workspace.watch, stream, workspace.root, None, b"", workspace.top)
    workspace.watch.restart()
    stream.finish(frames.DONE, {})


def _prune(watch: Watch, stream: wire.Stream, own_name: bytes, parent: int | None, path: bytes, known: Entry) -> None:
    folder, status = open_folder(own_name, parent)
    prefix, suspects = path and path + b"/", watch.suspects(path, status)
    for name in sorted({*map(os.fsencode, os.listdir(folder)), *known.names}):
        entry = known.names.get(name)
        with suppress(FileNotFoundError):
            found = os.lstat(name, dir_fd=folder)
            if stat.S_ISDIR(found.st_mode) and found.st_dev != status.st_dev:
                continue  # The operator's interpreter, shown at its own path.
            if entry and entry.is_kind_of(found) and stat.S_ISDIR(found.st_mode):
                _prune(watch, stream, name, folder, prefix + name, entry)
                continue
            is_clear = entry and suspects is not None and name not in suspects and watch.vouches_for(entry, found)
            if is_clear or (entry and _is_as_known(name, folder, found, entry)):
                continue
        remove(name, folder)
        for each in known.drop(name, prefix + name):
            watch.forget(each)
            stream.send_message(frames.REMOVED, {"path": each.decode()})
    if known.inode != status.st_ino:
        known.inode = status.st_ino
        watch.add(path, status)
    if path:
        os.utime(folder, ns=(known.modified, known.modified))
    os.fchmod(folder, known.mode)
    os.close(folder)


def _is_as_known(name: bytes, folder: int, status: os.stat_result, known: Entry) -> bool:
    if not known.has_attributes_of(status) or known.size != status.st_size or status.st_nlink > 1:
        return False
    if stat.S_ISLNK(status.st_mode):
        return os.readlink(name, dir_fd=folder) == known.content.encode()
    return read_hashing(name, folder, status) == known.content
