"""Runs a Python file in this process as `python FILE` would, and ends the process."""

from __future__ import annotations

import _io  # type: ignore[import-not-found,unused-ignore]
import _signal  # type: ignore[import-not-found]
import _thread
import _weakref
import atexit
import builtins
import functools
import gc
import os
import sys

from belljar_guest import STARTED_WITH, kernel

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from types import ModuleType
    from typing import NoReturn

_BUFFERED_FILES = (_io.TextIOWrapper, _io.BufferedWriter, _io.BufferedRandom)
# The guest's own modules, kept alive once they are out of the program's sight.
_hidden: list[ModuleType] = []
# Known not to be the user's. Looking at each would copy its pages.
_preloaded: set[str] = set()


class Unwind(BaseException):
    """Empties the stack of the guest's frames. Nothing may catch it: the program starts when it reaches the top."""


def start(path: str, wait: Callable[[], None]) -> NoReturn:
    """Does all that can be done before the code arrives, calls `wait`, and runs the file."""
    for name in [name for name in sys.modules if name.startswith("belljar_guest") or name == "__main__"]:
        _hidden.append(sys.modules.pop(name))
    sys.modules["__main__"] = type(sys)("__main__")
    vars(sys.modules["__main__"]).update(__annotations__={}, __builtins__=builtins)
    _preloaded.update(sys.modules)
    sys.argv = [path]
    vars(sys)["orig_argv"] = [sys.executable, path]
    sys.path.insert(0, os.getcwd())

    # The interpreter calls this hook with no Python frame left, and partial, union and map are all C. So the program's
    # first frame is the bottom of the stack, and the interpreter's own file runner reports its errors and its exit.
    results = map(kernel.run_python_file, _open_when_released(path, wait), [os.fsencode(path)], [1], [None])
    ending = map(functools.partial(_end, sys.path[0] + "/"), results)
    sys.excepthook = functools.partial(set().union, ending)  # type: ignore[assignment,unused-ignore]
    raise Unwind


def _open_when_released(path: str, wait: Callable[[], None]) -> Iterator[int]:
    sys.excepthook = sys.__excepthook__
    _forget_last_error()
    wait()
    _yield_to_the_users_modules()
    yield kernel.open_c_stream(path)


def _yield_to_the_users_modules() -> None:
    """A job that brings its own random.py gets it, as it would from an interpreter that had imported nothing yet."""
    own = {name.removesuffix(".py") for name in os.listdir() if name.endswith(".py") or os.path.isfile(f"{name}/__init__.py")}
    own -= {*STARTED_WITH, *sys.builtin_module_names}
    if not own.isdisjoint(sys.modules):
        _hidden.extend(sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] in own)
        _preloaded.intersection_update(sys.modules)


def _forget_last_error() -> None:
    for name in ("last_type", "last_value", "last_traceback", "last_exc"):
        vars(sys).pop(name, None)


def _end(folder: str, result: int) -> NoReturn:
    """The interpreter's own shutdown, less the teardown of library modules, which costs more than most runs."""
    status = 1 if result else 0
    interrupted = bool(result) and vars(sys).get("last_type") is KeyboardInterrupt
    if _thread._count() and not interrupted:
        # Only the real shutdown can stop daemon threads before their globals go.
        raise SystemExit(status)
    try:
        if "threading" in sys.modules:
            sys.modules["threading"]._shutdown()
        atexit._run_exitfuncs()
        status = status if _flush_standard_streams() else 120
        _release_users_modules(folder)
        _flush_standard_streams()
        kernel.flush_c_streams()
    finally:
        if interrupted:
            _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
            os.kill(os.getpid(), _signal.SIGINT)
        os._exit(status)


def _flush_standard_streams() -> bool:
    flushed = True
    for stream in (sys.stdout, sys.stderr):
        try:
            if stream is not None and not getattr(stream, "closed", False):
                stream.flush()
        except Exception:
            flushed = False
    return flushed


def _release_users_modules(folder: str) -> None:
    """Lets go of the program's globals, so that finalizers run and unclosed files are written."""
    names = [name for name in sys.modules.keys() - _preloaded if _comes_from(sys.modules[name], folder)]
    # A library may hold a file for good, and the collector may close a file before the buffer in front of it.
    _flush_open_files()
    _forget_last_error()
    sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
    modules = [_weakref.ref(sys.modules.pop(name)) for name in {"__main__", *names} if name in sys.modules]
    gc.collect()
    survivors = [module for module in (each() for each in modules) if module is not None]
    for module in survivors:
        vars(module).clear()
    if survivors:
        gc.collect()


def _comes_from(module: object, folder: str) -> bool:
    # Not getattr, which would wake a lazy module.
    return type(module) is type(sys) and str(vars(module).get("__file__")).startswith(folder)


def _flush_open_files() -> None:
    for each in gc.get_objects():
        if type(each) in _BUFFERED_FILES:
            try:
                each.flush()
            except Exception:  # Closed or broken. If it matters, its finalizer says so.
                continue
