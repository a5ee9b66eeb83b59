"""Puts the host's files, folders and links in the working directory, in place of whatever is there."""

from __future__ import annotations

import errno
import os
import stat

from belljar_guest import frames, wire
from belljar_guest.tree import Entry, is_folder, open_folder, remove

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from belljar_guest.watch import Watch
    from belljar_guest.wire import Message


class _Level:
    """An open folder, with the mode and time that it is to be left with."""

    def __init__(self, path: bytes, folder: int, status: os.stat_result, known: Entry) -> None:
        self.prefix = path and path + b"/"
        self.folder = folder
        self.known = known
        self.mode, self.modified = status.st_mode, status.st_mtime_ns


class Staging:
    """One batch. An entry that fails is left out, and the rest still arrive."""

    def __init__(self, root: bytes, top: Entry, watch: Watch, fits: Callable[[int], bool]) -> None:
        self.watch = watch
        self.root = root
        self.fits = fits
        # Neighbours mostly come together, so the last entry's folders stay open.
        self.levels = [_Level(b"", *open_folder(root, None), top)]
        self.path = self.name = b""
        self.entry: Message = {}
        self.target = -1
        # The paths that the host may take for known, and that are not.
        self.dropped: set[bytes] = set()
        self.refusal: Message | None = None

    def obey(self, kind: int, payload: bytes) -> None:
        try:
            if kind in (frames.STAGE, frames.STAGE_ENTRY, frames.UNSTAGE):
                self.entry = wire.parse(payload)
                self.path = self.entry["path"].encode()
                self.name = self.path.rpartition(b"/")[2]
                if kind == frames.UNSTAGE:
                    self._unstage()
                elif kind == frames.STAGE or self.entry["kind"] == "link":
                    self._create()
                else:
                    self._set_attributes()
            elif kind not in (frames.DATA, frames.STAGED):
                raise wire.GuestError(f"the host sent frame {kind} among files")
            elif self.target < 0:
                return
            elif kind == frames.DATA:
                if not self.fits(len(payload)):
                    raise OSError(errno.ENOMEM, "")
                wire.write_all(self.target, payload)
            elif payload:
                self._keep(payload.decode())
            else:
                self._withdraw()
        except OSError as error:
            self.refusal = self.refusal or self._explain(error)
            self._withdraw()

    def close(self) -> None:
        self._leave_all_above(b"")
        os.close(self.levels[0].folder)

    def _create(self) -> None:
        self.dropped.add(self.path)
        level = self._enter(self.path.rpartition(b"/")[0])
        self._drop(level, self.name)
        try:
            self._make(level.folder)
        except FileExistsError:
            # Always a new file, which no process has open or mapped.
            remove(self.name, level.folder)
            self._make(level.folder)

    def _make(self, folder: int) -> None:
        if self.entry["kind"] == "link":
            os.symlink(self.entry["target"].encode(), self.name, dir_fd=folder)
            os.utime(self.name, ns=(self.entry["modified_nanos"],) * 2, dir_fd=folder, follow_symlinks=False)
            self._note(os.lstat(self.name, dir_fd=folder), self.entry["target"])
        else:
            self.target = os.open(self.name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, self.entry["mode"], dir_fd=folder)

    def _keep(self, digest: str) -> None:
        os.utime(self.target, ns=(self.entry["modified_nanos"],) * 2)
        if self.entry["mode"] & 0o022:  # The umask has taken that.
            os.fchmod(self.target, self.entry["mode"])
        self._note(os.fstat(self.target), digest)
        os.close(self.target)
        self.target = -1

    def _note(self, status: os.stat_result, content: str) -> None:
        self.levels[-1].known.names[self.name] = Entry(status, content)
        self.dropped.discard(self.path)
        self.watch.add(self.path, status)

    def _set_attributes(self) -> None:
        mode, modified = self.entry["mode"], self.entry["modified_nanos"]
        if self.entry["kind"] == "folder":
            self.dropped.add(self.path)
            level = self._enter(self.path)
            self.dropped.discard(self.path)
            level.known.mode, level.known.modified = level.mode, level.modified = stat.S_IFDIR | mode, modified
            return
        level = self._enter(self.path.rpartition(b"/")[0])
        known = level.known.names.get(self.name)
        if known and stat.S_ISREG(os.lstat(self.name, dir_fd=level.folder).st_mode):
            os.chmod(self.name, mode, dir_fd=level.folder)
            os.utime(self.name, ns=(modified, modified), dir_fd=level.folder)
            known.mode, known.modified = stat.S_IFREG | mode, modified

    def _withdraw(self) -> None:
        if self.target >= 0:
            os.close(self.target)
            self.target = -1
            os.unlink(self.name, dir_fd=self.levels[-1].folder)

    def _unstage(self) -> None:
        folder = self.path.rpartition(b"/")[0]
        level = self._enter(folder, make=False)
        if level.prefix.rstrip(b"/") == folder:
            self._drop(level, self.name)
            remove(self.name, level.folder)
        self.dropped.discard(self.path)

    def _drop(self, level: _Level, name: bytes) -> None:
        for path in level.known.drop(name, level.prefix + name):
            self.watch.forget(path)
            self.dropped.add(path)

    def _enter(self, path: bytes, make: bool = True) -> _Level:
        """Returns the deepest level that it reached."""
        prefix = path and path + b"/"
        self._leave_all_above(prefix)
        while (level := self.levels[-1]).prefix != prefix:
            name = prefix[len(level.prefix) :].partition(b"/")[0]
            if not is_folder(name, level.folder):
                if not make:
                    break
                self._drop(level, name)
                remove(name, level.folder)
                os.mkdir(name, dir_fd=level.folder)
            folder, status = open_folder(name, level.folder)
            known = level.known.names.get(name)
            if known is None or not known.is_kind_of(status):
                self._drop(level, name)
                known = level.known.names[name] = Entry(status)
                self.dropped.discard(level.prefix + name)
                self.watch.add(level.prefix + name, status)
            self.levels.append(_Level(level.prefix + name, folder, status, known))
        return level

    def _leave_all_above(self, prefix: bytes) -> None:
        while not prefix.startswith(self.levels[-1].prefix):
            level = self.levels.pop()
            os.utime(level.folder, ns=(level.modified, level.modified))
            os.fchmod(level.folder, level.mode)
            os.close(level.folder)

    def _explain(self, error: OSError) -> Message:
        root, path = self.root.decode(), self.path.decode()
        if error.errno == errno.ENOMEM:
            return {"reason": "out_of_room", "message": f"the sandbox's memory was full at {path}"}
        if error.errno != errno.ENOSPC:
            return {"reason": "failed", "message": f"{path} could not be put in {root}: {error.strerror}"}
        room = os.statvfs(self.root)
        no_inodes = room.f_files and not room.f_ffree  # gVisor counts none.
        most = f"{room.f_files} files and folders" if no_inodes else f"{room.f_blocks * room.f_frsize >> 20} MiB"
        return {"reason": "out_of_room", "message": f"{root}, which holds {most}, was full at {path}"}
