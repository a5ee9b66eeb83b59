"""Makes a new sandbox what programs written for E2B expect: a user with a home, and a sudo."""

from __future__ import annotations

import os
from contextlib import suppress

from belljar_guest import kernel
from belljar_runtime import project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from belljar_guest.wire import Message

HOMES = ("/home/user", "/root")
SUDO = """#!/bin/sh
# This sandbox has one identity, which can write wherever anyone can. So this only runs the command.
shell=
while [ $# -gt 0 ]; do
  case $1 in
    --) shift; break ;;
    -v | -k | -K | -l | --validate | --list) [ $# -gt 1 ] || exit 0 ;;
    -i | -s | --login | --shell) shell=1 ;;
    --user | --group | --prompt) shift ;;
    --*) ;;
    -*[ugpCT]) shift ;;
    -*) ;;
    *) break ;;
  esac
  shift
done
[ $# -gt 0 ] || [ -z "$shell" ] || set -- bash
[ $# -gt 0 ] || { echo "usage: sudo COMMAND" >&2; exit 1; }
exec env "$@"
"""
# A login shell sets its own PATH.
PROFILE = 'PATH="/home/user/.local/bin:$PATH"\n'


def furnish(setup: Message) -> None:
    if not {"/", "/home"} & setup["scratch"].keys():  # A shell session, whose sandbox is a project's.
        project.furnish(setup["workdir"], in_python=False)
        return
    for home in HOMES:
        os.makedirs(home, exist_ok=True)
        _put(f"{home}/.profile", PROFILE)
    commands = "/usr/local/bin" if os.access("/usr/local/bin", os.W_OK) else "/home/user/.local/bin"
    os.makedirs(commands, exist_ok=True)
    _put(f"{commands}/sudo", SUDO, 0o755)
    os.environ["PATH"] = f"/home/user/.local/bin:{os.environ['PATH']}"
    if "/" in setup["scratch"]:
        os.chmod("/tmp", 0o1777)
        os.makedirs("/code", exist_ok=True)
        # The first name that an id has is the one that programs show.
        with suppress(OSError):
            _prepend("/etc/passwd", f"user:x:{kernel.NOBODY}:{kernel.NOBODY}::/home/user:/bin/bash\n")
            _prepend("/etc/group", f"user:x:{kernel.NOBODY}:\n")


def _prepend(path: str, entry: str) -> None:
    _put(path, entry + kernel.read_file(path).decode(errors="replace"))


def _put(path: str, text: str, mode: int = 0o644) -> None:
    with suppress(FileNotFoundError):
        os.unlink(path)
    kernel.write_file(path, text.encode(), os.O_CREAT)
    os.chmod(path, mode)
