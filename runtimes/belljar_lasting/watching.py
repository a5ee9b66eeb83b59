"""Reports the changes in a folder: as they come, or all so far each time that a line arrives on stdin."""

from __future__ import annotations

import ctypes
import os
import select
from contextlib import suppress
from struct import Struct

from belljar_lasting import files
from belljar_lasting.replies import Refusal, say

TYPE_CHECKING = False
if TYPE_CHECKING:
    from belljar_guest.wire import Message

MOST_WAITING = 10_000
_CREATED = 0x180
_TYPES = {_CREATED: "CREATE", 0x2: "WRITE", 0x600: "REMOVE", 0x840: "RENAME", 0x4: "CHMOD"}
_ITSELF, _MOVED_AWAY, _OVERFLOW, _IGNORED, _IS_FOLDER = 0xC00, 0x40, 0x4000, 0x8000, 0x40000000
_EVENT = Struct("iIII")
_libc = ctypes.CDLL(None, use_errno=True)


def watch(path: str, recursive: bool, with_entry: bool, polled: bool) -> None:
    os.stat(path)
    if not os.path.isdir(path):
        raise Refusal("invalid_argument", f"path '{path}' is not a directory")
    watcher = _Watcher(path, recursive, with_entry)
    say({})
    while True:
        asked = 0 in select.select([0, watcher.source], [], [])[0]
        watcher.catch_up()
        if asked and not os.read(0, 1):
            return
        if watcher.has_missed and (asked or not polled):
            raise Refusal("resource_exhausted", "the folder changed faster than its events were read")
        if not polled:
            say(*({"filesystem": each} for each in watcher.events))
        elif asked:
            say({"events": watcher.events})
        else:
            continue
        watcher.events = []


class _Watcher:
    def __init__(self, root: str, recursive: bool, with_entry: bool) -> None:
        self.root, self.recursive, self.with_entry = root, recursive, with_entry
        self.source = _checked(_libc.inotify_init1(os.O_NONBLOCK), root)
        self.folders: dict[int, str] = {}
        self.events: list[Message] = []
        self.has_missed = False
        self._add(root, is_new=False)

    def catch_up(self) -> None:
        with suppress(BlockingIOError):
            data, at = os.read(self.source, 1 << 20), 0
            while at < len(data):
                number, mask, _, length = _EVENT.unpack_from(data, at)
                at += _EVENT.size + length
                self.has_missed |= bool(mask & _OVERFLOW)
                if mask & _IGNORED:
                    self.folders.pop(number, None)
                elif number in self.folders and (length or (mask & _ITSELF and self.folders[number] == self.root)):
                    name = os.fsdecode(data[at - length : at].rstrip(b"\0"))
                    self._note(os.path.join(self.folders[number], name).rstrip("/"), mask)

    def _note(self, path: str, mask: int) -> None:
        for kind in (kind for bits, kind in _TYPES.items() if mask & bits):
            event: Message = {"name": os.path.relpath(path, self.root), "type": f"EVENT_TYPE_{kind}"}
            if self.with_entry and kind not in ("REMOVE", "RENAME"):
                with suppress(OSError):
                    event["entry"] = files.entry(path)
            self.has_missed |= len(self.events) >= MOST_WAITING
            if not self.has_missed:
                self.events.append(event)
        if mask & _IS_FOLDER and mask & _MOVED_AWAY:
            self.folders = {
                number: each for number, each in self.folders.items() if not f"{each}/".startswith(f"{path}/")
            }
        if mask & _IS_FOLDER and mask & _CREATED and self.recursive:
            with suppress(FileNotFoundError, NotADirectoryError):
                self._add(path, is_new=True)

    def _add(self, folder: str, is_new: bool) -> None:
        self.folders[_checked(_libc.inotify_add_watch(self.source, os.fsencode(folder), sum(_TYPES)), folder)] = folder
        for each in os.scandir(folder) if self.recursive else ():
            is_folder = each.is_dir(follow_symlinks=False)
            with suppress(FileNotFoundError, PermissionError):
                if is_new:  # It was made before its folder had a watch.
                    self._note(each.path, _CREATED | (_IS_FOLDER if is_folder else 0x2))
                elif is_folder:
                    self._add(each.path, is_new)


def _checked(result: int, path: str) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), path)
    return result
