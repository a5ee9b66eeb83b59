"""The C functions that a Python needs to run a file as `python FILE` does, and to end as it does."""

from __future__ import annotations

import ctypes
import os

_FILE_INPUT = 257
_RTLD_DI_LINKMAP = 2
_NEXT_IN_LINK_MAP = 24

_libc = ctypes.CDLL(None)
_fflush, _fopen, _dlinfo = _libc.fflush, _libc.fopen, _libc.dlinfo
_fopen.restype = ctypes.c_void_p
_dlinfo.argtypes = [ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p]
# Runs the exit handlers and static destructors of native libraries. With the lock held, as they may touch objects.
exit_natively = ctypes.PyDLL(None).exit
run_file = ctypes.pythonapi.PyRun_FileExFlags
run_file.argtypes = [
    ctypes.c_void_p,
    ctypes.c_char_p,
    ctypes.c_int,
    *[ctypes.py_object] * 2,
    ctypes.c_int,
    ctypes.c_void_p,
]
run_file.restype = ctypes.py_object


def arguments_to_run(path: str, namespace: dict[str, object]) -> tuple[object, ...]:
    name = os.fsencode(path)
    if not (stream := _fopen(name, b"rbe")):
        raise OSError(f"{path} cannot be opened")
    return stream, name, _FILE_INPUT, namespace, namespace, 1, None


def flush_streams() -> None:
    _fflush(None)


def next_library() -> ctypes.c_void_p:
    """The end of the loader's list of native libraries: false until another is loaded."""
    link = ctypes.c_void_p()
    _dlinfo(_libc._handle, _RTLD_DI_LINKMAP, ctypes.byref(link))
    while link.value:
        link = ctypes.c_void_p.from_address(link.value + _NEXT_IN_LINK_MAP)
    return link
