"""Puts the host's files in the working directory, in place of whatever is there. No link is ever followed."""

from __future__ import annotations

import errno
import os
import stat

from belljar_guest import frames, wire

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from belljar_guest.watch import Watch
    from belljar_guest.wire import Message

    # What the host has of each path: the size, the SHA-256 and the mode. Then the inode that it had here.
    Known = dict[bytes, tuple[int, str, int, int]]

FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
UNKNOWN = (-1, "", 0, -1)


class Staging:
    """One batch. A file that fails is left out, and the rest still arrive."""

    def __init__(
        self, root: bytes, known: Known, folders: dict[bytes, int], watch: Watch, fits: Callable[[int], bool]
    ) -> None:
        self.watch = watch
        self.root = root
        self.known = known
        self.folders = folders
        self.fits = fits
        # Neighbours mostly come together, so the last file's folder stays open.
        self.folder = open_folder(root, None)
        self.folder_path = b""
        self.path = b""
        self.mode = 0
        self.modified = 0
        self.target = -1
        # The paths that the host may take for known, and that are not.
        self.dropped: set[bytes] = set()
        self.refusal: Message | None = None

    def obey(self, kind: int, payload: bytes) -> None:
        try:
            if kind == frames.STAGE:
                self._create(wire.parse(payload))
            elif kind == frames.STAGE_MODE:
                self._set_mode(wire.parse(payload))
            elif kind == frames.UNSTAGE:
                self._unstage(wire.parse(payload)["path"].encode())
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

    def _create(self, file: Message) -> None:
        self.path, self.mode = file["path"].encode(), file["mode"]
        self.modified = file["modified_seconds"] * 10**9 + file["modified_nanos"]
        self._drop(self.path)
        folder_path, _, name = self.path.rpartition(b"/")
        self._enter(folder_path, make=True)
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
        try:
            self.target = os.open(name, flags, self.mode, dir_fd=self.folder)
        except FileExistsError:
            # Always a new file, which no process has open or mapped: the watch depends on that.
            if is_folder(name, self.folder):
                for path in [each for each in self.known if each.startswith(self.path + b"/")]:
                    self._drop(path)
            remove(name, self.folder)
            self.target = os.open(name, flags, self.mode, dir_fd=self.folder)

    def _set_mode(self, message: Message) -> None:
        self.path, mode = message["path"].encode(), message["mode"]
        if self.path not in self.known:
            self._enter(self.path, make=True)
            self.folders[self.path] = mode | stat.S_IRWXU
            os.fchmod(self.folder, self.folders[self.path])
            return
        folder_path, _, name = self.path.rpartition(b"/")
        size, digest, _mode, inode = self.known[self.path]
        if self._enter(folder_path, make=False) and stat.S_ISREG(os.lstat(name, dir_fd=self.folder).st_mode):
            os.chmod(name, mode, dir_fd=self.folder)
            self.known[self.path] = (size, digest, mode, inode)

    def _keep(self, digest: str) -> None:
        os.utime(self.target, ns=(self.modified, self.modified))
        status = os.fstat(self.target)
        if mode_of(status) != self.mode:
            os.fchmod(self.target, self.mode)  # The umask has taken some of it.
        os.close(self.target)
        self.target = -1
        self.known[self.path] = (status.st_size, digest, self.mode, status.st_ino)
        self.dropped.discard(self.path)
        self.watch.add(self.path, status)

    def _withdraw(self) -> None:
        if self.target >= 0:
            os.close(self.target)
            self.target = -1
            os.unlink(self.path.rpartition(b"/")[2], dir_fd=self.folder)

    def _unstage(self, path: bytes) -> None:
        self.path = path
        self.known.pop(path, None)
        self.dropped.discard(path)
        self.watch.forget(path)
        folder_path, _, name = path.rpartition(b"/")
        if self._enter(folder_path, make=False) and not is_folder(name, self.folder):
            remove(name, self.folder)

    def _drop(self, path: bytes) -> None:
        self.known.pop(path, None)
        self.watch.forget(path)
        self.dropped.add(path)

    def _enter(self, path: bytes, make: bool) -> bool:
        if path != self.folder_path:
            self._move_to(open_folder(self.root, None), b"")
            for name in filter(None, path.split(b"/")):
                reached = (self.folder_path + b"/" + name).lstrip(b"/")
                if not is_folder(name, self.folder):
                    if not make:
                        return False
                    if reached in self.known:
                        self._drop(reached)
                    remove(name, self.folder)
                    os.mkdir(name, 0o755, dir_fd=self.folder)
                    self.folders[reached] = 0o755
                self._move_to(open_folder(name, self.folder), reached)
        return True

    def _move_to(self, folder: int, path: bytes) -> None:
        os.close(self.folder)
        self.folder, self.folder_path = folder, path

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


def mode_of(status: os.stat_result) -> int:
    """A folder counts as open to its owner, since nothing could be put in it or taken from it otherwise."""
    return status.st_mode & 0o777 | (stat.S_IRWXU if stat.S_ISDIR(status.st_mode) else 0)


def is_folder(name: bytes, parent: int | None) -> bool:
    try:
        return stat.S_ISDIR(os.stat(name, dir_fd=parent, follow_symlinks=False).st_mode)
    except (FileNotFoundError, PermissionError):
        return False


def open_folder(name: bytes, parent: int | None) -> int:
    """To change what is in it. The code may have closed it, and has our uid."""
    if not os.access(name, os.R_OK | os.W_OK | os.X_OK, dir_fd=parent):
        os.chmod(name, mode_of(os.stat(name, dir_fd=parent)), dir_fd=parent)
    return os.open(name, FOLDER, dir_fd=parent)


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
                left, folder = folder, open_folder(levels[-1][-1], folder)
                os.close(left)
                levels.append(list(map(os.fsencode, os.listdir(folder))))
            else:
                try:
                    os.unlink(levels[-1].pop(), dir_fd=folder)
                except FileNotFoundError:
                    continue
    finally:
        os.close(folder)
