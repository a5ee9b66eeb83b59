"""What only a session needs of its working directory: a reset, and staging that does not cost it its interpreter."""

from __future__ import annotations

import os
import stat
from contextlib import suppress

from belljar_guest import frames, kernel, processes, wire
from belljar_guest.staging import UNKNOWN, is_folder, mode_of, open_folder, remove
from belljar_guest.workspace import Workspace, open_file, read_hashing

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
    """Removes all but the known files that have their known content, and the folders that were last collected."""
    workspace.watch.catch_up()
    folders = dict(workspace.folders)
    for path in workspace.known:
        while path := path.rpartition(b"/")[0]:
            folders.setdefault(path, 0o755)
    intact: set[bytes] = set()
    _prune(workspace, open_folder(workspace.root, None), b"", folders, intact)
    for path in sorted(workspace.known.keys() - intact):
        del workspace.known[path]
        workspace.watch.forget(path)
        stream.send_message(frames.REMOVED, {"path": path.decode()})
    stream.finish(frames.DONE, {})


def _prune(workspace: Workspace, folder: int, prefix: bytes, folders: dict[bytes, int], intact: set[bytes]) -> None:
    device = os.fstat(folder).st_dev
    for name in map(os.fsencode, os.listdir(folder)):
        path = prefix + name
        status = os.stat(name, dir_fd=folder, follow_symlinks=False)
        if stat.S_ISDIR(status.st_mode) and status.st_dev != device:
            continue  # The operator's interpreter, shown at its own path.
        if path in folders and is_folder(name, folder):
            os.chmod(name, folders[path], dir_fd=folder)
            _prune(workspace, open_folder(name, folder), path + b"/", folders, intact)
        elif _is_as_known(workspace, name, folder, path, status):
            intact.add(path)
        else:
            remove(name, folder)
    os.close(folder)


def _is_as_known(workspace: Workspace, name: bytes, folder: int, path: bytes, status: os.stat_result) -> bool:
    size, digest, mode, _ = workspace.known.get(path, UNKNOWN)
    if not stat.S_ISREG(status.st_mode) or status.st_size != size or mode_of(status) != mode:
        return False
    if workspace.watch.is_untouched(path, status):
        return True
    source = open_file(name, folder, status)
    try:
        return read_hashing(source, size, len) == digest
    finally:
        os.close(source)
