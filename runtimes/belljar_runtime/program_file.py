"""Gives a project's program a name in /work, and a file there only if it needs one. See ProjectWorkdir.java."""

from __future__ import annotations

import os
import re
from contextlib import suppress

from belljar_guest import kernel

from belljar_runtime import sitecustomize

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

PYTHON, BASH = "/work/.main.py", "/work/.main.sh"

# Compiled only for a program that names itself.
_PYTHON_SELF = rb"(?:(?<!\.)__file__|argv\[0\])"
_PYTHON_TEXT = rb"""(?s)(f?)('{3}|"{3}).*?\2"""
_PYTHON_FOLDER = rb"(?:dirname|basename)\((?:[\w.]+\()*(?:sys\.)?%b|%b\)(?:\.\w+\(\))*\.(?:parent|with_|name|stem)"
_BASH_SELF = rb"\$\{?(?:0|BASH_SOURCE)"
_BASH_TEXT = rb"""(?sm)<<-? *(['"])(\w+)\1.*?^\t*\2$|\\\$"""
_BASH_FOLDER = rb"(?:dirname|basename)\b[^\n;|&]*|\$\{(?:0|BASH_SOURCE(?:\[0\])?)[%#]|\[\[[^\n]*\]\]|'[^'\n]*'"


def place_python(code: bytes) -> None:
    def let_children_import_it(spawn: Any) -> None:
        prepare = spawn.get_preparation_data

        def place_and_prepare(name: str) -> object:
            _create(PYTHON, code)
            return prepare(name)

        spawn.get_preparation_data = place_and_prepare

    sitecustomize.after_import("multiprocessing.spawn", let_children_import_it)
    if b"__file__" in code or b"argv[0]" in code:
        rest = re.sub(_PYTHON_TEXT, lambda text: text[0] if text[1] else b"", code)
        rest = re.sub(_PYTHON_FOLDER % (_PYTHON_SELF, _PYTHON_SELF), b"", rest)
        if re.search(_PYTHON_SELF, rest):
            _create(PYTHON, code)


def place_bash(path: str, code: bytes) -> str:
    """Returns the file to run. What is added stays on the first line, so that no line gets another number."""
    if b"$0" not in code and b"${0" not in code and b"BASH_SOURCE" not in code:
        return path
    if re.search(_BASH_SELF, re.sub(_BASH_FOLDER, b"", re.sub(_BASH_TEXT, b"", code))) and _create(BASH, code):
        return BASH
    # Bash has the file open by then.
    if b"BASH_SOURCE" in code and _create(BASH, b"command -p rm %b; %b" % (BASH.encode(), code)):
        return BASH
    kernel.write_file(path, b"BASH_ARGV0=%b; %b" % (BASH.encode(), code), os.O_TRUNC)
    return path


def _create(path: str, code: bytes) -> bool:
    with suppress(OSError):  # The project has a file of that name, or is full.
        kernel.write_file(path, code, os.O_CREAT | os.O_EXCL)
        return True
    return False
