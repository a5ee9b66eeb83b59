"""Names the processes that a program left running, and the files that they are still writing."""

from __future__ import annotations

import os

from belljar_guest import kernel

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from belljar_guest.wire import Message

MOST_NAMED = 20
MOST_CHARACTERS = 200


def describe(pids: Iterable[int], workdir: str) -> Message:
    commands: list[str] = []
    files: set[str] = set()
    for pid in sorted(pids):
        try:
            command = kernel.read_file(f"/proc/{pid}/cmdline").rstrip(b"\0").replace(b"\0", b" ")
        except OSError:
            continue
        if command:  # Else it has ended.
            commands.append(_text(command))
            files.update(written_by(pid, workdir))
    return {"count": len(commands), "commands": commands[:MOST_NAMED], "files": sorted(files)[:MOST_NAMED]}


def written_by(pid: int, workdir: str) -> list[str]:
    prefix = f"{workdir}/".encode()
    folder = b"/proc/%d/fd/" % pid
    files = []
    try:
        for name in os.listdir(folder):
            path = os.readlink(folder + name)
            # The link's own mode tells how the file was opened. gVisor gives every link all bits.
            if path.startswith(prefix) and os.lstat(folder + name).st_mode & 0o200 and os.path.isfile(path):
                files.append(_text(path[len(prefix) :]))
    except OSError:  # It has ended, or hides its descriptors.
        pass
    return files


def _text(raw: bytes) -> str:
    return raw.decode(errors="replace")[:MOST_CHARACTERS]
